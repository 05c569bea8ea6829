#include "formula/margin.h"

#include "formula/builder.h"

// A jump, such as `sign(x) >= 1`, can sit exactly on its limit, which then counts as inside.
static const double HAIR = 1e-300;

static size_t margin_of(Builder *builder, const FormulaNode *node, size_t value,
                        const size_t *values, const size_t *margins) {
    size_t a = node->operand[0], b = node->operand[1];
    switch (node->operation) {
    case OP_LESS: return build_binary(builder, OP_SUBTRACT, values[b], values[a]);
    case OP_LESS_EQUAL:
        return build_binary(builder, OP_ADD,
                            build_binary(builder, OP_SUBTRACT, values[b], values[a]),
                            build_constant(builder, HAIR));
    case OP_AND: return build_binary(builder, OP_MIN, margins[a], margins[b]);
    case OP_OR: return build_binary(builder, OP_MAX, margins[a], margins[b]);
    case OP_NOT:
        return build_binary(builder, OP_SUBTRACT, build_constant(builder, HAIR), margins[a]);
    default:
        return build_node(builder, (FormulaNode){.operation = OP_WHERE,
                                                 .operand = {value, build_constant(builder, 1),
                                                             build_constant(builder, -1)}});
    }
}

prudent_status formula_margin(const Formula *condition, Arena *arena, Formula *margin,
                              prudent_error *error) {
    Arena temporary = {0};
    Builder builder = {.nodes = ALLOCATE(&temporary, FormulaNode, MAX_FORMULA_NODES)};
    size_t *values = ALLOCATE(&temporary, size_t, condition->count);
    size_t *margins = ALLOCATE(&temporary, size_t, condition->count);
    prudent_status status = arena_status(&temporary, error);
    for (size_t n = 0; !status && n < condition->count; n++) {
        FormulaNode copy = condition->nodes[n];
        for (int k = 0; k < operand_count(copy.operation); k++)
            copy.operand[k] = values[copy.operand[k]];
        values[n] = build_node(&builder, copy);
        margins[n] = margin_of(&builder, &condition->nodes[n], values[n], values, margins);
    }
    if (!status && builder.full)
        status = FAIL(error, PRUDENT_BAD_INPUT, "a hazard's formula is too long to have a budget");
    if (!status)
        status = build_finish(&builder, margins[condition->count - 1], arena, margin, error);
    arena_free(&temporary);
    return status;
}
