// A formula becomes a constant for each of its operations, so none of the user's text is copied.
#include "core/text.h"
#include "export/code.h"

// A, B and C stand for the operands, and F for the suffix of a function of floats.
static const char *const SPELLINGS[] = {
    [OP_NEGATE] = "-A",
    [OP_NOT] = "A == 0 ? 1 : 0",
    [OP_SIN] = "sinF(A)",
    [OP_COS] = "cosF(A)",
    [OP_TAN] = "tanF(A)",
    [OP_TANH] = "tanhF(A)",
    [OP_EXP] = "expF(A)",
    [OP_LOG] = "logF(A)",
    [OP_SQRT] = "sqrtF(A)",
    [OP_ABS] = "fabsF(A)",
    [OP_SIGN] = "A > 0 ? 1 : A < 0 ? -1 : A",
    [OP_WRAP] = "wrap(A)",
    [OP_ADD] = "A + B",
    [OP_SUBTRACT] = "A - B",
    [OP_MULTIPLY] = "A * B",
    [OP_DIVIDE] = "A / B",
    [OP_POWER] = "powF(A, B)",
    [OP_ATAN2] = "atan2F(A, B)",
    [OP_MIN] = "isnan(A) || A < B ? A : B",
    [OP_MAX] = "isnan(A) || A > B ? A : B",
    [OP_LESS] = "A < B ? 1 : 0",
    [OP_LESS_EQUAL] = "A <= B ? 1 : 0",
    [OP_EQUAL] = "A == B ? 1 : 0",
    [OP_AND] = "A != 0 && B != 0 ? 1 : 0",
    [OP_OR] = "A != 0 || B != 0 ? 1 : 0",
    [OP_WHERE] = "A != 0 ? B : C",
};

static void add_leaf(const Code *code, const FormulaNode *node, Buffer *piece) {
    const prudent_controller *controller = code->controller;
    const Task *task = &controller->fitted->task;
    size_t slot = node->slot, place = 0;
    if (node->operation == OP_INPUT && slot < action_slot(task)) {
        buffer_format(piece, "state[%zu]", slot);
    } else if (node->operation == OP_INPUT) {
        buffer_format(piece, "memory->last_action[%zu]", slot - action_slot(task));
    } else if (node->operation == OP_PARAMETER && slot < task->parameters.count &&
               controller_varies(controller, slot)) {
        for (size_t i = 0; i < slot; i++)
            place += controller_varies(controller, i);
        buffer_format(piece, "memory->parameters[%zu]", place);
    } else {
        double value = node->operation == OP_CONSTANT ? node->value : controller->parameters[slot];
        buffer_format(piece, "%s", code_literal(code->blanks.single, value).text);
    }
}

static void add_operation(const Code *code, const FormulaNode *node, Buffer *piece) {
    for (const char *c = SPELLINGS[node->operation]; *c; c++)
        if (*c >= 'A' && *c <= 'C')
            buffer_format(piece, "t%zu", node->operand[*c - 'A']);
        else if (*c != 'F' || code->blanks.single)
            buffer_format(piece, "%c", text_lower(*c));
}

// The body of a block that has been opened, which sets `array[index]`.
static void add_formula(const Code *code, const Formula *formula, const char *array, size_t index,
                        Buffer *piece) {
    for (size_t n = 0; n < formula->count; n++) {
        if (n + 1 < formula->count)
            code_line(piece, "        const real t%zu = ", n);
        else
            code_line(piece, "        %s[%zu] = ", array, index);
        (operand_count(formula->nodes[n].operation) ? add_operation
                                                    : add_leaf)(code, &formula->nodes[n], piece);
        buffer_format(piece, ";");
    }
    code_line(piece, "    }");
}

static void add_derived(Code *code) {
    const Task *task = &code->controller->fitted->task;
    Buffer *piece = blank(&code->blanks, "derived");
    size_t changes = task->data.history;
    for (size_t i = 0, s = observed_count(task); i < task->derived.count; i++, s++) {
        const Derived *derived = &task->derived.items[i];
        if (derived->rate.text) {
            code_line(piece, "    state[%zu] = change_in(memory, state, %zu) / %s_PERIOD;", s,
                      derived->source, code->macro_prefix);
            changes++;
        } else {
            code_line(piece, "    {");
            add_formula(code, &derived->formula.formula, "state", s, piece);
        }
    }
    blank_count(&code->blanks, "uses_changes", changes);
}

static void add_fallback(Code *code, FallbackCase reason, size_t action) {
    static const char *const STATUSES[FALLBACK_CASES] = {"BAD_STATE", "OUTSIDE_DATA", "INFEASIBLE"};
    const Task *task = &code->controller->fitted->task;
    const Formula *formula = task_fallback(task, reason, action);
    Buffer *piece = blank(&code->blanks, "fallbacks");
    if (!formula || !task->fallbacks[reason].count)
        return;
    code_line(piece, "    if (reason == %s_STATUS_%s", code->macro_prefix, STATUSES[reason]);
    for (size_t s = 0; reason == FALLBACK_BAD_STATE && s < task->state.count; s++)
        if (formula_reads(formula, OP_INPUT, s))
            code_line(piece, "        && isfinite(state[%zu])", s);
    buffer_format(piece, ") {");
    add_formula(code, formula, "action", action, piece);
}

void code_formulas(Code *code) {
    const Task *task = &code->controller->fitted->task;
    add_derived(code);
    for (FallbackCase reason = 0; reason < FALLBACK_CASES; reason++)
        for (size_t a = 0; a < task->action.count; a++)
            add_fallback(code, reason, a);
    blank_count(&code->blanks, "fallback_outside_data",
                task->fallbacks[FALLBACK_OUTSIDE_DATA].count);
    blank_count(&code->blanks, "fallback_infeasible", task->fallbacks[FALLBACK_INFEASIBLE].count);
}
