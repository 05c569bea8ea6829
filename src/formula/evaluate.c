#include "formula/formula.h"

#include "kernels/kernels.h"

#define EACH(expression)                                                                           \
    for (size_t i = 0; i < count; i++)                                                             \
        result[i] = (expression);                                                                  \
    break

// min and max pass NaN on, so that clipping cannot hide a value that is not a number.
VECTORISED static void apply(Operation operation, const double *a, const double *b, const double *c,
                             size_t count, double *restrict result) {
    switch (operation) {
    case OP_CONSTANT:
    case OP_PARAMETER: EACH(*a);
    case OP_INPUT: EACH(a[i]);
    case OP_CALL: EACH(NAN);
    case OP_NEGATE: EACH(-a[i]);
    case OP_NOT: EACH(a[i] == 0);
    case OP_SIN: kernels()->unary(MATH_SIN, a, count, result); break;
    case OP_COS: kernels()->unary(MATH_COS, a, count, result); break;
    case OP_TAN: kernels()->unary(MATH_TAN, a, count, result); break;
    case OP_TANH: kernels()->unary(MATH_TANH, a, count, result); break;
    case OP_EXP: kernels()->unary(MATH_EXP, a, count, result); break;
    case OP_LOG: kernels()->unary(MATH_LOG, a, count, result); break;
    case OP_SQRT: EACH(sqrt(a[i]));
    case OP_ABS: EACH(fabs(a[i]));
    case OP_SIGN: EACH(a[i] > 0 ? 1 : a[i] < 0 ? -1 : a[i]);
    case OP_WRAP: EACH(wrap_angle(a[i]));
    case OP_ADD: EACH(a[i] + b[i]);
    case OP_SUBTRACT: EACH(a[i] - b[i]);
    case OP_MULTIPLY: EACH(a[i] * b[i]);
    case OP_DIVIDE: EACH(a[i] / b[i]);
    case OP_POWER: kernels()->binary(MATH_POW, a, b, count, result); break;
    case OP_ATAN2: kernels()->binary(MATH_ATAN2, a, b, count, result); break;
    case OP_MIN: EACH(isunordered(a[i], b[i]) ? NAN : MIN(a[i], b[i]));
    case OP_MAX: EACH(isunordered(a[i], b[i]) ? NAN : MAX(a[i], b[i]));
    case OP_LESS: EACH(a[i] < b[i] ? 1.0 : 0.0);
    case OP_LESS_EQUAL: EACH(a[i] <= b[i] ? 1.0 : 0.0);
    case OP_EQUAL: EACH(a[i] == b[i] ? 1.0 : 0.0);
    case OP_AND: EACH(((a[i] != 0) & (b[i] != 0)) ? 1.0 : 0.0);
    case OP_OR: EACH(((a[i] != 0) | (b[i] != 0)) ? 1.0 : 0.0);
    case OP_WHERE: EACH(a[i] != 0 ? b[i] : c[i]);
    }
}

void formula_apply(Operation operation, const double *a, const double *b, const double *c,
                   size_t count, double *result) {
    apply(operation, a, b, c, count, result);
}

size_t formula_call_scratch(const Formula *formula) {
    size_t most = 0;
    for (size_t n = 0; n < formula->count; n++)
        if (formula->nodes[n].operation == OP_CALL)
            most = MAX(most, formula->nodes[n].call->scratch);
    return most;
}

size_t formula_scratch(const Formula *formula) {
    return formula->count * FORMULA_BLOCK + formula_call_scratch(formula);
}

static void call_block(const FormulaCall *call, const double *const *inputs,
                       const double *parameters, size_t first, size_t count, double *scratch,
                       double *result) {
    const double *block[MAX_CALL_SLOTS];
    for (size_t slot = call->first_slot; slot < call->end_slot; slot++)
        block[slot] = inputs[slot] + first;
    call->evaluate(call, block, parameters, count, scratch, result);
}

void formula_evaluate(const Formula *formula, const double *const *inputs, const double *parameters,
                      size_t count, double *scratch, double *result) {
    for (size_t first = 0; first < count; first += FORMULA_BLOCK)
        for (size_t n = 0; n < formula->count; n++) {
            const FormulaNode *node = &formula->nodes[n];
            bool last = n + 1 == formula->count;
            double *row = last ? result + first : scratch + n * FORMULA_BLOCK;
            if (node->operation == OP_CALL) {
                call_block(node->call, inputs, parameters, first, MIN(FORMULA_BLOCK, count - first),
                           scratch + formula->count * FORMULA_BLOCK, row);
                continue;
            }

            // Inputs are read where they lie, and a constant's row serves every block.
            const double *operands[3] = {&node->value, &node->value, &node->value};
            if (!last && operand_count(node->operation) == 0 &&
                (first > 0 || node->operation == OP_INPUT))
                continue;
            if (node->operation == OP_PARAMETER)
                operands[0] = &parameters[node->slot];
            if (node->operation == OP_INPUT)
                operands[0] = inputs[node->slot] + first;
            for (int k = 0; k < operand_count(node->operation); k++) {
                const FormulaNode *operand = &formula->nodes[node->operand[k]];
                operands[k] = operand->operation == OP_INPUT
                                  ? inputs[operand->slot] + first
                                  : scratch + node->operand[k] * FORMULA_BLOCK;
            }
            apply(node->operation, operands[0], operands[1], operands[2],
                  MIN(FORMULA_BLOCK, count - first), row);
        }
}

static bool node_reads(const FormulaNode *node, Operation operation, size_t slot) {
    if (node->operation != OP_CALL)
        return node->operation == operation && node->slot == slot;
    return operation == OP_PARAMETER
               ? node->call->reads_parameters
               : slot >= node->call->first_slot && slot < node->call->end_slot;
}

bool formula_reads(const Formula *formula, Operation operation, size_t slot) {
    for (size_t n = 0; n < formula->count; n++)
        if (node_reads(&formula->nodes[n], operation, slot))
            return true;
    return false;
}
