// Formulas: parsed once into a flat list of operations, then evaluated over rows of values.
#pragma once

#include "core/arena.h"

typedef enum {
    // No operands.
    OP_CONSTANT,
    OP_PARAMETER, // one number, the same for the whole row
    OP_INPUT,     // a row of values
    OP_CALL,      // a function of many inputs, which no text can name
    // One.
    OP_NEGATE,
    OP_NOT,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_TANH,
    OP_EXP,
    OP_LOG,
    OP_SQRT,
    OP_ABS,
    OP_SIGN,
    OP_WRAP,
    // Two. A comparison gives 1 or 0; `a > b` is stored as `b < a`.
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_POWER,
    OP_ATAN2,
    OP_MIN,
    OP_MAX,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    OP_AND,
    OP_OR,
    // Three.
    OP_WHERE,
} Operation;

static inline int operand_count(Operation operation) {
    return (operation >= OP_NEGATE) + (operation >= OP_ADD) + (operation >= OP_WHERE);
}

// It may read the slots from `first_slot` up to `end_slot`. Its slopes are central differences.
typedef struct FormulaCall FormulaCall;
struct FormulaCall {
    void (*evaluate)(const FormulaCall *call, const double *const *inputs, const double *parameters,
                     size_t count, double *scratch, double *result);
    size_t first_slot, end_slot;
    const double *nudges; // for each slot, the step in a difference
    size_t scratch;       // in doubles
    bool reads_parameters;
};

enum { MAX_CALL_SLOTS = 1024 };

typedef struct {
    Operation operation;
    size_t operand[3]; // earlier nodes
    size_t slot;       // of a parameter or an input
    double value;      // of a constant
    const FormulaCall *call;
} FormulaNode;

// The last node is the result. A formula that was not given has no nodes.
typedef struct {
    const FormulaNode *nodes;
    size_t count;
} Formula;

typedef struct {
    const char *name;
    Operation operation; // OP_PARAMETER or OP_INPUT
    size_t slot;
} Symbol;

// The names that a formula may use. While there is room below `capacity`, any other name is added
// as the input `next_slot++`.
typedef struct {
    Symbol *symbols;
    size_t count, capacity, next_slot;
} Scope;

enum { MAX_FORMULA_LENGTH = 16384, MAX_FORMULA_DEPTH = 100, MAX_FORMULA_NODES = 4096 };

// `place` and `key` say in messages which formula is meant.
prudent_status formula_parse(const char *text, Scope *scope, Place place, const char *key,
                             Arena *arena, Formula *formula, prudent_error *error);

// Whether the formula has a node of this operation (OP_INPUT or OP_PARAMETER) and slot.
bool formula_reads(const Formula *formula, Operation operation, size_t slot);

// Operations on constants are done when a formula is parsed, so it is then one node.
static inline bool formula_is_constant(const Formula *formula) {
    return formula->count == 1 && formula->nodes->operation == OP_CONSTANT;
}

// Rows are worked through in blocks of this many values, so that they stay in the first cache.
enum { FORMULA_BLOCK = 128 };

// How many doubles of scratch memory an evaluation needs.
size_t formula_scratch(const Formula *formula);

// The part of that which its calls need.
size_t formula_call_scratch(const Formula *formula);

// `inputs[slot]` points to `count` values; slots that the formula does not read may hold anything.
void formula_evaluate(const Formula *formula, const double *const *inputs, const double *parameters,
                      size_t count, double *scratch, double *result);

// One operation over rows. Operands that it does not have are not read.
void formula_apply(Operation operation, const double *a, const double *b, const double *c,
                   size_t count, double *result);
