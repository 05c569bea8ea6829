#include "control/policy/policy.h"
#include "export/code.h"
#include "model/scaling.h"

static void add_network(Code *code) {
    const Student *student = code->student;
    const Network *network = &student->network;
    Blanks *blanks = &code->blanks;
    Buffer *weights = blank(blanks, "weights");
    size_t widest = student->inputs;
    code_numbers(blank(blanks, "centres"), blanks->single, student->centre, student->inputs);
    code_numbers(blank(blanks, "scales"), blanks->single, student->scale, student->inputs);
    code_line(blank(blanks, "input_limit"), "%s",
              code_literal(blanks->single, STUDENT_INPUT_LIMIT).text);
    blank_count(blanks, "widths", student->inputs);
    for (size_t l = 0; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        size_t outputs = l + 1 < network->depth ? layer->outputs : student->task->action.count;
        buffer_format(blank(blanks, "widths"), ", %zu", outputs);
        widest = MAX(widest, outputs);
        for (size_t k = 0; k <= layer->inputs; k++)
            for (size_t j = 0; j < outputs; j++) {
                size_t at = k ? layer_weight(layer, k - 1, j) : layer_bias(layer, j);
                code_item(weights, code_literal(true, student->weights[at]).text);
            }
    }
    blank_count(blanks, "inputs", student->inputs);
    blank_count(blanks, "sent", student->sent);
    blank_count(blanks, "depth", network->depth);
    blank_count(blanks, "widest", widest);
}

static void add_bumps(Blanks *blanks, const Expansion *basis, const double *centres, double *row) {
    for (size_t i = 0; i < basis->count; i++) {
        for (size_t d = 0; d < basis->inputs; d++)
            row[d] = AT(basis->centres, d, i) - centres[d];
        for (size_t a = 0; a < basis->outputs; a++)
            row[basis->inputs + a] = AT(basis->weights, a, i);
        code_row(blank(blanks, "bumps"), blanks->single, row, basis->inputs + basis->outputs);
    }
    for (size_t a = 0; a < basis->outputs; a++) {
        for (size_t d = 0; d < basis->inputs; d++)
            row[d] = sqrt(AT(basis->precision, a, d));
        code_row(blank(blanks, "sharpness"), blanks->single, row, basis->inputs);
    }
    blank_count(blanks, "basis", basis->count);
}

static void add_gains(Blanks *blanks, const Affine *linear, const double *centres, double *row) {
    size_t inputs = linear->gain.columns;
    for (size_t a = 0; a < linear->gain.rows; a++) {
        for (size_t d = 0; d < inputs; d++)
            row[d] = AT(linear->gain, a, d);
        row[inputs] = linear->bias[a] + vector_dot(row, centres, inputs);
        code_row(blank(blanks, "gains"), blanks->single, row, inputs + 1);
    }
}

// The law is restated about the middle of the data, so that an offset does not swamp its digits.
static prudent_status add_policy(Code *code, Arena *arena, prudent_error *error) {
    const Fitted *fitted = code->controller->fitted;
    const Task *task = &fitted->task;
    Blanks *blanks = &code->blanks;
    size_t inputs = feature_count(task);
    Law law = policy_law(task, arena);
    double *centres = ALLOCATE(arena, double, inputs);
    double *row = ALLOCATE(arena, double, inputs + task->action.count);
    TRY(arena_status(arena, error));
    TRY(law_read(&fitted->arrays, &law, error));
    for (size_t s = 0, d = 0; s < task->state.count; d += 1 + task->is_angle[s++])
        if (!task->is_angle[s])
            centres[d] = code_round(blanks->single, fitted->coverage.axes[s].centre);
    code_numbers(blank(blanks, "centres"), blanks->single, centres, inputs);
    blank_count(blanks, "inputs", inputs);
    if (law_is_linear(&law))
        add_gains(blanks, &law.linear, centres, row);
    else
        add_bumps(blanks, &law.basis, centres, row);
    return PRUDENT_OK;
}

prudent_status code_law(Code *code, Arena *arena, prudent_error *error) {
    const Fitted *fitted = code->controller->fitted;
    prudent_outcome outcome = PRUDENT_OUTCOME_OK;
    if (fitted->task.controller.kind == CONTROLLER_POLICY)
        TRY(policy_outcome(fitted, &outcome, error));
    blank_count(&code->blanks, "infeasible", outcome == PRUDENT_OUTCOME_INFEASIBLE);
    if (!code->student)
        return add_policy(code, arena, error);
    add_network(code);
    return PRUDENT_OK;
}
