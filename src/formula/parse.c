// Recursive descent. From loosest to tightest: or, and, not, comparisons, + -, * /, sign, ^.
#include "core/numeric.h"
#include "core/text.h"
#include "formula/builder.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at;
    Scope *scope;
    Arena *arena;
    Builder builder;
    int depth;
    const char *failed_at; // after the first mistake, the parser only unwinds
    char cause[256];
} Parser;

enum { MAX_ARGUMENTS = 32, MAX_WORD = 128 };

typedef struct {
    const char *name;
    Operation operation;
    size_t fewest, most;
} Function;

static const Function FUNCTIONS[] = {
    {"sin", OP_SIN, 1, 1},
    {"cos", OP_COS, 1, 1},
    {"tan", OP_TAN, 1, 1},
    {"atan2", OP_ATAN2, 2, 2},
    {"tanh", OP_TANH, 1, 1},
    {"exp", OP_EXP, 1, 1},
    {"log", OP_LOG, 1, 1},
    {"sqrt", OP_SQRT, 1, 1},
    {"abs", OP_ABS, 1, 1},
    {"sign", OP_SIGN, 1, 1},
    {"min", OP_MIN, 2, MAX_ARGUMENTS},
    {"max", OP_MAX, 2, MAX_ARGUMENTS},
    {"clip", OP_MAX, 3, 3},
    {"wrap", OP_WRAP, 1, 1},
    {"where", OP_WHERE, 3, 3},
};

__attribute__((format(printf, 3, 4))) static size_t mistake(Parser *parser, const char *at,
                                                            const char *format, ...) {
    if (!parser->failed_at) {
        va_list arguments;
        va_start(arguments, format);
        text_vformat(parser->cause, sizeof parser->cause, format, arguments);
        va_end(arguments);
        parser->failed_at = at;
    }
    parser->at = "";
    return 0;
}

static char peek(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
    return *parser->at;
}

static bool in_word(char c) {
    return text_is_letter(c) || text_is_digit(c);
}

static bool take(Parser *parser, const char *token) {
    size_t length = strlen(token);
    if (!peek(parser) || strncmp(parser->at, token, length) != 0 ||
        (in_word(*token) && in_word(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

// Says what was wanted, or how to write what people bring from other languages.
static size_t unexpected(Parser *parser, const char *wanted) {
    static const char *const HINTS[][2] = {{"**", "write a power with ^"},
                                           {"&", "write 'and'"},
                                           {"|", "write 'or', or abs()"},
                                           {"!", "write 'not'"},
                                           {"=", "compare with =="}};
    if (!peek(parser))
        return mistake(parser, parser->at, "the formula ends where %s should follow", wanted);
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (strncmp(parser->at, HINTS[i][0], strlen(HINTS[i][0])) == 0)
            return mistake(parser, parser->at, "%s", HINTS[i][1]);
    if (parser->at[0] == ',' && text_is_digit(parser->at[1]))
        return mistake(parser, parser->at, "write decimals with a point, not a comma");
    return mistake(parser, parser->at, "expected %s", wanted);
}

// NOLINTBEGIN(misc-no-recursion): `nested` limits the depth.
static size_t parse_or(Parser *parser);

static size_t nested(Parser *parser, size_t (*parse)(Parser *)) {
    if (parser->depth == MAX_FORMULA_DEPTH)
        return mistake(parser, parser->at, "it is nested more than %d deep", MAX_FORMULA_DEPTH);
    parser->depth++;
    size_t node = parse(parser);
    parser->depth--;
    return node;
}

static size_t build_call(Builder *builder, const Function *function, const size_t *arguments,
                         size_t count) {
    if (strcmp(function->name, "clip") == 0)
        return build_binary(builder, OP_MIN,
                            build_binary(builder, OP_MAX, arguments[0], arguments[1]),
                            arguments[2]);
    if (operand_count(function->operation) != 2)
        return build_node(builder,
                          (FormulaNode){.operation = function->operation,
                                        .operand = {arguments[0], arguments[1], arguments[2]}});
    size_t node = arguments[0];
    for (size_t i = 1; i < count; i++)
        node = build_binary(builder, function->operation, node, arguments[i]);
    return node;
}

static size_t parse_call(Parser *parser, const char *name, const char *start) {
    const Function *function = NULL;
    Spelling spelling = {.word = name};
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        function = strcmp(FUNCTIONS[i].name, name) == 0 ? &FUNCTIONS[i] : function;
        spelling_offer(&spelling, FUNCTIONS[i].name);
    }
    if (!function)
        return mistake(parser, start, "unknown function '%s'; the nearest is '%s'", name,
                       spelling.nearest);

    size_t arguments[MAX_ARGUMENTS + 1] = {0}, count = 0;
    do
        arguments[count++] = nested(parser, parse_or);
    while (count <= MAX_ARGUMENTS && take(parser, ","));
    if (count <= MAX_ARGUMENTS && !take(parser, ")"))
        return unexpected(parser, "',' or ')'");
    if (count < function->fewest || count > function->most)
        return function->fewest == function->most
                   ? mistake(parser, start, "%s takes %zu argument%s, not %zu", name,
                             function->most, function->most == 1 ? "" : "s", count)
                   : mistake(parser, start, "%s takes from %zu to %zu arguments", name,
                             function->fewest, function->most);
    return build_call(&parser->builder, function, arguments, count);
}

static size_t parse_name(Parser *parser, const char *name, const char *start) {
    if (strcmp(name, "pi") == 0)
        return build_constant(&parser->builder, M_PI);

    Scope *scope = parser->scope;
    Spelling spelling = {.word = name};
    size_t index = 0;
    while (index < scope->count && strcmp(scope->symbols[index].name, name) != 0)
        index++;
    if (index == scope->count && index >= scope->capacity) {
        spelling_offer(&spelling, "pi");
        for (size_t i = 0; i < scope->count; i++)
            spelling_offer(&spelling, scope->symbols[i].name);
        return mistake(parser, start, "unknown name '%s'; the nearest here is '%s'", name,
                       spelling.nearest);
    }
    if (index == scope->count) {
        const char *own_name = arena_format(parser->arena, "%s", name);
        if (!own_name)
            return mistake(parser, start, "out of memory");
        scope->symbols[scope->count++] = (Symbol){own_name, OP_INPUT, scope->next_slot++};
    }
    const Symbol *symbol = &scope->symbols[index];
    return build_node(&parser->builder,
                      (FormulaNode){.operation = symbol->operation, .slot = symbol->slot});
}

static size_t parse_primary(Parser *parser) {
    char first = peek(parser);
    const char *start = parser->at;
    if (text_is_digit(first) || (first == '.' && text_is_digit(start[1]))) {
        double value = text_scan_number(start, &parser->at);
        return isfinite(value) ? build_constant(&parser->builder, value)
                               : mistake(parser, start, "the number is too large");
    }
    if (text_is_letter(first)) {
        while (in_word(*parser->at))
            parser->at++;
        char name[MAX_WORD];
        text_format(name, sizeof name, "%.*s", (int)(parser->at - start), start);
        return take(parser, "(") ? parse_call(parser, name, start)
                                 : parse_name(parser, name, start);
    }
    if (!take(parser, "("))
        return unexpected(parser, "a number, a name or '('");
    size_t node = nested(parser, parse_or);
    return take(parser, ")") ? node : unexpected(parser, "')'");
}

static size_t parse_signed(Parser *parser) {
    if (take(parser, "-"))
        return build_unary(&parser->builder, OP_NEGATE, nested(parser, parse_signed));
    if (take(parser, "+"))
        return nested(parser, parse_signed);
    size_t base = parse_primary(parser);
    return take(parser, "^")
               ? build_binary(&parser->builder, OP_POWER, base, nested(parser, parse_signed))
               : base;
}

static size_t parse_product(Parser *parser) {
    size_t node = parse_signed(parser);
    while ((peek(parser) == '*' && parser->at[1] != '*') || peek(parser) == '/') {
        Operation operation = *parser->at++ == '*' ? OP_MULTIPLY : OP_DIVIDE;
        node = build_binary(&parser->builder, operation, node, parse_signed(parser));
    }
    return node;
}

static size_t parse_sum(Parser *parser) {
    size_t node = parse_product(parser);
    while (peek(parser) == '+' || peek(parser) == '-') {
        Operation operation = *parser->at++ == '+' ? OP_ADD : OP_SUBTRACT;
        node = build_binary(&parser->builder, operation, node, parse_product(parser));
    }
    return node;
}

// `a < b < c` means `a < b and b < c`.
static size_t parse_comparison(Parser *parser) {
    static const struct {
        const char *token;
        Operation operation;
        bool swapped, negated;
    } KINDS[] = {{"<=", OP_LESS_EQUAL, false, false}, {">=", OP_LESS_EQUAL, true, false},
                 {"<", OP_LESS, false, false},        {">", OP_LESS, true, false},
                 {"==", OP_EQUAL, false, false},      {"!=", OP_EQUAL, false, true}};
    Builder *builder = &parser->builder;
    size_t left = parse_sum(parser), node = left;
    for (bool first = true;; first = false) {
        size_t kind = 0;
        while (kind < COUNT_OF(KINDS) && !take(parser, KINDS[kind].token))
            kind++;
        if (kind == COUNT_OF(KINDS))
            return node;
        size_t right = parse_sum(parser);
        size_t test = KINDS[kind].swapped
                          ? build_binary(builder, KINDS[kind].operation, right, left)
                          : build_binary(builder, KINDS[kind].operation, left, right);
        test = KINDS[kind].negated ? build_unary(builder, OP_NOT, test) : test;
        node = first ? test : build_binary(builder, OP_AND, node, test);
        left = right;
    }
}

static size_t parse_not(Parser *parser) {
    return take(parser, "not") ? build_unary(&parser->builder, OP_NOT, nested(parser, parse_not))
                               : parse_comparison(parser);
}

static size_t parse_and(Parser *parser) {
    size_t node = parse_not(parser);
    while (take(parser, "and"))
        node = build_binary(&parser->builder, OP_AND, node, parse_not(parser));
    return node;
}

static size_t parse_or(Parser *parser) {
    size_t node = parse_and(parser);
    while (take(parser, "or"))
        node = build_binary(&parser->builder, OP_OR, node, parse_and(parser));
    return node;
}
// NOLINTEND(misc-no-recursion)

prudent_status formula_parse(const char *text, Scope *scope, Place place, const char *key,
                             Arena *arena, Formula *formula, prudent_error *error) {
    if (strlen(text) > MAX_FORMULA_LENGTH)
        return FAIL_AT(error, place, "%s: it is longer than the limit of %d characters", key,
                       MAX_FORMULA_LENGTH);
    Parser parser = {.at = text, .scope = scope, .arena = arena};
    parser.builder.nodes = calloc(MAX_FORMULA_NODES, sizeof(FormulaNode));
    if (!parser.builder.nodes)
        return FAIL_MEMORY(error);

    size_t result = parse_or(&parser);
    if (peek(&parser))
        unexpected(&parser, "an operator");
    if (parser.builder.full)
        mistake(&parser, text, "it has more than the limit of %d operations", MAX_FORMULA_NODES);

    prudent_status status = arena_status(arena, error);
    if (!status && parser.failed_at && *parser.failed_at)
        status = FAIL_AT(error, place, "%s: %s (at character %td, '%.24s')", key, parser.cause,
                         parser.failed_at - text + 1, parser.failed_at);
    else if (!status && parser.failed_at)
        status = FAIL_AT(error, place, "%s: %s", key, parser.cause);
    else if (!status)
        status = build_finish(&parser.builder, result, arena, formula, error);
    free(parser.builder.nodes);
    return status;
}
