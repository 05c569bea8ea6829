#include "task/settings.h"

#include "core/numeric.h"

#define AT(field) offsetof(Task, field)
#define POSITIVE .min = 0, .max = INFINITY, .above_min = true
#define NOT_NEGATIVE .min = 0, .max = INFINITY
#define ENSEMBLE(key, type) "model." #key, type, AT(model.ensemble.key), .kind = "ensemble"
#define PLANNER(key, type) "controller." #key, type, AT(controller.planner.key), .kind = "planner"
#define GP(key, type) "model." #key, type, AT(model.gp.key), .kind = "gp"
#define POLICY(key, type) "controller." #key, type, AT(controller.policy.key), .kind = "policy"
#define BY_STATE .item_size = sizeof(NamedNumber), .max = MAX_STATES, .shorthand = EVERY_STATE
#define FALLBACK(reason)                                                                           \
    SETTING_NAMED, AT(fallbacks[reason]), .item_size = sizeof(Definition), .max = MAX_ACTIONS,     \
                                          .shorthand = EVERY_STATE, .adjustable = true
#define ACTION_FORMULA SETTING_FORMULA, offsetof(Definition, expression), .required = true
#define STATE_SD SETTING_NUMBER, offsetof(NamedNumber, value), .required = true, NOT_NEGATIVE

// A section's `kind` comes before the rows that depend on it.
// clang-format off
const Setting SETTINGS[] = {
    {"state", SETTING_NAMES, AT(measured), .required = true, .min = 1, .max = MAX_STATES,
     .help = "The names of the states."},
    {"inputs", SETTING_NAMES, AT(inputs), .max = MAX_STATES,
     .help = "What is measured but not controlled, such as the room's temperature. Plans take "
             "each to stay as it is."},
    {"derived", SETTING_NAMED, AT(derived), .item_size = sizeof(Derived), .max = MAX_STATES,
     .help = "States that prudent works out, from logs and while acting."},
    {"derived.NAME", SETTING_SECTION, .shorthand = "formula"},
    {"derived.NAME.formula", SETTING_FORMULA, offsetof(Derived, formula),
     .help = "Its value, from the states and inputs before it..."},
    {"derived.NAME.rate", SETTING_TEXT, offsetof(Derived, rate),
     .help = "...or the name of the one whose change a second it is, over the last decision."},
    {"angles", SETTING_NAMES, AT(angles), .max = MAX_STATES,
     .help = "Which states are angles in radians. Logs may wrap them or not."},
    {"action", SETTING_NAMED, AT(action), .required = true, .min = 1, .max = MAX_ACTIONS,
     .item_size = sizeof(Action), .help = "The actions, by name."},
    {"action.NAME", SETTING_SECTION, .required = true},
    {"action.NAME.min", SETTING_NUMBER, offsetof(Action, min), .required = true,
     .help = "The lowest value that the controller may give."},
    {"action.NAME.max", SETTING_NUMBER, offsetof(Action, max), .required = true,
     .help = "The highest."},
    {"action.NAME.max_rate", SETTING_NUMBER, offsetof(Action, max_rate), POSITIVE,
     .help = "The most that it may change in a second."},
    {"action.NAME.values", SETTING_REFUSED,
     .help = "actions are continuous between min and max; discrete ones cannot be planned"},
    {"dt", SETTING_NUMBER, AT(dt), .fallback = "auto", POSITIVE,
     .help = "Seconds a plant step. `auto` is the log's period, or else 1."},
    {"repeat", SETTING_COUNT, AT(repeat), .fallback = "1", .min = 1, .max = 10000,
     .help = "Plant steps for each decision. The model steps once a decision."},
    {"delay", SETTING_NUMBER, AT(delay), .fallback = "0", NOT_NEGATIVE,
     .help = "Seconds from a measurement until the action that answers it takes effect. The "
             "controller plans for it, and a plant of formulas has it."},
    {"seed", SETTING_COUNT, AT(seed), .fallback = "0", .max = 0x1p53, .adjustable = true,
     .help = "Decides every random draw. `--seed` sets it."},
    {"parameters", SETTING_NAMED, AT(parameters), .item_size = sizeof(Parameter), .max = MAX_PARAMETERS,
     .adjustable = true},
    {"parameters.NAME", SETTING_SECTION, .required = true, .shorthand = "value", .terse = true,
     .help = "A number for formulas, which can be changed while the controller runs; or a map."},
    {"parameters.NAME.value", SETTING_NUMBER, offsetof(Parameter, value), .required = true,
     .help = "That number."},
    {"parameters.NAME.min", SETTING_NUMBER, offsetof(Parameter, min),
     .help = "It may only be set from here..."},
    {"parameters.NAME.max", SETTING_NUMBER, offsetof(Parameter, max),
     .help = "...to here. With a range it can also be set in exported code."},
    {"reward", SETTING_FORMULA, AT(reward), .adjustable = true,
     .help = "What to maximise, once a decision. `x` is a state before the step, and `next_x` "
             "after it. Without one, it is learnt from the data's rewards."},
    {"terminate", SETTING_FORMULA, AT(terminate), .adjustable = true,
     .help = "An episode ends when this is true of the state reached. Without it, any "
             "terminations in the data are learnt."},
    {"hazards", SETTING_NAMED, AT(hazards), .item_size = sizeof(Hazard), .max = MAX_HAZARDS,
     .adjustable = true},
    {"hazards.NAME", SETTING_SECTION, .shorthand = "when"},
    {"hazards.NAME.when", SETTING_FORMULA, offsetof(Hazard, when), .required = true,
     .help = "True of a state inside the hazard. `learn` is wherever the data has a cost."},
    {"hazards.NAME.budget", SETTING_NUMBER, offsetof(Hazard, budget), NOT_NEGATIVE,
     .help = "Expected decisions inside it over the horizon. Without one the hazard is only "
             "counted."},
    {"fallback", FALLBACK(FALLBACK_BAD_STATE),
     .help = "The action for a bad state, or when there is no plan at all: one value for all "
             "actions, or a map by action. By default, the value in bounds nearest 0."},
    {"fallback.NAME", ACTION_FORMULA,
     .help = "`hold`, a number, or a formula of the states, the last actions and the parameters."},
    {"fallback_outside_data", FALLBACK(FALLBACK_OUTSIDE_DATA),
     .help = "The same for a state outside the data, in place of steering back. An action that is "
             "left out takes its `fallback`."},
    {"fallback_outside_data.NAME", ACTION_FORMULA},
    {"fallback_infeasible", FALLBACK(FALLBACK_INFEASIBLE),
     .help = "The same when no plan keeps the budgets, in place of the least bad one."},
    {"fallback_infeasible.NAME", ACTION_FORMULA},

    {"start", SETTING_NAMED, AT(start), .item_size = sizeof(Start), .max = MAX_STATES,
     .adjustable = true,
     .help = "Where episodes on the plant start. A state that is left out starts as the data "
             "does, or at 0 when collecting."},
    {"start.NAME", SETTING_SECTION, .shorthand = "mean"},
    {"start.NAME.min", SETTING_NUMBER, offsetof(Start, min), .help = "Uniform from here..."},
    {"start.NAME.max", SETTING_NUMBER, offsetof(Start, max), .help = "...to here."},
    {"start.NAME.mean", SETTING_NUMBER, offsetof(Start, mean), .help = "Or normal about this..."},
    {"start.NAME.sd", SETTING_NUMBER, offsetof(Start, sd), NOT_NEGATIVE,
     .help = "...with this SD, or 0."},

    {"plant", SETTING_SECTION, .adjustable = true,
     .help = "An optional simulator, to collect data from and to try the controller on."},
    {"plant.parameters", SETTING_NAMED, AT(plant.parameters), .item_size = sizeof(NamedNumber),
     .max = 256},
    {"plant.parameters.NAME", SETTING_NUMBER, offsetof(NamedNumber, value), .required = true,
     .help = "A number for the plant's formulas alone."},
    {"plant.let", SETTING_NAMED, AT(plant.let), .item_size = sizeof(Definition), .max = 1000},
    {"plant.let.NAME", SETTING_FORMULA, offsetof(Definition, expression), .required = true,
     .help = "A value that the formulas after it can use."},
    {"plant.next", SETTING_NAMED, AT(plant.next), .item_size = sizeof(Definition),
     .max = MAX_STATES},
    {"plant.next.NAME", SETTING_FORMULA, offsetof(Definition, expression), .required = true,
     .help = "This state after one plant step."},
    {"plant.rate", SETTING_NAMED, AT(plant.rate), .item_size = sizeof(Definition),
     .max = MAX_STATES},
    {"plant.rate.NAME", SETTING_FORMULA, offsetof(Definition, expression), .required = true,
     .help = "Or its derivative by time, which is integrated with adaptive steps."},
    {"plant.steps", SETTING_COUNT, AT(plant.steps), .fallback = "200", .min = 1, .max = 1e7,
     .help = "Plant steps in an episode."},
    {"plant.sensor_sd", SETTING_NAMED, AT(plant.sensor_sd), BY_STATE,
     .help = "The SD of noise on the states that are logged and given to the controller: one "
             "number for all, or a map by state."},
    {"plant.sensor_sd.NAME", STATE_SD},

    {"data", SETTING_SECTION, .adjustable = true,
     .help = "Logs, or transitions collected from the plant."},
    {"data.files", SETTING_PATHS, AT(data.files), .max = 10000,
     .help = "CSV logs, relative to the task file; with `--set`, to the working directory."},
    {"data.time", SETTING_TEXT, AT(data.time),
     .help = "The time column. By default, one called `time`, `t` or `timestamp`."},
    {"data.time_unit", SETTING_CHOICE, AT(data.time_unit), .fallback = "auto",
     .choices = "auto s ms us ns min h d",
     .help = "The time column's unit. `auto` is the one that the log states, or else seconds."},
    {"data.period", SETTING_NUMBER, AT(data.period), POSITIVE,
     .help = "Seconds a row, if there is no time column. With neither, a row is one decision."},
    {"data.delay", SETTING_NUMBER, AT(data.delay), .fallback = "auto", NOT_NEGATIVE, .fitted = true,
     .help = "Seconds from a logged action until its effect. `auto` is `delay`; use 0 if the logs "
             "hold actions as they took effect."},
    {"data.episode", SETTING_TEXT, AT(data.episode),
     .help = "A column that changes when a new episode starts. By default, one called `episode`."},
    {"data.decimal", SETTING_CHOICE, AT(data.decimal), .fallback = "auto",
     .choices = "auto point comma",
     .help = "The decimal mark; the other one may then group thousands. `auto` stops if a log "
             "leaves it in doubt."},
    {"data.columns", SETTING_NAMED, AT(data.columns), .item_size = sizeof(NamedText), .max = 1000},
    {"data.columns.NAME", SETTING_TEXT, offsetof(NamedText, value), .required = true,
     .help = "The column that holds this name: its heading, or its number from 1."},
    {"data.keep", SETTING_FORMULA, AT(data.keep),
     .help = "Only transitions for which this is true are used. It may read any column."},
    {"data.collect", SETTING_COUNT, AT(data.collect), .min = 1, .max = 1e7,
     .help = "Transitions to keep from the plant under uniformly random actions. A plant with no "
             "other source of data gives 10,000."},
    {"data.hold", SETTING_COUNT, AT(data.hold), .fallback = "1", .min = 1, .max = 1e6,
     .help = "While collecting, each action lasts from 1 to this many decisions. Raise it for a "
             "slow plant."},
    {"data.history", SETTING_COUNT, AT(data.history), .fallback = "0", .max = 100, .fitted = true,
     .help = "Past decisions that the model sees, for lag, delay and speeds that are not measured."},

    {"learn", SETTING_SECTION, .shorthand = "episodes",
     .help = "Online learning: fit, build the controller and try it on the plant, in turn."},
    {"learn.episodes", SETTING_COUNT, AT(learn.episodes), .min = 1, .max = 100000,
     .help = "Episodes of experience. With no other data, the first is under random actions."},

    {"model", SETTING_SECTION, .adjustable = false},
    {"model.kind", SETTING_CHOICE, AT(model.kind), .fallback = "ensemble", .choices = "ensemble gp",
    
     .help = "The kind of dynamics model."},
    {ENSEMBLE(members, SETTING_COUNT), .fallback = "4", .min = 1, .max = 64,
     .help = "Networks, each fitted to its own bootstrap sample."},
    {ENSEMBLE(hidden, SETTING_COUNTS), .fallback = "auto", .min = 1, .max = 2048,
     .help = "The widths of up to 8 hidden layers. `auto` is two, of 32 units or more for many "
             "states."},
    {ENSEMBLE(activation, SETTING_CHOICE), .fallback = "silu", .choices = "silu relu",
     .help = "The hidden units' activation."},
    {ENSEMBLE(loss, SETTING_CHOICE), .fallback = "multi_step",
     .choices = "multi_step balanced one_step",
     .help = "`one_step` is the Gaussian likelihood of PETS. `balanced` has heavier "
             "tails, and is weighted by the predicted SD so that hard regions count. `multi_step` "
             "follows that with training on ten steps, and selects on those."},
    {ENSEMBLE(linear, SETTING_CHOICE), .fallback = "auto", .choices = "auto false true",
     .help = "Whether each member starts as a linear fit, and its layers learn what that leaves. "
             "`auto` is `true` unless `loss` is `one_step`."},
    {ENSEMBLE(epochs, SETTING_COUNT), .min = 1, .max = 1e6,
     .help = "Train for exactly this many passes, at a constant rate, with no early stopping."},
    {ENSEMBLE(steps, SETTING_COUNT), .fallback = "auto", .min = 1, .max = 1e9,
     .help = "Without `epochs`: the most Adam steps, over which the rate falls a hundredfold."},
    {ENSEMBLE(batch, SETTING_COUNT), .fallback = "64", .min = 1, .max = 4096,
     .help = "Transitions in an Adam step."},
    {ENSEMBLE(learning_rate, SETTING_NUMBER), .fallback = "auto", POSITIVE,
     .help = "Adam's rate. `auto` is 0.01 for 32 units, and less for wider layers."},
    {ENSEMBLE(weight_decay, SETTING_NUMBER), .fallback = "auto", NOT_NEGATIVE,
     .help = "Added to each gradient, times the weight. `auto` is 1 over the transitions."},
    {ENSEMBLE(holdout, SETTING_NUMBER), .fallback = "auto", .max = 0.5, .above_min = true,
     .help = "The share of the data, in whole stretches, that each member is not trained on. "
             "`auto` is 0.1, or 0.05 with `epochs`, when it only scores the model."},
    {GP(approximation, SETTING_CHOICE), .fallback = "fitc", .choices = "fitc variational exact",
     .help = "How the GP stands for more transitions than it has inducing points."},
    {GP(inducing, SETTING_COUNT), .fallback = "auto", .min = 1, .max = 2000,
     .help = "Inducing points; with no more transitions, the GP is exact. `auto` is 100, or fewer "
             "if they explain the data."},
    {GP(learn_inducing, SETTING_CHOICE), .fallback = "true", .choices = "false true",
     .help = "Move the inducing points by gradient, after choosing them from the data."},
    {GP(min_noise_sd, SETTING_NAMED), BY_STATE,
     .help = "A floor under the SD of each state's noise, in its own units: one number for all, "
             "or a map by state."},
    {"model.min_noise_sd.NAME", STATE_SD},
    {GP(optimizer, SETTING_CHOICE), .fallback = "auto", .choices = "auto lbfgs adam",
     .help = "What fits the hyperparameters. `auto` is a policy's own optimizer, or `lbfgs`."},
    {GP(epochs, SETTING_COUNT), .fallback = "100", .min = 1, .max = 1e6,
     .help = "The most evaluations of the likelihood in one descent."},
    {GP(learning_rate, SETTING_NUMBER), .fallback = "0.01", POSITIVE, .help = "Adam's rate."},

    {"controller", SETTING_SECTION, .adjustable = true},
    {"controller.kind", SETTING_CHOICE, AT(controller.kind), .fallback = "planner",
     .choices = "planner policy", .help = "The kind of controller."},
    {"controller.horizon", SETTING_COUNT, AT(controller.horizon), .fallback = "auto", .min = 1,
     .max = 2000, .help = "Decisions to look ahead. `auto` follows the model's step response; for a "
                          "policy with a plant, it is an episode, up to 200."},
    {"controller.guard", SETTING_CHOICE, AT(controller.guard), .fallback = "auto",
     .choices = "auto false true",
     .help = "Keep within the states and actions that the data covers. `auto` is `true` "
             "without `learn`. "
             "`outside_data` is reported either way."},
    {"controller.deadline", SETTING_NUMBER, AT(controller.deadline), POSITIVE,
     .help = "The seconds that a decision may take. A planner cuts `population` and `iterations` "
             "to fit, and runs on one thread."},
    {PLANNER(search, SETTING_CHOICE), .fallback = "icem", .choices = "icem cem mppi",
     .help = "How plans are searched. `cem` is the method of PETS."},
    {PLANNER(population, SETTING_COUNT), .fallback = "64", .min = 2, .max = 100000,
     .help = "Plans tried in an iteration."},
    {PLANNER(iterations, SETTING_COUNT), .fallback = "6", .min = 1, .max = 1000,
     .help = "Iterations for each decision."},
    {PLANNER(elite_ratio, SETTING_NUMBER), .fallback = "0.1", .max = 1, .above_min = true,
     .help = "The share of plans that `cem` and `icem` refit their distribution to."},
    {PLANNER(alpha, SETTING_NUMBER), .fallback = "0.1", .max = 0.99,
     .help = "The share of the old distribution that each iteration keeps."},
    {PLANNER(temperature, SETTING_NUMBER), .fallback = "0.3", POSITIVE,
     .help = "For `mppi`: the scale of the weights, relative to the gap from the best plan to the "
             "last elite."},
    {PLANNER(particles, SETTING_COUNT), .fallback = "auto", .min = 1, .max = 1000,
     .help = "Rollouts of each plan. `auto` is one for each member, or more where noise is drawn."},
    {PLANNER(propagation, SETTING_CHOICE), .fallback = "ts_inf", .choices = "ts_inf ts1",
     .help = "Whether a particle keeps its member, or draws one at each step."},
    {PLANNER(sample_noise, SETTING_CHOICE), .fallback = "auto", .choices = "auto false true",
     .help = "Whether particles draw the predicted noise. `auto` does if there are more of them "
             "than members, or if another setting needs it."},
    {PLANNER(precision, SETTING_CHOICE), .fallback = "auto", .choices = "auto full",
     .help = "`auto` multiplies an ensemble's wide layers in 16 bits, if that changes predictions "
             "by under a tenth of the model's own error."},
    {PLANNER(uncertainty, SETTING_CHOICE), .fallback = "auto", .choices = "auto epistemic total",
     .help = "The spread to penalise: over the members' averages, or over all particles. `auto` "
             "is `epistemic`, or `total` with `ts1`."},
    {PLANNER(aleatoric_weight, SETTING_NUMBER), .fallback = "0", NOT_NEGATIVE,
     .help = "Adds this much of the spread within members to the `epistemic` one; 1 gives `total`."},
    {PLANNER(normaliser, SETTING_CHOICE), .fallback = "frozen", .choices = "frozen running",
     .help = "What the spread is divided by: its usual size when the controller was built, or a "
             "moving average over this episode's rollouts."},
    {PLANNER(beta, SETTING_NUMBER), .fallback = "auto", NOT_NEGATIVE,
     .help = "The penalty's weight, in units of return; 0 is plain PETS. `auto` does not depend "
             "on the reward's units."},
    {PLANNER(cvar, SETTING_NUMBER), .fallback = "1", .max = 1, .above_min = true,
     .help = "A plan's return is the mean over this worst share of its particles."},
    {PLANNER(termination_penalty, SETTING_NUMBER), .fallback = "auto", NOT_NEGATIVE,
     .help = "The cost of each decision lost to `terminate`. `auto` is 0 unless rewards are "
             "negative, when it makes ending worse than going on. Use 0 if ending is the goal."},
    {POLICY(form, SETTING_CHOICE), .fallback = "rbf", .choices = "rbf linear",
     .help = "The policy, before it is squashed into the actions' bounds."},
    {POLICY(basis, SETTING_COUNT), .fallback = "30", .min = 1, .max = 1000,
     .help = "An `rbf` policy's basis functions."},
    {POLICY(goal, SETTING_NAMED), .item_size = sizeof(Goal), .max = MAX_STATES,
     .help = "Where to be. The search then lowers a saturating cost, in place of raising the "
             "reward."},
    {"controller.goal.NAME", SETTING_SECTION, .shorthand = "at", .required = true},
    {"controller.goal.NAME.of", SETTING_FORMULA, offsetof(Goal, of),
     .help = "What is aimed, if NAME is not a state: a weighted sum of states, and of sines and "
             "cosines of angles."},
    {"controller.goal.NAME.at", SETTING_FORMULA, offsetof(Goal, at), .required = true,
     .help = "Its target, which may use parameters."},
    {"controller.goal.NAME.width", SETTING_NUMBER, offsetof(Goal, width), .fallback = "auto",
     POSITIVE,
     .help = "The distance at which the cost is 0.39 of its most. `auto` is half the data's RMS "
             "distance from the target."},
    {POLICY(propagate_noise, SETTING_CHOICE), .fallback = "true", .choices = "false true",
     .help = "Add the model's noise to the state at each predicted step. `model.min_noise_sd` "
             "helps only if this is on."},
    {POLICY(starts, SETTING_COUNT), .fallback = "8", .min = 1, .max = 256,
     .help = "The most Gaussians that a wide start is split into."},
    {POLICY(particles, SETTING_COUNT), .fallback = "64", .min = 1, .max = 4096,
     .help = "Rollouts through an ensemble, rounded up to a multiple of 16 for each member."},
    {POLICY(optimizer, SETTING_CHOICE), .fallback = "lbfgs", .choices = "lbfgs adam",
     .help = "What improves the policy."},
    {POLICY(epochs, SETTING_COUNT), .fallback = "auto", .min = 1, .max = 1e6,
     .help = "Evaluations of the gradient in one descent. `auto` is 150, or 100 for Adam."},
    {POLICY(learning_rate, SETTING_NUMBER), .fallback = "0.01", POSITIVE,
     .help = "Adam's rate, and with `lambda`, that of the multipliers."},
    {POLICY(restarts, SETTING_COUNT), .fallback = "2", .max = 256,
     .help = "Fresh policies that each round tries beside the current one."},
    {POLICY(rounds, SETTING_COUNT), .fallback = "auto", .min = 1, .max = 10000,
     .help = "Rounds of search after each fit. `auto` is more for the last fit than for one "
             "between episodes."},
    {POLICY(lambda, SETTING_NUMBER), .fallback = "auto", NOT_NEGATIVE,
     .help = "Where each budget's multiplier starts, with no cap. `auto` starts at 0, and is "
             "capped so that giving up never pays."},
    {POLICY(termination_penalty, SETTING_NUMBER), .fallback = "auto", NOT_NEGATIVE,
     .help = "The cost of each decision lost to `terminate`. `auto` is 1 with a goal, and "
             "otherwise 0 or the worst in the data. Use 0 if ending is the goal."},

    {"evaluate", SETTING_SECTION, .adjustable = true},
    {"evaluate.episodes", SETTING_COUNT, AT(evaluate.episodes), .fallback = "5", .max = 100000,
     .help = "Episodes on the plant; 0 for none."},
    {"evaluate.perturb", SETTING_SECTION, .shorthand = "both",
     .help = "Makes the plant differ from the one that was learnt. A lone number is `both`."},
    {"evaluate.perturb.both", SETTING_NUMBER, AT(evaluate.perturb.both), NOT_NEGATIVE,
     .help = "The value of either key below that is not given."},
    {"evaluate.perturb.parameters", SETTING_NUMBER, AT(evaluate.perturb.parameters), NOT_NEGATIVE,
     .help = "The relative SD of each of `plant.parameters`, drawn anew for each episode."},
    {"evaluate.perturb.sensors", SETTING_NAMED, AT(evaluate.perturb.sensors), BY_STATE,
     .help = "The SD of more noise on what the controller sees, in the states' own units: one "
             "number for all, or a map by state."},
    {"evaluate.perturb.sensors.NAME", STATE_SD},

    {"export", SETTING_SECTION, .adjustable = true,
     .help = "How `prudent export` copies a planner into a network."},
    {"export.hidden", SETTING_COUNTS, AT(export.hidden), .fallback = "auto", .min = 1, .max = 512,
     .help = "The widths of up to 8 hidden layers. `auto` is two of 48."},
    {"export.decisions", SETTING_COUNT, AT(export.decisions), .fallback = "24000", .min = 100,
     .max = 1e7, .help = "The planner's decisions in the model that the network learns from."},
    {"export.clearance", SETTING_NUMBER, AT(export.clearance), .fallback = "0.004", .max = 1,
     .help = "A network is less exact than a search, so it learns to keep this share of each "
             "state's range further from hazards with budgets."},
    {"export.episodes", SETTING_COUNT, AT(export.episodes), .fallback = "40", .min = 4,
     .max = 10000, .help = "Episodes over which the two are compared."},
    {"export.tolerance", SETTING_NUMBER, AT(export.tolerance), .fallback = "0.1", NOT_NEGATIVE,
     .help = "The share of the return that the copy may lose."},
};
// clang-format on

const size_t SETTING_ROWS = COUNT_OF(SETTINGS);
