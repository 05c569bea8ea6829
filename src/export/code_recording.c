// Stretches of the logged states, with some spoilt so that every part of the code is reached.
#include "export/code.h"

enum { EPISODES = 4, STEPS = 16 };

// Of an action's range. Floats lose some digits in each layer.
static const double SINGLE_TOLERANCE = 2e-3, DOUBLE_TOLERANCE = 1e-8;

typedef struct {
    Code *code;
    prudent_controller *reference;
    Random random;
    double action[MAX_ACTIONS];
} Recorder;

static double draw(Recorder *self, double low, double high) {
    return code_round(self->code->blanks.single,
                      low + (high - low) * random_uniform(&self->random));
}

// Even an ordinary state is moved a little: one that a formula compares with the same round number
// would come out differently in floats.
static void spoil_state(Recorder *self, size_t step, const double *logged, double *state) {
    const Fitted *fitted = self->reference->fitted;
    size_t count = observed_count(&fitted->task);
    for (size_t s = 0; s < count; s++) {
        const Axis *axis = &fitted->coverage.axes[s];
        double centre = step < STEPS - 4 ? logged[s] : axis->centre;
        double reach = axis->span * (step < STEPS - 4 ? 0.001 : step < STEPS - 1 ? 0.5 : 2);
        state[s] = draw(self, centre - reach, centre + reach);
    }
    if (step == STEPS / 2)
        state[random_below(&self->random, count)] = NAN;
}

static void record_parameters(Recorder *self, Buffer *piece) {
    const Parameters *parameters = &self->reference->fitted->task.parameters;
    double values[MAX_PARAMETERS];
    size_t count = 0;
    for (size_t i = 0; i < parameters->count; i++)
        if (controller_varies(self->code->controller, i))
            self->reference->parameters[i] = values[count++] =
                draw(self, parameters->items[i].min, parameters->items[i].max);
    if (count)
        code_row(piece, self->code->blanks.single, values, count);
}

// Two steps in three report an applied action, so that rounding cannot build up.
static void record_step(Recorder *self, size_t step, const double *logged) {
    static const char *const STATUSES[] = {[PRUDENT_OUTCOME_OK] = "OK",
                                           [PRUDENT_OUTCOME_INFEASIBLE] = "INFEASIBLE",
                                           [PRUDENT_OUTCOME_OUTSIDE_DATA] = "OUTSIDE_DATA",
                                           [PRUDENT_OUTCOME_BAD_STATE] = "BAD_STATE"};
    const Task *task = &self->reference->fitted->task;
    bool single = self->code->blanks.single;
    Buffer *piece = blank(&self->code->blanks, "steps");
    double state[MAX_STATES], applied[MAX_ACTIONS];
    for (size_t a = 0; a < task->action.count; a++)
        applied[a] = step % 3 == 0   ? NAN
                     : step % 3 == 1 ? code_round(single, self->action[a])
                                     : code_round(single, logged[action_slot(task) + a]);
    spoil_state(self, step, logged, state);
    code_line(piece, "   {%d,", step == 0);
    record_parameters(self, piece);
    prudent_controller_applied(self->reference, applied);
    prudent_decision decision = prudent_controller_act(self->reference, state, self->action);
    code_row(piece, single, applied, task->action.count);
    code_row(piece, single, state, observed_count(task));
    code_row(piece, single, self->action, task->action.count);
    code_line(piece, "    %s_STATUS_%s},", self->code->macro_prefix, STATUSES[decision.outcome]);
}

prudent_status code_recording(Code *code, prudent_error *error) {
    const Task *task = &code->controller->fitted->task;
    Blanks *blanks = &code->blanks;
    for (size_t a = 0; a < task->action.count; a++) {
        const Action *action = &task->action.items[a];
        double share = blanks->single ? SINGLE_TOLERANCE : DOUBLE_TOLERANCE;
        code_numbers(blank(blanks, "tolerances"), blanks->single,
                     &(double){share * (action->max - action->min)}, 1);
    }

    Matrix logged;
    TRY(fitted_logged(code->controller->fitted, &logged, error));
    Recorder recorder = {code, .random = random_stream(task->seed, RANDOM_EXPORT, SIZE_MAX)};
    prudent_status status =
        student_controller(code->student, code->controller, &recorder.reference, error);
    for (size_t episode = 0; !status && episode < EPISODES; episode++) {
        prudent_controller_reset(recorder.reference);
        for (size_t step = 0; step < STEPS; step++)
            record_step(
                &recorder, step,
                matrix_row(logged, (episode * logged.rows / EPISODES + step) % logged.rows));
    }
    prudent_controller_free(recorder.reference);
    return status;
}
