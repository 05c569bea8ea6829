// A task: every setting, checked, with its formulas compiled. settings.c describes each field.
#pragma once

#include "core/buffer.h"
#include "formula/formula.h"
#include "optimise/minimise.h"

// A setting that is `auto` or absent holds NaN if it is a number, and 0 if it is a count.

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

// A piece of the user's text, and where it stands. Every item of a list starts with one.
typedef struct {
    const char *text;
    Place place;
} Label;

// In place of a reward or a condition, a task may say `learn` or `callback`. There is then no
// formula until one is bound.
typedef enum { ORIGIN_TEXT, ORIGIN_LEARNT, ORIGIN_CALLBACK } Origin;

typedef struct {
    Label source; // its text is NULL if the formula was not given
    Formula formula;
    Origin origin;
} Expression;

typedef struct {
    Label name;
    double value;
} NamedNumber;

typedef struct {
    Label name;
    double value, min, max; // the last two are NaN unless a range is stated
} Parameter;

typedef struct {
    Label name, value;
} NamedText;

typedef struct {
    Label name;
    Expression expression;
} Definition;

typedef LIST_OF(Label) Labels;
typedef LIST_OF(size_t) Counts;
typedef LIST_OF(NamedNumber) NamedNumbers;
typedef LIST_OF(Parameter) Parameters;
typedef LIST_OF(Definition) Definitions;

typedef struct {
    Label name;
    double min, max, max_rate;
} Action;

// When a fallback is used. The first also serves if a deadline or NaN leaves no plan at all.
typedef enum {
    FALLBACK_BAD_STATE,
    FALLBACK_OUTSIDE_DATA,
    FALLBACK_INFEASIBLE,
    FALLBACK_CASES
} FallbackCase;

typedef struct {
    Label name;
    Expression when;
    double budget;
} Hazard;

typedef struct {
    Label name;
    double min, max, mean, sd;
} Start;

// A state that is worked out from those before it.
typedef struct {
    Label name, rate;
    Expression formula;
    size_t source; // the state that `rate` names
} Derived;

typedef struct {
    NamedNumbers parameters;
    Definitions let, next, rate; // `next` and `rate` are put in the order of the states
    size_t steps;
    NamedNumbers sensor_sd;
} PlantSettings;

typedef enum { TIME_AUTO, TIME_S, TIME_MS, TIME_US, TIME_NS, TIME_MIN, TIME_H, TIME_D } TimeUnit;
typedef enum { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA } DecimalMark;

typedef struct {
    Labels files;
    Label time, episode;
    TimeUnit time_unit;
    DecimalMark decimal;
    double period, delay;
    LIST_OF(NamedText) columns;
    Expression keep;
    size_t collect, hold, history;
    Labels keep_columns; // the other names that `keep` reads, in the order of their slots
} DataSettings;

typedef enum { SWITCH_AUTO, SWITCH_OFF, SWITCH_ON } Switch;
typedef enum { MODEL_ENSEMBLE, MODEL_GP } ModelKind;
typedef enum { LOSS_MULTI_STEP, LOSS_BALANCED, LOSS_ONE_STEP } Loss;

typedef struct {
    size_t members, epochs, steps, batch;
    Counts hidden;
    int activation; // an Activation
    Loss loss;
    Switch linear;
    double learning_rate, weight_decay, holdout;
} EnsembleSettings;

typedef enum { GP_OPTIMIZER_AUTO, GP_OPTIMIZER_LBFGS, GP_OPTIMIZER_ADAM } GpOptimizer;

typedef struct {
    int approximation; // an Approximation
    size_t inducing, epochs;
    int learn_inducing; // true or false
    NamedNumbers min_noise_sd;
    GpOptimizer optimizer;
    double learning_rate;
} GpSettings;

typedef struct {
    ModelKind kind;
    EnsembleSettings ensemble;
    GpSettings gp;
} ModelSettings;

typedef enum { CONTROLLER_PLANNER, CONTROLLER_POLICY } ControllerKind;
typedef enum { SEARCH_ICEM, SEARCH_CEM, SEARCH_MPPI } Search;
typedef enum { PROPAGATION_TS_INF, PROPAGATION_TS1 } Propagation;
typedef enum { SPREAD_AUTO, SPREAD_EPISTEMIC, SPREAD_TOTAL } Spread;
typedef enum { NORMALISER_FROZEN, NORMALISER_RUNNING } Normaliser;
typedef enum { PRECISION_AUTO, PRECISION_FULL } Precision;

typedef struct {
    Search search;
    size_t population, iterations, particles;
    double elite_ratio, alpha, temperature;
    Propagation propagation;
    Switch sample_noise;
    Spread uncertainty;
    Normaliser normaliser;
    Precision precision;
    double aleatoric_weight, beta, cvar, termination_penalty;
} PlannerSettings;

typedef struct {
    Label name;
    Expression of, at; // without `of`, the name is a state's
    double width;
} Goal;

typedef enum { FORM_RBF, FORM_LINEAR } PolicyForm;

typedef struct {
    PolicyForm form;
    size_t basis, starts, particles, rounds, restarts, epochs;
    LIST_OF(Goal) goal;
    int propagate_noise; // true or false
    Optimizer optimizer;
    double learning_rate, lambda, termination_penalty;
} PolicySettings;

typedef struct {
    ControllerKind kind;
    size_t horizon;
    double deadline;
    Switch guard;
    PlannerSettings planner;
    PolicySettings policy;
} ControllerSettings;

typedef struct {
    size_t episodes;
} LearnSettings;

typedef struct {
    double both, parameters;
    NamedNumbers sensors;
} Perturbation;

typedef struct {
    size_t episodes;
    Perturbation perturb;
} EvaluateSettings;

typedef struct {
    Counts hidden;
    size_t decisions, episodes;
    double clearance, tolerance;
} ExportSettings;

// The lists are shared between copies and never change. A copy's own numbers may, as `auto`
// settings are resolved.
typedef struct prudent_task {
    Labels measured, inputs; // the keys `state` and `inputs`
    LIST_OF(Derived) derived;
    Labels state; // those three in turn, which are all states to a model
    Labels angles;
    LIST_OF(Action) action;
    double dt, delay;
    size_t repeat, seed;
    Parameters parameters;
    Definitions fallbacks[FALLBACK_CASES]; // each is empty, or in the order of the actions
    Expression reward, terminate;
    LIST_OF(Hazard) hazards;
    LIST_OF(Start) start;
    PlantSettings plant;
    DataSettings data;
    LearnSettings learn;
    ModelSettings model;
    ControllerSettings controller;
    EvaluateSettings evaluate;
    ExportSettings export;

    const bool *is_angle; // for each state
    prudent_callbacks callbacks;
    const prudent_table *tables; // the caller's, which last only as long as a run
    size_t table_count;
    const char *checkpoint; // likewise the caller's, or NULL
    bool replaces_checkpoint;
    struct TaskStorage *storage;
} Task;

enum {
    MAX_STATES = 256,
    MAX_ACTIONS = 64,
    MAX_HAZARDS = 64,
    MAX_PARAMETERS = 256,
    MAX_HISTORY = 1024,
    MAX_NAME_LENGTH = 100
};
enum { MAX_DELAY = 100 }; // decisions

// `file` names the text in messages, and paths are relative to `folder`.
typedef struct {
    const char *yaml, *file, *folder;
    const char *const *overrides;
} TaskSource;

prudent_status task_read(const TaskSource *source, Task *task, prudent_error *error);

// The same for a task that `spaces` complete, unless that is NULL.
prudent_status task_read_for(const TaskSource *source, const prudent_spaces *spaces, Task *task,
                             prudent_error *error);

// Reads the source of `base` again with more overrides. It keeps what C calls gave to `base`.
prudent_status task_vary(const Task *base, const char *const *overrides, Task *task,
                         prudent_error *error);

// The YAML of a built-in task, or NULL if none has that name.
const char *task_builtin(const char *name);

// Every setting as YAML that reads back as the same task.
prudent_status task_write(const Task *task, Buffer *yaml, prudent_error *error);

// A copy that keeps the shared lists alive until it is released.
Task task_share(const Task *task);
void task_release(Task *task);

// Where a key such as "controller.horizon" was written; failing that, the nearest section above.
Place task_place(const Task *task, const char *key);

// The index of the item called `name` in a list, or the list's count.
#define FIND_NAME(list, name) find_name((list).items, (list).count, sizeof *(list).items, name)
size_t find_name(const void *items, size_t count, size_t item_size, const char *name);

// In a list of numbers by state, this name stands for every state that is not named.
#define EVERY_STATE "*"

// A state's number in such a list, or `otherwise`.
double task_state_number(const Task *task, const NamedNumbers *numbers, size_t state,
                         double otherwise);

// The states that a log or a rig gives; they come first.
static inline size_t observed_count(const Task *task) {
    return task->measured.count + task->inputs.count;
}

static inline bool is_input(const Task *task, size_t state) {
    return state >= task->measured.count && state < observed_count(task);
}

// Every formula takes its inputs in the same slots: the states, the actions, the next states, and
// then any of its own. In `terminate` and hazards, a state's name means the next state.
static inline size_t action_slot(const Task *task) {
    return task->state.count;
}

static inline size_t next_slot(const Task *task) {
    return task->state.count + task->action.count;
}

static inline size_t extra_slot(const Task *task) {
    return 2 * task->state.count + task->action.count;
}

// Likewise its parameters: the task's, then `dt`, then the plant's.
static inline size_t plant_parameter_slot(const Task *task) {
    return task->parameters.count + 1;
}

// Their values as the task gives them, or NULL if the arena fails.
double *task_parameters(const Task *task, Arena *arena);

// Fails if `value` is outside the parameter's range.
prudent_status parameter_check(const Parameter *parameter, double value, Place place,
                               prudent_error *error);

// An action's fallback for this case, or else for a bad state, or else NULL. It reads the states,
// and in the actions' slots their last values.
const Formula *task_fallback(const Task *task, FallbackCase reason, size_t action);

// What the rig is taken to rest under, and what stands in for a fallback that is absent or cannot
// be worked out: a constant `fallback`, or else the value in bounds nearest 0.
double task_rest_action(const Task *task, size_t action);

// The most that an action may change from one decision to the next, which may be infinite.
double task_max_change(const Task *task, size_t action);

// The nearest to `wanted` that may follow `last`. If `last` is out of bounds, they come first.
double task_limit_action(const Task *task, size_t action, double last, double wanted);

// The most scratch memory that any of the task's formulas needs, in doubles.
size_t task_formula_scratch(const Task *task);

// `action` may be NULL.
static inline prudent_batch task_batch(const Task *task, const double *const *state,
                                       const double *const *action, const double *parameters,
                                       size_t count) {
    return (prudent_batch){count,
                           state,
                           action,
                           parameters,
                           task->state.count,
                           action ? task->action.count : 0,
                           task->parameters.count};
}

// The rewards of `count` steps, from the callback or the formula.
void task_reward(const Task *task, const double *const *inputs, const double *parameters,
                 size_t count, double *scratch, double *reward);

static inline bool task_has_plant(const Task *task) {
    return task->plant.next.count || task->plant.rate.count || task->callbacks.plant ||
           task->callbacks.step;
}

static inline size_t task_log_count(const Task *task) {
    return task->data.files.count + task->table_count;
}

// What a log may say of each step, by the names that `data.columns` takes.
extern const char *const SIGNAL_NAMES[4];

static inline bool task_learns_reward(const Task *task) {
    return !task->callbacks.reward &&
           (!task->reward.source.text || task->reward.origin == ORIGIN_LEARNT);
}

bool task_has_learnt_hazard(const Task *task);

static inline bool task_has_callbacks(const Task *task) {
    const prudent_callbacks *given = &task->callbacks;
    return given->reward || given->plant || given->condition || given->step;
}

// The seconds from one decision to the next.
static inline double task_period(const Task *task) {
    return task->dt * (double)task->repeat;
}

// The decisions in an episode on the plant.
static inline size_t task_decisions(const Task *task) {
    return (task->plant.steps + task->repeat - 1) / task->repeat;
}

static inline bool task_is_guarded(const Task *task) {
    return task->controller.guard == SWITCH_AUTO ? !task->learn.episodes
                                                 : task->controller.guard == SWITCH_ON;
}
