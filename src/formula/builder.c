#include "formula/builder.h"

#include <math.h>
#include <string.h>

static bool same_node(const FormulaNode *a, const FormulaNode *b) {
    return a->operation == b->operation && a->slot == b->slot && a->value == b->value &&
           a->call == b->call && signbit(a->value) == signbit(b->value) &&
           memcmp(a->operand, b->operand, sizeof a->operand) == 0;
}

static FormulaNode folded(const Builder *builder, FormulaNode node) {
    double operands[3] = {0}, value = 0;
    for (int k = 0; k < operand_count(node.operation); k++) {
        const FormulaNode *operand = &builder->nodes[node.operand[k]];
        if (operand->operation != OP_CONSTANT)
            return node;
        operands[k] = operand->value;
    }
    formula_apply(node.operation, &operands[0], &operands[1], &operands[2], 1, &value);
    return (FormulaNode){.operation = OP_CONSTANT, .value = value};
}

size_t build_node(Builder *builder, FormulaNode node) {
    if (operand_count(node.operation) > 0)
        node = folded(builder, node);
    for (size_t n = 0; n < builder->count; n++)
        if (same_node(&builder->nodes[n], &node))
            return n;
    builder->full |= builder->count == MAX_FORMULA_NODES;
    if (builder->full)
        return 0;
    builder->nodes[builder->count] = node;
    return builder->count++;
}

size_t build_constant(Builder *builder, double value) {
    return build_node(builder, (FormulaNode){.operation = OP_CONSTANT, .value = value});
}

size_t build_unary(Builder *builder, Operation operation, size_t a) {
    return build_node(builder, (FormulaNode){.operation = operation, .operand = {a}});
}

size_t build_binary(Builder *builder, Operation operation, size_t a, size_t b) {
    // Small whole powers are products, which are many times faster than pow.
    const FormulaNode *exponent = &builder->nodes[b];
    if (operation == OP_POWER && exponent->operation == OP_CONSTANT && exponent->value >= 1 &&
        exponent->value <= 8 && exponent->value == floor(exponent->value)) {
        size_t product = a;
        for (int factors = (int)exponent->value; factors > 1; factors--)
            product = build_node(builder,
                                 (FormulaNode){.operation = OP_MULTIPLY, .operand = {product, a}});
        return product;
    }
    return build_node(builder, (FormulaNode){.operation = operation, .operand = {a, b}});
}

prudent_status build_finish(const Builder *builder, size_t result, Arena *arena, Formula *formula,
                            prudent_error *error) {
    bool needed[MAX_FORMULA_NODES] = {0};
    uint16_t position[MAX_FORMULA_NODES] = {0};
    needed[result] = true;
    for (size_t n = result + 1; n-- > 0;)
        for (int k = 0; needed[n] && k < operand_count(builder->nodes[n].operation); k++)
            needed[builder->nodes[n].operand[k]] = true;

    FormulaNode *nodes = ALLOCATE(arena, FormulaNode, result + 1);
    TRY(arena_status(arena, error));
    uint16_t count = 0;
    for (size_t n = 0; n <= result; n++) {
        if (!needed[n])
            continue;
        nodes[count] = builder->nodes[n];
        for (int k = 0; k < operand_count(nodes[count].operation); k++)
            nodes[count].operand[k] = position[nodes[count].operand[k]];
        position[n] = count++;
    }
    *formula = (Formula){nodes, count};
    return PRUDENT_OK;
}
