// Assembles a formula's nodes, working out constants and sharing repeated parts as it goes.
#pragma once

#include "formula/formula.h"

// `nodes` has room for MAX_FORMULA_NODES. Once it is `full`, every call returns node 0.
typedef struct {
    FormulaNode *nodes;
    size_t count;
    bool full;
} Builder;

size_t build_node(Builder *builder, FormulaNode node);
size_t build_constant(Builder *builder, double value);
size_t build_unary(Builder *builder, Operation operation, size_t a);
size_t build_binary(Builder *builder, Operation operation, size_t a, size_t b);

// Copies into the arena only the nodes that `result` needs.
prudent_status build_finish(const Builder *builder, size_t result, Arena *arena, Formula *formula,
                            prudent_error *error);
