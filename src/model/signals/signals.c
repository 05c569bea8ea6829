#include "model/signals/signals.h"

#include "model/signals/fences.h"
#include "task/calls.h"

#include <string.h>

// The reward of a step that terminates is learnt apart, since it often jumps.
typedef enum { PART_REWARD, PART_COST, PART_TERMINATED, PART_LAST_REWARD, PARTS } Part;

static const char *const PART_NAMES[] = {"reward", "cost", "terminated", "last_reward"};

static HeadKind kind_of(Part part) {
    return part == PART_COST || part == PART_TERMINATED ? HEAD_EVENT : HEAD_VALUE;
}

static double target_of(Signals signals, Part part, bool ends) {
    bool last = ends && signals.terminated > 0;
    switch (part) {
    case PART_REWARD: return last ? NAN : signals.reward;
    case PART_LAST_REWARD: return last ? signals.reward : NAN;
    case PART_COST: return isnan(signals.cost) ? NAN : signals.cost > 0 ? 1 : 0;
    default: return signals.terminated;
    }
}

// The most of each over the data, or NaN if no row has it.
static Signals greatest(const Transitions *data) {
    Signals most = NO_SIGNALS;
    for (size_t row = 0; row < data->signals.size / sizeof most; row++) {
        Signals signals = transition_signals(data, row);
        most = (Signals){fmax(most.reward, signals.reward), fmax(most.cost, signals.cost),
                         fmax(most.terminated, signals.terminated)};
    }
    return most;
}

static Expression learnt_expression(const Task *task, const char *key) {
    return (Expression){{"learn", task_place(task, key)}, .origin = ORIGIN_LEARNT};
}

static prudent_status lacking(const Task *task, const char *key, const char *column,
                              prudent_error *error) {
    return FAIL_AT(error, task_place(task, key),
                   "%s is missing: give a formula or a callback, or data with a column '%s' to "
                   "learn it from",
                   key, column);
}

static prudent_status choose(Task *task, Signals most, Arena *arena, prudent_error *error) {
    if (task_learns_reward(task) && isnan(most.reward))
        return lacking(task, "reward", "reward", error);
    if (task->terminate.origin == ORIGIN_LEARNT && isnan(most.terminated))
        return lacking(task, "terminate", "terminated", error);
    if (task_has_learnt_hazard(task) && isnan(most.cost))
        return FAIL_AT(error, task_place(task, "hazards"),
                       "a hazard is to be learnt, but the data has no costs: it needs a column "
                       "'cost', or an environment whose step gives one");
    if (task_learns_reward(task))
        task->reward = learnt_expression(task, "reward");
    if (!task->terminate.source.text && most.terminated > 0)
        task->terminate = learnt_expression(task, "terminate");
    if (isnan(most.cost) || task_has_learnt_hazard(task) ||
        FIND_NAME(task->hazards, "cost") < task->hazards.count)
        return PRUDENT_OK;
    if (task->hazards.count == MAX_HAZARDS)
        return FAIL_AT(error, task_place(task, "hazards"),
                       "there is no room for the hazard 'cost'");
    TRY(task_own_hazards(task, arena, error));
    task->hazards.items[task->hazards.count++] = (Hazard){
        {"cost", task_place(task, "hazards")}, learnt_expression(task, "hazards"), .budget = 0};
    return PRUDENT_OK;
}

static bool is_learnt(const Task *task, Part part, Signals most) {
    switch (part) {
    case PART_REWARD: return task_learns_reward(task);
    case PART_COST: return task_has_learnt_hazard(task);
    case PART_TERMINATED: return task->terminate.origin == ORIGIN_LEARNT;
    default: return task_learns_reward(task) && most.terminated > 0;
    }
}

// Steps that terminate are set apart only if others are left to learn from.
static bool has_other_rewards(const Transitions *data) {
    for (size_t row = 0; row < data->count; row++)
        if (!isnan(target_of(transition_signals(data, row), PART_REWARD, true)))
            return true;
    return false;
}

static prudent_status fit_parts(const FitInput *input, Signals most, Arena *arena, Arrays *arrays,
                                prudent_error *error) {
    const Transitions *data = input->data;
    double *targets = ALLOCATE(arena, double, data->count), misses[PARTS] = {0};
    TRY(arena_status(arena, error));
    bool ends = has_other_rewards(data);
    for (Part part = 0; part < PARTS; part++) {
        if (!is_learnt(input->task, part, most) || (part == PART_LAST_REWARD && !ends))
            continue;
        for (size_t row = 0; row < data->count; row++)
            targets[row] = target_of(transition_signals(data, row), part, ends);
        HeadInput examples = {input->task, data, kind_of(part), targets, input->options};
        bool fenced = false;
        if (examples.kind == HEAD_EVENT)
            TRY(fences_fit(&examples, PART_NAMES[part], arrays, &fenced, error));
        if (!fenced)
            TRY(head_train(&examples, PART_NAMES[part], arrays, &misses[part], error));
        arrays_put(arrays, "learnt/misses", ARRAY_DOUBLE, SHAPE(PARTS), misses);
    }
    return arena_status(&arrays->arena, error);
}

prudent_status signals_fit(const FitInput *input, Arena *arena, Arrays *arrays,
                           prudent_error *error) {
    Signals most = greatest(input->data);
    TRY(choose(input->task, most, arena, error));
    if (!input->data->signals.size)
        return PRUDENT_OK;
    Arena temporary = {0};
    prudent_status status = fit_parts(input, most, &temporary, arrays, error);
    arena_free(&temporary);
    return status;
}

static bool is_stored(Part part, const Arrays *arrays) {
    return head_is_stored(PART_NAMES[part], arrays) || fences_are_stored(PART_NAMES[part], arrays);
}

Signals signals_misses(const Arrays *arrays) {
    const double *stored = NULL;
    if (arrays_doubles(arrays, "learnt/misses", SHAPE(PARTS), &stored, NULL))
        return NO_SIGNALS;
    double misses[PARTS];
    for (Part part = 0; part < PARTS; part++)
        misses[part] = is_stored(part, arrays) ? stored[part] : NAN;
    return (Signals){misses[PART_REWARD], misses[PART_COST], misses[PART_TERMINATED]};
}

typedef struct {
    Task *task;
    const Arrays *arrays;
    const double *nudges;
    Arena *arena;
    prudent_error *error;
} Opener;

static prudent_status open_part(const Opener *opener, Part part, const char *key,
                                Formula *formula) {
    Arena *arena = opener->arena;
    if (kind_of(part) == HEAD_EVENT && fences_are_stored(PART_NAMES[part], opener->arrays))
        return fences_open(opener->task, PART_NAMES[part], opener->arrays, arena, formula,
                           opener->error);
    if (!head_is_stored(PART_NAMES[part], opener->arrays))
        return FAIL_AT(opener->error, task_place(opener->task, key),
                       "%s was not learnt with this model: give a formula or a callback, or run "
                       "the task again",
                       key);
    Head outline = head_outline(opener->task, kind_of(part), arena);
    Head *head = arena_copy(arena, &outline, 1, sizeof outline);
    TRY(arena_status(arena, opener->error));
    TRY(head_restore(head, PART_NAMES[part], opener->arrays, arena, opener->error));
    head->call.nudges = opener->nudges;
    FormulaNode constant = {OP_CONSTANT, .value = head->level[0]};
    *formula = head->level[1] == 0 ? (Formula){arena_copy(arena, &constant, 1, sizeof constant), 1}
               : kind_of(part) == HEAD_VALUE ? call_value(&head->call, arena)
                                             : call_condition(&head->call, arena);
    return arena_status(arena, opener->error);
}

// reward = where(terminate, last reward, reward)
static prudent_status add_last_reward(const Opener *opener) {
    Formula parts[] = {opener->task->terminate.formula, {0}, opener->task->reward.formula};
    TRY(open_part(opener, PART_LAST_REWARD, "reward", &parts[1]));
    size_t count = 0;
    FormulaNode where = {OP_WHERE, .slot = 0};
    FormulaNode *nodes = ALLOCATE(opener->arena, FormulaNode, parts[0].count + 3);
    TRY(arena_status(opener->arena, opener->error));
    for (size_t k = 0; k < COUNT_OF(parts); k++) {
        memcpy(nodes + count, parts[k].nodes, parts[k].count * sizeof *nodes);
        count += parts[k].count;
        where.operand[k] = count - 1;
    }
    nodes[count++] = where;
    opener->task->reward.formula = (Formula){nodes, count};
    return PRUDENT_OK;
}

prudent_status signals_open(Task *task, const Arrays *arrays, const Coverage *coverage,
                            Arena *arena, prudent_error *error) {
    // Far above the rounding of a network's floats, and below the scale of its curves.
    double *nudges = ALLOCATE(arena, double, extra_slot(task));
    TRY(arena_status(arena, error));
    for (size_t slot = 0; slot < extra_slot(task); slot++)
        nudges[slot] = 1e-3 * coverage->axes[slot % next_slot(task)].span + 1e-100;
    TRY(callbacks_bind(task, nudges, arena, error));

    Opener opener = {task, arrays, nudges, arena, error};
    if (task->terminate.origin == ORIGIN_LEARNT)
        TRY(open_part(&opener, PART_TERMINATED, "terminate", &task->terminate.formula));
    for (size_t h = 0; h < task->hazards.count; h++)
        if (task->hazards.items[h].when.origin == ORIGIN_LEARNT)
            TRY(open_part(&opener, PART_COST, "hazards", &task->hazards.items[h].when.formula));
    if (!task_learns_reward(task))
        return PRUDENT_OK;
    TRY(open_part(&opener, PART_REWARD, "reward", &task->reward.formula));
    return task->terminate.formula.count && head_is_stored(PART_NAMES[PART_LAST_REWARD], arrays)
               ? add_last_reward(&opener)
               : PRUDENT_OK;
}
