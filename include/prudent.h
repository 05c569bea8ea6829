/* prudent learns a cautious controller from a little data.
 *
 * A call that can fail returns a status and fills in `error`, which may be NULL. The library never
 * prints, exits or aborts. Use each object from one thread at a time; different objects, clones
 * included, may be used from different threads at once. States and actions are arrays of doubles
 * in the task's order and units. */
#ifndef PRUDENT_H
#define PRUDENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Marks what the shared library exports. */
#define PRUDENT_API __attribute__((visibility("default")))

/** The library's version, such as "0.1.0". */
PRUDENT_API const char *prudent_version(void);

/* Errors and options ------------------------------------------------------------------------- */

/** How a call ended. */
typedef enum prudent_status {
    PRUDENT_OK = 0,
    PRUDENT_BAD_INPUT, /**< A task, log, controller file or argument must be corrected. */
    PRUDENT_NO_MEMORY, /**< The job needs more memory than can be had. */
    PRUDENT_FAILED,    /**< Anything else, such as a file that could not be written. */
    PRUDENT_CANCELLED  /**< The progress callback asked to stop. */
} prudent_status;

/** Why a call failed. */
typedef struct prudent_error {
    prudent_status status;
    char message[1024]; /**< The file, the place in it and the cause. */
} prudent_error;

/** Hears that `fraction` (0 to 1) of `stage` is done, on the caller's thread. False cancels. */
typedef bool prudent_progress_fn(void *user, const char *stage, double fraction);

/** How work is carried out; none of it changes a result. NULL options mean the defaults. */
typedef struct prudent_options {
    int threads;                   /**< 0 uses every core that the process may run on. */
    prudent_progress_fn *progress; /**< May be NULL. */
    void *user;                    /**< Passed to `progress`. */
} prudent_options;

/** Every core, and no progress callback. */
PRUDENT_API prudent_options prudent_default_options(void);

/* Tasks -------------------------------------------------------------------------------------- */

/** A checked task: what to control, from which data, with which settings. */
typedef struct prudent_task prudent_task;

/** Reads a task file, or the built-in task of that name. `overrides` is NULL, or a NULL-terminated
 *  list of "KEY=VALUE" such as "controller.beta=0", where the value is YAML. */
PRUDENT_API prudent_status prudent_task_load(const char *path, const char *const *overrides,
                                             prudent_task **task, prudent_error *error);

/** As prudent_task_load, from YAML text. Its paths are relative to the working directory. */
PRUDENT_API prudent_status prudent_task_parse(const char *yaml, const char *const *overrides,
                                              prudent_task **task, prudent_error *error);

/** What an environment or a data set says of itself. */
typedef struct prudent_spaces {
    size_t states, actions;   /**< The values in an observation, and in an action. */
    const double *low, *high; /**< Each action's bounds, which may be infinite; or NULL. */
    bool logged;              /**< Those are only a log's range, which a task may go beyond. */
    double dt;                /**< Seconds a step, or 0. */
    size_t steps;             /**< The most in an episode, or 0. */
} prudent_spaces;

/** As prudent_task_load, for a task that must fit `spaces`, unless that is NULL. They give whatever
 *  it leaves out of `state` (s0, s1...), `action` (a0, a1...), the bounds, `dt` and `plant.steps`.
 *  `action` may then be a list of names. */
PRUDENT_API prudent_status prudent_task_load_for(const char *path, const char *const *overrides,
                                                 const prudent_spaces *spaces, prudent_task **task,
                                                 prudent_error *error);

/** The same for prudent_task_parse. */
PRUDENT_API prudent_status prudent_task_parse_for(const char *yaml, const char *const *overrides,
                                                  const prudent_spaces *spaces, prudent_task **task,
                                                  prudent_error *error);

/** The name of value `index` in an observation (`state`, then `inputs`), or NULL past the last. */
PRUDENT_API const char *prudent_task_state_name(const prudent_task *task, size_t index);

/** The name of action `index`, or NULL past the last. */
PRUDENT_API const char *prudent_task_action_name(const prudent_task *task, size_t index);

/** One column of a table. */
typedef struct prudent_column {
    const char *name;
    const double *values; /**< One that is not finite is missing. */
    bool labels;          /**< They stand for text, so they can only tell episodes apart. */
} prudent_column;

/** A log in memory. It is read as a file with these columns would be. */
typedef struct prudent_table {
    const char *name; /**< For messages. */
    size_t rows, column_count;
    const prudent_column *columns;
    bool plant_steps; /**< With no time, a row lasts `dt` and not a whole decision. */
} prudent_table;

/** Sets the logs that later runs of this task read after `data.files`. They are not copied, so keep
 *  them until those runs end. */
PRUDENT_API void prudent_task_set_tables(prudent_task *task, const prudent_table *tables,
                                         size_t count);

/** Names a file in which runs of a task with `learn` keep each episode as it ends. An interrupted
 * run then goes on from there, and saving its result deletes the file. One from a run with other
 * settings is an error unless `replace`. `path` is not copied, and NULL keeps nothing. */
PRUDENT_API void prudent_task_set_checkpoint(prudent_task *task, const char *path, bool replace);

/** Frees a task, which may be NULL. What was made from it stays valid. */
PRUDENT_API void prudent_task_free(prudent_task *task);

/** The name of built-in task `index`, or NULL past the last. */
PRUDENT_API const char *prudent_builtin_task(size_t index);

/** Every task key with its default and meaning, as Markdown. Release it with prudent_text_free. */
PRUDENT_API prudent_status prudent_task_reference(char **markdown, prudent_error *error);

/** A commented first task for the NULL-terminated list of `logs`, as YAML to release with
 *  prudent_text_free. `overrides` may give data.decimal, data.time_unit and data.period. */
PRUDENT_API prudent_status prudent_starter_task(const char *const *logs,
                                                const char *const *overrides, char **yaml,
                                                prudent_error *error);

/** Writes text as the file `path`, whole or not at all. One that exists is an error unless
 * `replace`. */
PRUDENT_API prudent_status prudent_text_save(const char *text, const char *path, bool replace,
                                             prudent_error *error);

/** Frees text that the library returned through a `char **`. It may be NULL. */
PRUDENT_API void prudent_text_free(char *text);

/** A batch of steps. `state[i]` points to `count` values of state i, and likewise the others. */
typedef struct prudent_batch {
    size_t count;
    const double *const *state;
    const double *const *action;
    const double *parameters;                /**< The task's, in its order. */
    size_t states, actions, parameter_count; /**< How many there are of each. */
} prudent_batch;

/** Writes the reward of each step in `batch` that ends in `next`. NaN rules a plan out. */
typedef void prudent_reward_fn(void *user, const prudent_batch *batch, const double *const *next,
                               double *reward);

/** Writes the states one plant step (`dt`) after those in `batch`. False reports a failure. */
typedef bool prudent_plant_fn(void *user, const prudent_batch *batch, double *const *next);

/** Writes how far each state in `batch`, which has no actions, is inside `hazard` or, if that is
 *  NULL, past the end of an episode. Above 0 or NaN is inside. */
typedef void prudent_condition_fn(void *user, const char *hazard, const prudent_batch *batch,
                                  double *depth);

/** What an environment says of a step. */
typedef struct prudent_step {
    double reward, cost; /**< Leave either NaN if there is none. A cost above 0 is a hazard. */
    bool terminated;     /**< The state reached ends the episode. */
    bool truncated;      /**< Something else does, such as a time limit. */
} prudent_step;

/** Starts an environment's episode and writes its observation. False reports a failure. */
typedef bool prudent_reset_fn(void *user, uint64_t seed, double *state);

/** Applies `action` for one plant step and writes the observation. False reports a failure. */
typedef bool prudent_step_fn(void *user, const double *action, double *state, prudent_step *step);

/** Functions in place of a task's formulas. One controller's calls never overlap, but `reward` and
 *  `condition` may be called from a worker thread. They are not stored in controller files. */
typedef struct prudent_callbacks {
    prudent_reward_fn *reward;       /**< NULL keeps the formula. */
    prudent_plant_fn *plant;         /**< NULL keeps the formulas. */
    void *user;                      /**< Passed to each. */
    prudent_condition_fn *condition; /**< For each formula that is the word `callback`. */
    prudent_reset_fn *reset;         /**< With `step`, an environment that replaces the plant. */
    prudent_step_fn *step;           /**< NULL if there is no environment. */
    const char *identity;            /**< NULL, or a name for them in sweeps and checkpoints. */
} prudent_callbacks;

/** Sets the callbacks that later runs of this task, and their controllers, use. */
PRUDENT_API void prudent_task_set_callbacks(prudent_task *task, prudent_callbacks callbacks);

/* Controllers -------------------------------------------------------------------------------- */

/** A task, a fitted model and the workspace to act with them. */
typedef struct prudent_controller prudent_controller;

/** What a decision found. The last in this list that applies is reported. */
typedef enum prudent_outcome {
    PRUDENT_OUTCOME_OK = 0,
    PRUDENT_OUTCOME_DEADLINE,     /**< No time to plan: the last plan or the fallback answered. */
    PRUDENT_OUTCOME_INFEASIBLE,   /**< No plan kept the budgets, or none had a finite score. */
    PRUDENT_OUTCOME_OUTSIDE_DATA, /**< The state is unlike any that the model was fitted on. */
    PRUDENT_OUTCOME_BAD_STATE     /**< The state is not finite; the action is the fallback. */
} prudent_outcome;

/** What comes with an action. */
typedef struct prudent_decision {
    prudent_outcome outcome;
    double uncertainty; /**< About 1 where the model is as sure as usual; NaN for a fallback. */
} prudent_decision;

/** "ok", "deadline", "infeasible", "outside_data" or "bad_state". */
PRUDENT_API const char *prudent_outcome_name(prudent_outcome outcome);

/** How a stored controller is opened. NULL means all fields zero. */
typedef struct prudent_load_options {
    int threads;                  /**< 0 uses every core that the process may run on. */
    const char *const *overrides; /**< As for tasks; keys that need a new fit are refused. */
    prudent_callbacks callbacks;  /**< Give again any `reward` or `condition` it was made with. */
} prudent_load_options;

/** Opens a controller.npz. */
PRUDENT_API prudent_status prudent_controller_load(const char *path,
                                                   const prudent_load_options *options,
                                                   prudent_controller **controller,
                                                   prudent_error *error);

/** Writes a controller.npz, with the parameters as they now stand. It replaces `path` at once. */
PRUDENT_API prudent_status prudent_controller_save(const prudent_controller *controller,
                                                   const char *path, prudent_error *error);

/** Makes a controller that shares this one's model and starts a new episode. */
PRUDENT_API prudent_status prudent_controller_clone(const prudent_controller *controller,
                                                    int threads, prudent_controller **clone,
                                                    prudent_error *error);

/** Frees a controller, which may be NULL. */
PRUDENT_API void prudent_controller_free(prudent_controller *controller);

/** Chooses the action for `state`: always finite, within bounds and within `max_rate` of the last.
 *  It allocates nothing. The controller keeps the history that its model needs, so call it once a
 *  period, with NULL if there is no measurement. */
PRUDENT_API prudent_decision prudent_controller_act(prudent_controller *controller,
                                                    const double *state, double *action);

/** Says what the rig was really given in place of the last action, as after saturation or a manual
 *  takeover; at the start of an episode, what it rests under. History and rate limits go on from
 *  that. A value that is not finite leaves its action as it was. */
PRUDENT_API void prudent_controller_applied(prudent_controller *controller, const double *action);

/** Starts a new episode: the controller then acts as a new one would. Parameters are kept. */
PRUDENT_API void prudent_controller_reset(prudent_controller *controller);

/** Starts a new episode, and draws random numbers from `seed` from now on. */
PRUDENT_API void prudent_controller_reseed(prudent_controller *controller, uint64_t seed);

/** Changes one of the task's `parameters`, within its range. On failure nothing changes. */
PRUDENT_API prudent_status prudent_controller_set(prudent_controller *controller, const char *name,
                                                  double value, prudent_error *error);

/** How many numbers `act` reads: those of the task's `state`, and then its `inputs`. */
PRUDENT_API size_t prudent_controller_states(const prudent_controller *controller);

/** How many `derived` states follow those in names, plans, predictions and callbacks. */
PRUDENT_API size_t prudent_controller_derived_states(const prudent_controller *controller);

/** The number of actions. */
PRUDENT_API size_t prudent_controller_actions(const prudent_controller *controller);

/** The name of state `index`, or NULL past the last. */
PRUDENT_API const char *prudent_controller_state_name(const prudent_controller *controller,
                                                      size_t index);

/** The name of action `index`, or NULL past the last. */
PRUDENT_API const char *prudent_controller_action_name(const prudent_controller *controller,
                                                       size_t index);

/** The seconds from one decision to the next. */
PRUDENT_API double prudent_controller_period(const prudent_controller *controller);

/** A plan, and what the model expects of it. Valid until the controller's next call. */
typedef struct prudent_plan {
    size_t steps;          /**< 0 if the last decision made no plan. */
    const double *actions; /**< [steps][actions]; the first row is the action that was returned. */
    const double *states;  /**< [steps][states]: the mean state after each action. */
} prudent_plan;

/** The plan behind the last action. With a `delay`, it starts when that action takes effect. */
PRUDENT_API prudent_plan prudent_controller_plan(prudent_controller *controller);

/** Predicts one decision ahead for `count` rows of `state` and `action`. Each output is
 *  [count][states]: the mean next state, the variance from lack of data, and that of the noise.
 *  Either variance may be NULL. A model with `history` takes the past as a rest under that action.
 */
PRUDENT_API prudent_status prudent_controller_predict(
    const prudent_controller *controller, size_t count, const double *state, const double *action,
    double *mean, double *epistemic_variance, double *aleatoric_variance, prudent_error *error);

/** The number of hazards, with any that was learnt from costs. */
PRUDENT_API size_t prudent_controller_hazards(const prudent_controller *controller);

/** The name of hazard `index`, or NULL past the last. */
PRUDENT_API const char *prudent_controller_hazard_name(const prudent_controller *controller,
                                                       size_t index);

/** What the controller makes of `count` steps, by its formulas, callbacks and what it learnt. Rows
 *  are as for predictions. It writes [count] rewards and ends, and [count][hazards] truths. */
PRUDENT_API prudent_status prudent_controller_assess(const prudent_controller *controller,
                                                     size_t count, const double *state,
                                                     const double *action, const double *next,
                                                     double *reward, bool *terminated, bool *inside,
                                                     prudent_error *error);

/* Experiments -------------------------------------------------------------------------------- */

/** What one of the calls below produced. */
typedef struct prudent_result prudent_result;

/** Reads or collects data, fits a model, builds a controller and tries it on the plant or, if there
 * is none, judges the model on held-out data. */
PRUDENT_API prudent_status prudent_run(const prudent_task *task, const prudent_options *options,
                                       prudent_result **result, prudent_error *error);

/** As prudent_run, but goes on from `previous`, unless that is NULL: from its model and policy, and
 *  with the transitions that it holds (up to 20,000) as well as the task's logs. One that is in
 *  both counts once. */
PRUDENT_API prudent_status prudent_resume(const prudent_task *task,
                                          const prudent_controller *previous,
                                          const prudent_options *options, prudent_result **result,
                                          prudent_error *error);

/** Runs episodes on the task's plant, without refitting or disturbing `controller`. */
PRUDENT_API prudent_status prudent_evaluate(const prudent_controller *controller,
                                            const prudent_options *options, prudent_result **result,
                                            prudent_error *error);

/** Logs the plant under random actions. The result holds a log and no controller. */
PRUDENT_API prudent_status prudent_collect(const prudent_task *task, const prudent_options *options,
                                           prudent_result **result, prudent_error *error);

/** Writes random steps of the actions, for the user to play on a rig. The result holds their CSV.
 */
PRUDENT_API prudent_status prudent_excite(const prudent_task *task, prudent_result **result,
                                          prudent_error *error);

/** Judges the controller's model on the NULL-terminated list of `logs`, by its open-loop error
 * after `steps` decisions; 0 means 10, or as many as the logs allow. */
PRUDENT_API prudent_status prudent_check(const prudent_controller *controller,
                                         const char *const *logs, size_t steps,
                                         const prudent_options *options, prudent_result **result,
                                         prudent_error *error);

/** As prudent_check, on `count` tables as well. `logs` may then be NULL. */
PRUDENT_API prudent_status prudent_check_tables(const prudent_controller *controller,
                                                const char *const *logs,
                                                const prudent_table *tables, size_t count,
                                                size_t steps, const prudent_options *options,
                                                prudent_result **result, prudent_error *error);

/** How a controller is exported. NULL means all fields zero. */
typedef struct prudent_export_options {
    const char *prefix;    /**< Of the files and of every name in them; NULL is "controller". */
    bool single_precision; /**< The code works in floats, and not in doubles. */
    bool replace;          /**< Otherwise files that exist are an error. */
} prudent_export_options;

/** Writes PREFIX.h, PREFIX.c and selftest.c into `folder`: C99 that needs only libm. A planner, or
 *  a policy with a `delay`, is first copied into a network. If the copy is clearly worse or less
 *  safe, the call fails and writes nothing. The result holds only a summary. */
PRUDENT_API prudent_status prudent_export(const prudent_controller *controller, const char *folder,
                                          const prudent_export_options *how,
                                          const prudent_options *options, prudent_result **result,
                                          prudent_error *error);

/** Whether to close the loop with a model. */
typedef enum prudent_verdict {
    PRUDENT_VERDICT_NONE = 0, /**< It was not judged. */
    PRUDENT_VERDICT_TRUST,    /**< Nothing was found against it. */
    PRUDENT_VERDICT_DOUBT,    /**< It may control badly; the summary says why. */
    PRUDENT_VERDICT_REJECT    /**< Do not. */
} prudent_verdict;

/** "none", "trust", "doubt" or "reject". */
PRUDENT_API const char *prudent_verdict_name(prudent_verdict verdict);

/** The verdict of a check, or of a run whose task has no plant. */
PRUDENT_API prudent_verdict prudent_result_verdict(const prudent_result *result);

/** The controller that a run made, owned by the result. NULL for other results. */
PRUDENT_API prudent_controller *prudent_result_controller(prudent_result *result);

/** The summary, as one JSON object. */
PRUDENT_API const char *prudent_result_json(const prudent_result *result);

/** The summary, for people to read. */
PRUDENT_API const char *prudent_result_text(const prudent_result *result);

/** The report, as one HTML page that needs no network. Release it with prudent_text_free. The
 *  results of prudent_collect, prudent_excite and prudent_export have none. */
PRUDENT_API prudent_status prudent_result_html(const prudent_result *result, char **html,
                                               prudent_error *error);

/** The log, the episodes or a sweep's runs, as CSV. Only a header if the task has no plant; NULL
 *  for a check or an export. */
PRUDENT_API const char *prudent_result_csv(const prudent_result *result);

/** Fails if results could not be saved in `folder`, or, without `replace`, if it holds earlier
 *  ones. Call it before long work. It creates nothing. */
PRUDENT_API prudent_status prudent_check_folder(const char *folder, bool replace,
                                                prudent_error *error);

/** Writes the result's files into `folder`, which is created if need be. Earlier results there are
 *  an error unless `replace` is set. */
PRUDENT_API prudent_status prudent_result_save(const prudent_result *result, const char *folder,
                                               bool replace, prudent_error *error);

/** Frees a result, which may be NULL, and its controller. */
PRUDENT_API void prudent_result_free(prudent_result *result);

/* Sweeps ------------------------------------------------------------------------------------- */

/** Every combination of some settings, with each of some seeds. Its folder holds all that it has
 *  done, so sweeps made alike, in any process, can share out the runs. Threads may share one. */
typedef struct prudent_sweep prudent_sweep;

/** Plans a sweep, and writes nothing. `grid` is NULL, or a NULL-terminated list of "KEY=V1,V2". The
 *  seeds count up from the task's. Keep the task's tables and callbacks while the sweep is used. */
PRUDENT_API prudent_status prudent_sweep_create(const prudent_task *task, const char *const *grid,
                                                size_t seeds, const char *folder,
                                                prudent_sweep **sweep, prudent_error *error);

/** Frees a sweep, which may be NULL. */
PRUDENT_API void prudent_sweep_free(prudent_sweep *sweep);

/** Does the runs that are still to do, side by side, and summarises them: the three calls below in
 *  one. Runs with callbacks take turns on the caller's thread. */
PRUDENT_API prudent_status prudent_sweep_run(const prudent_sweep *sweep, bool replace,
                                             const prudent_options *options,
                                             prudent_result **result, prudent_error *error);

/** The number of runs. They are best started in order: later ones reuse earlier ones' models. */
PRUDENT_API size_t prudent_sweep_runs(const prudent_sweep *sweep);

/** Says of each run whether it is still to do. Without `replace`, it fails if going on would
 * replace the results of other work, so call it before the next two. */
PRUDENT_API prudent_status prudent_sweep_pending(const prudent_sweep *sweep, bool replace,
                                                 bool *pending, prudent_error *error);

/** Does one run, unless it is done. A run that fails is recorded as such; the call fails only if it
 *  was cancelled, or could not record that. */
PRUDENT_API prudent_status prudent_sweep_run_one(const prudent_sweep *sweep, size_t index,
                                                 const prudent_options *options,
                                                 prudent_error *error);

/** Gathers the runs, and saves sweep.csv, summary.json and report.html in the sweep's folder. */
PRUDENT_API prudent_status prudent_sweep_summarise(const prudent_sweep *sweep,
                                                   prudent_result **result, prudent_error *error);

/** How many of a sweep's runs failed, or were not done. 0 for other results. */
PRUDENT_API size_t prudent_result_failures(const prudent_result *result);

/** Which paper to reproduce, and how. */
typedef struct prudent_reproduction {
    const char *name;             /**< "uncertainty-planning" or "robust-policy". */
    const char *folder;           /**< As for a sweep. */
    const char *const *overrides; /**< NULL, or as for tasks. What the paper varies is set after. */
    size_t seeds;                 /**< 0 for the paper's number. */
    bool quick;                   /**< A small version, which takes a minute or two. */
    bool replace;                 /**< As for a sweep. */
} prudent_reproduction;

/** Runs a paper's experiments as a sweep, and saves its figures and what came of its claims. */
PRUDENT_API prudent_status prudent_reproduce(const prudent_reproduction *settings,
                                             const prudent_options *options,
                                             prudent_result **result, prudent_error *error);

#ifdef __cplusplus
}
#endif

#endif
