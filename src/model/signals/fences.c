#include "model/signals/fences.h"

#include "formula/builder.h"

enum { MOST_FENCES = 8 };

// A state is past it where side * state > limit. These are doubles, as they are stored.
typedef struct {
    double state, side, limit;
} Fence;

enum { FENCE_SIZE = sizeof(Fence) / sizeof(double) };

static double reached(const HeadInput *input, Fence fence, size_t row) {
    size_t state = (size_t)fence.state;
    double value = transition_next(input->data, row)[state];
    return fence.side * (input->task->is_angle[state] ? wrap_angle(value) : value);
}

// Places a fence, and returns its worth: how many of the `open` events are past it. Ties go to the
// one that they pass by the largest share of the state's range.
static double place_fence(const HeadInput *input, const bool *open, Fence *fence) {
    double lowest = INFINITY, passed = 0, furthest = 0;
    fence->limit = -INFINITY;
    for (size_t row = 0; row < input->data->count; row++) {
        lowest = MIN(lowest, reached(input, *fence, row));
        if (input->targets[row] == 0)
            fence->limit = MAX(fence->limit, reached(input, *fence, row));
    }
    for (size_t row = 0; isfinite(fence->limit) && row < input->data->count; row++)
        if (open[row] && reached(input, *fence, row) > fence->limit) {
            passed++;
            furthest = MAX(furthest, reached(input, *fence, row) - fence->limit);
        }
    return passed > 0 ? passed + 0.5 * furthest / (fence->limit + furthest - lowest) : 0;
}

// Returns how many fences, chosen greedily, close all that is `open`, or 0 if they cannot.
static size_t choose_fences(const HeadInput *input, bool *open, Fence *fences) {
    for (size_t count = 0; count < MOST_FENCES;) {
        double most = 0;
        for (size_t s = 0; s < input->data->states; s++)
            for (int side = -1; side <= 1; side += 2) {
                Fence fence = {(double)s, side, 0};
                double worth = place_fence(input, open, &fence);
                fences[count] = worth > most ? fence : fences[count];
                most = MAX(most, worth);
            }
        if (most == 0)
            return 0;
        bool any_open = false;
        for (size_t row = 0; row < input->data->count; row++)
            any_open |= open[row] &= reached(input, fences[count], row) <= fences[count].limit;
        count++;
        if (!any_open)
            return count;
    }
    return 0;
}

prudent_status fences_fit(const HeadInput *input, const char *name, Arrays *arrays, bool *found,
                          prudent_error *error) {
    Arena arena = {0};
    bool *open = ALLOCATE(&arena, bool, input->data->count);
    TRY(arena_status(&arena, error));
    for (size_t row = 0; row < input->data->count; row++)
        open[row] = input->targets[row] > 0;
    Fence fences[MOST_FENCES] = {0};
    size_t count = choose_fences(input, open, fences);
    arena_free(&arena);
    *found = count > 0;
    if (*found)
        arrays_put(arrays, learnt_name(name, "fences").text, ARRAY_DOUBLE, SHAPE(count, FENCE_SIZE),
                   fences);
    return arena_status(&arrays->arena, error);
}

bool fences_are_stored(const char *name, const Arrays *arrays) {
    return arrays_find(arrays, learnt_name(name, "fences").text) != NULL;
}

static size_t build_fence(const Task *task, Fence fence, Builder *builder) {
    size_t state = (size_t)fence.state;
    size_t value = build_node(builder, (FormulaNode){OP_INPUT, .slot = next_slot(task) + state});
    value = task->is_angle[state] ? build_unary(builder, OP_WRAP, value) : value;
    value = fence.side < 0 ? build_unary(builder, OP_NEGATE, value) : value;
    return build_binary(builder, OP_LESS, build_constant(builder, fence.limit), value);
}

prudent_status fences_open(const Task *task, const char *name, const Arrays *arrays, Arena *arena,
                           Formula *formula, prudent_error *error) {
    const Array *stored = NULL;
    TRY(arrays_get(arrays, learnt_name(name, "fences").text, ARRAY_DOUBLE,
                   SHAPE(ANY_SIZE, FENCE_SIZE), &stored, error));
    const Fence *fences = stored->data;
    size_t count = stored->shape.size[0], any = 0;
    bool valid = count > 0 && count <= MOST_FENCES;
    for (size_t i = 0; valid && i < count; i++)
        valid = fences[i].state >= 0 && fences[i].state < (double)task->state.count;
    if (!valid)
        return FAIL_AT(error, (Place){.file = arrays->file}, "'%s' does not fit the task's states",
                       stored->name);

    // Each fence takes at most six nodes, so the builder never fills.
    FormulaNode nodes[6 * MOST_FENCES];
    Builder builder = {.nodes = nodes};
    for (size_t i = 0; i < count; i++) {
        size_t past = build_fence(task, fences[i], &builder);
        any = i ? build_binary(&builder, OP_OR, any, past) : past;
    }
    return build_finish(&builder, any, arena, formula, error);
}
