#include "model/signals/head.h"

#include "core/text.h"
#include "model/ensemble/ensemble.h"

#include <string.h>

enum { TILE = 2 * LANES, NARROWEST = 32, WIDEST = 64 };

// Features are held within this many SDs, so that a wild state gives a finite answer.
static const double WILDEST = 1e4;

void head_feature(const Head *head, size_t index, const double *const *inputs, size_t count,
                  double *values) {
    Feature feature = head->features[index];
    const double *row = inputs[feature.slot];
    if (feature.kind == FEATURE_PLAIN) {
        memcpy(values, row, count * sizeof *values);
    } else if (feature.kind == FEATURE_SQUARE) {
        const Action *bounds = &head->task->action.items[feature.slot - action_slot(head->task)];
        for (size_t i = 0; i < count; i++)
            values[i] = square(row[i] - (bounds->min + bounds->max) / 2);
    } else if (feature.kind == FEATURE_CHANGE) {
        size_t state = feature.slot - next_slot(head->task);
        formula_apply(OP_SUBTRACT, row, inputs[state], row, count, values);
        for (size_t i = 0; head->task->is_angle[state] && i < count; i++)
            values[i] = wrap_angle(values[i]);
    } else {
        kernels()->unary(feature.kind == FEATURE_SINE ? MATH_SIN : MATH_COS, row, count, values);
    }
}

VECTORISED static void load_features(const Head *head, const double *const *inputs, size_t count,
                                     size_t lanes, float *restrict features) {
    for (size_t f = 0; f < head->feature_count; f++, features += lanes) {
        double values[TILE] = {0}, mean = head->mean[f], scale = head->scale[f];
        if (scale != 0)
            head_feature(head, f, inputs, count, values);
        for (size_t i = 0; i < lanes; i++)
            features[i] = (float)clamp((values[i] - mean) * scale, -WILDEST, WILDEST);
    }
}

static void evaluate(const FormulaCall *call, const double *const *inputs, const double *parameters,
                     size_t count, double *scratch, double *result) {
    (void)parameters;
    const Head *head = (const Head *)call;
    const Network *network = &head->network;
    float *features = (float *)scratch;
    const double *tile[2 * MAX_STATES + MAX_ACTIONS];
    for (size_t first = 0; first < count; first += TILE) {
        size_t used = MIN(TILE, count - first), lanes = round_up(used, LANES);
        for (size_t slot = call->first_slot; slot < call->end_slot; slot++)
            tile[slot] = inputs[slot] + first;
        load_features(head, tile, used, lanes, features);
        const float *outputs = network_predict(network, head->parameters, NULL, features, lanes,
                                               features + network->widest * TILE);
        for (size_t i = 0; i < used; i++)
            result[first + i] = head->level[0] + head->level[1] * outputs[i];
    }
}

// A reward for progress is a small difference of large numbers, so changes are features too. So are
// the squares of actions, which most rewards charge for.
Head head_outline(const Task *task, HeadKind kind, Arena *arena) {
    size_t first = kind == HEAD_VALUE ? 0 : next_slot(task), count = 0;
    Feature *features = ALLOCATE(arena, Feature, 3 * extra_slot(task));
    for (size_t slot = first; features && slot < extra_slot(task); slot++) {
        bool is_next = slot >= next_slot(task);
        size_t state = is_next ? slot - next_slot(task) : slot;
        bool is_angle = state < task->state.count && task->is_angle[state];
        features[count++] = (Feature){is_angle ? FEATURE_SINE : FEATURE_PLAIN, slot};
        if (is_angle)
            features[count++] = (Feature){FEATURE_COSINE, slot};
        if (is_next && kind == HEAD_VALUE)
            features[count++] = (Feature){FEATURE_CHANGE, slot};
        if (!is_next && slot >= action_slot(task))
            features[count++] = (Feature){FEATURE_SQUARE, slot};
    }
    size_t width = kind == HEAD_VALUE && count > PANEL ? WIDEST : NARROWEST;
    Network network = network_layout(count, (size_t[]){width, width}, 2, 1, ACTIVATION_SILU, true);
    size_t scratch =
        (network.widest * TILE * sizeof(float) + network_scratch_bytes(&network, TILE)) /
            sizeof(double) +
        1;
    return (Head){{evaluate, first, extra_slot(task), NULL, scratch, false},
                  task,
                  features,
                  count,
                  .network = network};
}

ArrayName learnt_name(const char *name, const char *part) {
    ArrayName whole;
    text_format(whole.text, sizeof whole.text, "learnt/%s/%s", name, part);
    return whole;
}

bool head_is_stored(const char *name, const Arrays *arrays) {
    return arrays_find(arrays, learnt_name(name, "level").text) != NULL;
}

// The weights are laid out as an ensemble's of one member, under another prefix.
prudent_status head_store(const Head *head, const char *name, Arrays *arrays,
                          prudent_error *error) {
    arrays_put(arrays, learnt_name(name, "level").text, ARRAY_DOUBLE, SHAPE(2), head->level);
    if (head->level[1] == 0)
        return arena_status(&arrays->arena, error);
    Shape shape = SHAPE(head->feature_count);
    arrays_put(arrays, learnt_name(name, "feature_mean").text, ARRAY_DOUBLE, shape, head->mean);
    arrays_put(arrays, learnt_name(name, "feature_scale").text, ARRAY_DOUBLE, shape, head->scale);
    Arrays weights = {0};
    prudent_status status = ensemble_store(&head->network, 1, head->parameters, &weights, error);
    Arrays renamed = arrays_view(&weights, "model/", learnt_name(name, "").text, &weights.arena);
    if (!status)
        status = arena_status(&weights.arena, error);
    if (!status)
        status = arrays_copy(arrays, &renamed, "", error);
    arena_free(&weights.arena);
    return status;
}

prudent_status head_restore(Head *head, const char *name, const Arrays *arrays, Arena *arena,
                            prudent_error *error) {
    TRY(arrays_doubles(arrays, learnt_name(name, "level").text, SHAPE(2), &head->level, error));
    if (head->level[1] == 0)
        return PRUDENT_OK;
    Shape shape = SHAPE(head->feature_count);
    TRY(arrays_doubles(arrays, learnt_name(name, "feature_mean").text, shape, &head->mean, error));
    TRY(arrays_doubles(arrays, learnt_name(name, "feature_scale").text, shape, &head->scale,
                       error));
    float *parameters = ALLOCATE(arena, float, head->network.size);
    Arrays weights = arrays_view(arrays, learnt_name(name, "").text, "model/", arena);
    TRY(arena_status(arena, error));
    head->parameters = parameters;
    return ensemble_restore(&head->network, 1, &weights, parameters, error);
}
