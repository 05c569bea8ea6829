#include "export/student.h"

#include "control/policy/policy.h"
#include "model/scaling.h"

#include <string.h>

static const size_t USUAL_HIDDEN[] = {48, 48};

prudent_status student_create(const prudent_controller *original, Arena *arena, Student *student,
                              prudent_error *error) {
    const Task *task = &original->fitted->task;
    *student = (Student){.task = task, .sent = delay_line_pending(&original->observer.line)};
    for (size_t a = 0; a < task->action.count; a++) {
        student->sent = MAX(student->sent, (size_t)!isnan(task->action.items[a].max_rate));
        fitted_action_range(original->fitted, a, &student->low[a], &student->high[a]);
    }
    student->inputs = feature_count(task) + history_size(task) + student->sent * task->action.count;
    for (size_t i = 0; i < task->parameters.count; i++)
        student->inputs += controller_varies(original, i);
    Counts hidden = task->export.hidden;
    student->network = network_layout(student->inputs, hidden.count ? hidden.items : USUAL_HIDDEN,
                                      hidden.count ? hidden.count : COUNT_OF(USUAL_HIDDEN),
                                      task->action.count, ACTIVATION_RELU, false);
    student->weights = ALLOCATE(arena, float, student->network.size);
    student->centre = ALLOCATE(arena, double, student->inputs);
    student->scale = ALLOCATE(arena, double, student->inputs);
    student->original = original;
    TRY(arena_status(arena, error));
    return task->controller.kind == CONTROLLER_POLICY
               ? policy_outcome(original->fitted, &student->outcome, error)
               : PRUDENT_OK;
}

void student_read(const Student *student, const Observer *observer, const double *parameters,
                  double *inputs) {
    const Task *task = student->task;
    size_t sent = student->sent * task->action.count;
    fill_features(task->is_angle, matrix_of(observer->state, task->state.count, 1),
                  matrix_of(inputs, feature_count(task), 1));
    inputs += feature_count(task);
    memcpy(inputs, observer->state + task->state.count, history_size(task) * sizeof *inputs);
    inputs += history_size(task);
    memcpy(inputs, observer->line.sent, sent * sizeof *inputs);
    for (size_t i = 0; i < task->parameters.count; i++)
        if (controller_varies(student->original, i))
            inputs[sent++] = parameters[i];
}

typedef struct {
    const Student *student;
    double *units, *sums;
} Pupil;

static inline void add_panel(double *restrict sums, double unit, const float *weights) {
    for (size_t j = 0; j < PANEL; j++)
        sums[j] += unit * weights[j];
}

// In doubles and in the order of the exported code, which is checked against this.
static prudent_decision act(void *self, const Situation *situation, double *action) {
    const Pupil *pupil = self;
    const Student *student = pupil->student;
    const Network *network = &student->network;
    double *units = pupil->units, *sums = pupil->sums;
    student_read(student, situation->observer, situation->parameters, units);
    for (size_t i = 0; i < student->inputs; i++)
        units[i] = student_scale(student, i, units[i]);
    for (const Layer *layer = network->layers; layer < network->layers + network->depth; layer++) {
        for (size_t j = 0; j < layer->outputs; j++)
            sums[j] = student->weights[layer_bias(layer, j)];
        for (size_t k = 0; k < layer->inputs; k++)
            for (size_t j = 0; units[k] != 0 && j < layer->outputs; j += PANEL)
                add_panel(sums + j, units[k], student->weights + layer_weight(layer, k, j));
        for (size_t j = 0; j < layer->outputs; j++)
            units[j] = sums[j] < 0 ? 0 : sums[j];
    }
    for (size_t a = 0; a < student->task->action.count; a++) {
        double low = student->low[a], high = student->high[a];
        action[a] = clamp(low + (high - low) / 2 * (1 + sums[a]), low, high);
    }
    return (prudent_decision){student->outcome, NAN};
}

static void reset(void *self, uint64_t seed) {
    (void)self;
    (void)seed;
}

prudent_status student_controller(const Student *student, const prudent_controller *original,
                                  prudent_controller **controller, prudent_error *error) {
    static const ControlMethods METHODS = {.reset = reset, .act = act};
    TRY(prudent_controller_clone(original, 1, controller, error));
    prudent_controller *clone = *controller;
    clone->clock = (Clock){0};
    if (!student)
        return PRUDENT_OK;
    Pupil pupil = {student, ALLOCATE(&clone->arena, double, student->network.widest),
                   ALLOCATE(&clone->arena, double, student->network.widest)};
    clone->self = arena_copy(&clone->arena, &pupil, 1, sizeof pupil);
    clone->methods = &METHODS;
    clone->lookahead = (Lookahead){0};
    return arena_status(&clone->arena, error);
}
