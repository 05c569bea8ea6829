#include "formula/gradient.h"

#include "core/numeric.h"

#include <string.h>

// The softening's share of a margin's SD, and the share that is left to the sample.
static const double SOFTNESS = 0.28, FIRMNESS = 0.96;

// (1 + tanh(PROBIT z)) / 2 is within 0.012 of the normal distribution function.
static const double PROBIT = 0.875;

#define EACH(statement)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        statement;                                                                                 \
    }                                                                                              \
    break

bool formula_truth(const Formula *formula, Arena *arena, Formula *truth) {
    FormulaNode *nodes = ALLOCATE(arena, FormulaNode, formula->count + 2);
    if (!nodes)
        return false;
    memcpy(nodes, formula->nodes, formula->count * sizeof *nodes);
    for (size_t n = formula->count; n < formula->count + 2; n++)
        nodes[n] = (FormulaNode){OP_NOT, .operand = {n - 1}};
    *truth = (Formula){nodes, formula->count + 2};
    return true;
}

// The middle 60% of the points decide, so that a long tail or a jump in a margin does not blur it.
static void set_rank_weights(Matrix weights) {
    double total = 0, normal_spread = 0;
    for (size_t rank = 0; rank < weights.columns; rank++) {
        double u = ((double)rank + 0.5) / (double)weights.columns - 0.5;
        double normal_quantile = sqrt(2 * M_PI) * u * (1 + u * u * (1.05 + 2.6 * u * u));
        AT(weights, 0, rank) = fmax(1 - square(u / 0.3), 0);
        AT(weights, 1, rank) = u * AT(weights, 0, rank);
        total += AT(weights, 0, rank);
        normal_spread += AT(weights, 1, rank) * normal_quantile;
    }
    vector_scale(matrix_row(weights, 0), 1 / total, weights.columns);
    vector_scale(matrix_row(weights, 1), 1 / normal_spread, weights.columns);
}

// Calls are differentiated at the arguments that were last recorded.
typedef struct CallWork {
    const double *const *inputs;
    const double *parameters;
    double *scratch, *moved;
} CallWork;

FormulaTape formula_tape(Arena *arena, const Formula *formula, size_t points) {
    FormulaTape tape = {formula,
                        matrix_allocate(arena, formula->count, points),
                        matrix_allocate(arena, formula->count, points),
                        matrix_allocate(arena, 2, points),
                        ALLOCATE(arena, size_t, formula->count * points),
                        ALLOCATE(arena, double, 2 * points),
                        ALLOCATE(arena, CallWork, 1)};
    if (arena->exhausted)
        return tape;
    tape.calls->scratch = ALLOCATE(arena, double, formula_call_scratch(formula));
    tape.calls->moved = ALLOCATE(arena, double, points);
    set_rank_weights(tape.rank_weights);
    for (size_t i = 0; i < formula->count * points; i++)
        tape.orders[i] = i % points;
    return tape;
}

static bool is_step(Operation operation) {
    return operation == OP_LESS || operation == OP_LESS_EQUAL || operation == OP_SIGN;
}

static bool gives_truth(const FormulaTape *tape, size_t node) {
    Operation operation = tape->formula->nodes[node].operation;
    return operation == OP_NOT || (operation >= OP_LESS && operation <= OP_OR);
}

// Logic blends only truths; any other number is true unless it is 0.
static bool blends(const FormulaTape *tape, const FormulaNode *node) {
    bool binary = node->operation == OP_AND || node->operation == OP_OR;
    return (binary || node->operation == OP_NOT || node->operation == OP_WHERE) &&
           gives_truth(tape, node->operand[0]) && (!binary || gives_truth(tape, node->operand[1]));
}

static const double *operand(const FormulaTape *tape, const FormulaNode *node, int k) {
    return matrix_row(tape->values, node->operand[k]);
}

// By insertion, because the order changes little from one sample to the next. Ties go by index,
// so that the result does not depend on the order before.
static void sort_points(size_t *order, const double *values, size_t count) {
    for (size_t next = 1; next < count; next++) {
        size_t point = order[next], rank = next;
        for (; rank > 0; rank--) {
            size_t other = order[rank - 1];
            if (values[other] < values[point] || (values[other] == values[point] && other < point))
                break;
            order[rank] = other;
        }
        order[rank] = point;
    }
}

// Of what must be positive for a step to be taken. For a Gaussian they are its mean and SD.
typedef struct {
    double centre, spread;
} Margin;

// Leaves each point's margin in the scratch. The spread is 0 if the step cannot be softened.
static Margin find_margin(const FormulaTape *tape, size_t n) {
    const FormulaNode *node = &tape->formula->nodes[n];
    size_t count = tape->values.columns, *order = tape->orders + n * count;
    const double *a = operand(tape, node, 0), *b = operand(tape, node, 1);
    formula_apply(node->operation == OP_SIGN ? OP_INPUT : OP_SUBTRACT,
                  node->operation == OP_SIGN ? a : b, a, a, count, tape->scratch);
    if (!all_finite(tape->scratch, count))
        return (Margin){0};
    sort_points(order, tape->scratch, count);
    double median = tape->scratch[order[count / 2]];
    Margin margin = {median, 0};
    for (size_t rank = 0; rank < count; rank++) {
        double offset = tape->scratch[order[rank]] - median;
        margin.centre += AT(tape->rank_weights, 0, rank) * offset;
        margin.spread += AT(tape->rank_weights, 1, rank) * offset;
    }
    return isnormal(margin.spread) ? margin : (Margin){0};
}

static bool record_step(const FormulaTape *tape, size_t n, double *value) {
    size_t count = tape->values.columns;
    Margin margin = find_margin(tape, n);
    if (margin.spread == 0)
        return false;
    double gain = PROBIT / (SOFTNESS * margin.spread);
    for (size_t i = 0; i < count; i++)
        value[i] = gain * (margin.centre + FIRMNESS * (tape->scratch[i] - margin.centre));
    kernels()->unary(MATH_TANH, value, count, value);
    for (size_t i = 0; tape->formula->nodes[n].operation != OP_SIGN && i < count; i++)
        value[i] = (1 + value[i]) / 2;
    return true;
}

// A branch that is not finite is not blended, so that `where` can still guard against it.
static double blend(double truth, double yes, double no) {
    return isfinite(yes - no) ? no + truth * (yes - no) : truth > 0.5 ? yes : no;
}

VECTORISED static void record_blend(Operation operation, const double *a, const double *b,
                                    const double *c, size_t count, double *restrict value) {
    switch (operation) {
    case OP_NOT: EACH(value[i] = 1 - a[i]);
    case OP_AND: EACH(value[i] = a[i] * b[i]);
    case OP_OR: EACH(value[i] = a[i] + b[i] - a[i] * b[i]);
    default: EACH(value[i] = blend(a[i], b[i], c[i]));
    }
}

const double *formula_record(const FormulaTape *tape, const double *const *inputs,
                             const double *parameters) {
    size_t count = tape->values.columns;
    double *value = NULL;
    tape->calls->inputs = inputs;
    tape->calls->parameters = parameters;
    for (size_t n = 0; n < tape->formula->count; n++) {
        const FormulaNode *node = &tape->formula->nodes[n];
        const double *a = node->operation == OP_CONSTANT    ? &node->value
                          : node->operation == OP_PARAMETER ? &parameters[node->slot]
                          : node->operation == OP_INPUT     ? inputs[node->slot]
                                                            : operand(tape, node, 0);
        const double *b = operand(tape, node, 1), *c = operand(tape, node, 2);
        value = matrix_row(tape->values, n);
        if (node->operation == OP_CALL)
            node->call->evaluate(node->call, inputs, parameters, count, tape->calls->scratch,
                                 value);
        else if (blends(tape, node))
            record_blend(node->operation, a, b, c, count, value);
        else if (!is_step(node->operation) || !record_step(tape, n, value))
            formula_apply(node->operation, a, b, c, count, value);
    }
    return value;
}

// The derivatives of a node's value y by its first two operands, which start at 0.
VECTORISED static void partials(Operation operation, const double *a, const double *b,
                                const double *y, size_t count, double *restrict da,
                                double *restrict db) {
    switch (operation) {
    case OP_NEGATE:
    case OP_NOT: EACH(da[i] = -1);
    case OP_SIN: kernels()->unary(MATH_COS, a, count, da); break;
    case OP_COS: kernels()->unary(MATH_SIN, a, count, da); EACH(da[i] = -da[i]);
    case OP_TAN: EACH(da[i] = 1 + y[i] * y[i]);
    case OP_TANH: EACH(da[i] = 1 - y[i] * y[i]);
    case OP_EXP: EACH(da[i] = y[i]);
    case OP_LOG: EACH(da[i] = 1 / a[i]);
    case OP_SQRT: EACH(da[i] = 0.5 / y[i]);
    case OP_ABS: EACH(da[i] = a[i] > 0 ? 1 : a[i] < 0 ? -1 : 0);
    case OP_WRAP: EACH(da[i] = 1);
    case OP_ADD: EACH(da[i] = db[i] = 1);
    case OP_SUBTRACT: EACH(da[i] = 1; db[i] = -1);
    case OP_MULTIPLY:
    case OP_AND: EACH(da[i] = b[i]; db[i] = a[i]);
    case OP_OR: EACH(da[i] = 1 - b[i]; db[i] = 1 - a[i]);
    case OP_DIVIDE: EACH(da[i] = 1 / b[i]; db[i] = -y[i] / b[i]);
    case OP_POWER:
        kernels()->unary(MATH_LOG, a, count, db);
        EACH(da[i] = b[i] * y[i] / a[i]; db[i] *= y[i]);
    case OP_ATAN2:
        EACH(da[i] = b[i] / (a[i] * a[i] + b[i] * b[i]);
             db[i] = -a[i] / (a[i] * a[i] + b[i] * b[i]));
    case OP_MIN:
    case OP_MAX: EACH(da[i] = y[i] == a[i] ? 1 : 0; db[i] = 1 - da[i]);
    default: break;
    }
}

VECTORISED static void add_finite(double *restrict sum, const double *a, const double *b,
                                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        double product = a[i] * b[i];
        sum[i] += fabs(product) < INFINITY ? product : 0;
    }
}

static void pass_back(const FormulaTape *tape, size_t n, int k, const double *partial) {
    add_finite(matrix_row(tape->adjoints, tape->formula->nodes[n].operand[k]),
               matrix_row(tape->adjoints, n), partial, tape->values.columns);
}

// The step's argument z = gain (centre + FIRMNESS (margin - centre)) moves with other points'
// margins too, through the centre and through the spread in the gain.
static void step_backward(const FormulaTape *tape, size_t n) {
    const FormulaNode *node = &tape->formula->nodes[n];
    size_t count = tape->values.columns;
    Margin margin = find_margin(tape, n);
    if (margin.spread == 0)
        return;
    bool is_sign = node->operation == OP_SIGN;
    const double *value = matrix_row(tape->values, n);
    double *adjoint = matrix_row(tape->adjoints, n);
    double gain = PROBIT / (SOFTNESS * margin.spread), by_centre = 0, by_spread = 0;
    for (size_t i = 0; i < count; i++) {
        double by_drawn_in =
            gain * adjoint[i] * (is_sign ? 1 - square(value[i]) : 2 * value[i] * (1 - value[i]));
        by_centre += by_drawn_in * (1 - FIRMNESS);
        by_spread -= by_drawn_in * (margin.centre + FIRMNESS * (tape->scratch[i] - margin.centre));
        adjoint[i] = by_drawn_in * FIRMNESS;
    }
    for (size_t rank = 0; rank < count; rank++)
        adjoint[tape->orders[n * count + rank]] +=
            by_centre * AT(tape->rank_weights, 0, rank) +
            by_spread / margin.spread * AT(tape->rank_weights, 1, rank);
    vector_add(matrix_row(tape->adjoints, node->operand[0]), is_sign ? 1 : -1, adjoint, count);
    if (!is_sign)
        vector_add(matrix_row(tape->adjoints, node->operand[1]), 1, adjoint, count);
}

static void where_backward(const FormulaTape *tape, size_t n) {
    const FormulaNode *node = &tape->formula->nodes[n];
    size_t count = tape->values.columns;
    const double *a = operand(tape, node, 0), *b = operand(tape, node, 1);
    const double *c = operand(tape, node, 2);
    double *yes = tape->scratch, *no = yes + count;
    bool soft = blends(tape, node);
    for (size_t i = 0; i < count; i++) {
        yes[i] = !soft ? a[i] != 0 : isfinite(b[i] - c[i]) ? a[i] : a[i] > 0.5;
        no[i] = 1 - yes[i];
    }
    pass_back(tape, n, 1, yes);
    pass_back(tape, n, 2, no);
    if (soft) {
        formula_apply(OP_SUBTRACT, b, c, c, count, yes);
        pass_back(tape, n, 0, yes);
    }
}

static void node_backward(const FormulaTape *tape, size_t n) {
    const FormulaNode *node = &tape->formula->nodes[n];
    size_t count = tape->values.columns;
    if (is_step(node->operation)) {
        step_backward(tape, n);
    } else if (node->operation == OP_WHERE) {
        where_backward(tape, n);
    } else if (blends(tape, node) || !gives_truth(tape, n)) {
        memset(tape->scratch, 0, 2 * count * sizeof(double));
        partials(node->operation, operand(tape, node, 0), operand(tape, node, 1),
                 matrix_row(tape->values, n), count, tape->scratch, tape->scratch + count);
        for (int k = 0; k < operand_count(node->operation); k++)
            pass_back(tape, n, k, tape->scratch + (size_t)k * count);
    }
}

static void call_backward(const FormulaTape *tape, size_t n, double *const *slopes) {
    const FormulaCall *call = tape->formula->nodes[n].call;
    const CallWork *work = tape->calls;
    size_t count = tape->values.columns;
    const double *inputs[MAX_CALL_SLOTS];
    for (size_t slot = call->first_slot; slot < call->end_slot; slot++)
        inputs[slot] = work->inputs[slot];
    for (size_t slot = call->first_slot; slot < call->end_slot; slot++) {
        double nudge = call->nudges[slot], *below = tape->scratch, *above = below + count;
        inputs[slot] = work->moved;
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < count; i++)
                work->moved[i] = work->inputs[slot][i] + (side ? nudge : -nudge);
            call->evaluate(call, inputs, work->parameters, count, work->scratch,
                           side ? above : below);
        }
        inputs[slot] = work->inputs[slot];
        for (size_t i = 0; i < count; i++)
            above[i] = (above[i] - below[i]) / (2 * nudge);
        add_finite(slopes[slot], matrix_row(tape->adjoints, n), above, count);
    }
}

// Calls may read what other nodes read, so each adds to the slopes.
static void clear_slopes(const FormulaTape *tape, double *const *slopes) {
    for (size_t n = 0; n < tape->formula->count; n++) {
        const FormulaNode *node = &tape->formula->nodes[n];
        size_t first = node->call ? node->call->first_slot : node->slot;
        size_t end = node->call ? node->call->end_slot : first + (node->operation == OP_INPUT);
        for (size_t slot = first; slot < end; slot++)
            memset(slopes[slot], 0, tape->values.columns * sizeof(double));
    }
}

void formula_backward(const FormulaTape *tape, const double *weights, double *const *slopes) {
    size_t count = tape->values.columns, last = tape->formula->count - 1;
    matrix_clear(tape->adjoints);
    clear_slopes(tape, slopes);
    for (size_t i = 0; i < count; i++)
        AT(tape->adjoints, last, i) = !isfinite(AT(tape->values, last, i)) ? 0
                                      : weights                            ? weights[i]
                                                                           : 1;
    for (size_t n = last + 1; n-- > 0;) {
        const FormulaNode *node = &tape->formula->nodes[n];
        if (node->operation == OP_INPUT)
            vector_add(slopes[node->slot], 1, matrix_row(tape->adjoints, n), count);
        else if (node->operation == OP_CALL)
            call_backward(tape, n, slopes);
        else if (operand_count(node->operation) > 0)
            node_backward(tape, n);
    }
}
