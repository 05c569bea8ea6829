#include "core/buffer.h"
#include "core/numeric.h"
#include "core/random.h"
#include "formula/margin.h"
#include "support/check.h"

static Arena arena;
static Symbol symbols[] = {{"a", OP_INPUT, 0}, {"b", OP_INPUT, 1}, {"k", OP_PARAMETER, 0}};
static const double K = 0.75;

static prudent_status parse(const char *text, Formula *formula) {
    return formula_parse(text, &(Scope){symbols, 3, 0, 0}, (Place){"t.yaml", 4, 9}, "reward",
                         &arena, formula, &test_error);
}

static double evaluate(const Formula *formula, double a, double b) {
    double result = 0, *scratch = ALLOCATE(&arena, double, formula_scratch(formula));
    formula_evaluate(formula, (const double *[]){&a, &b}, &K, 1, scratch, &result);
    return result;
}

static double value(const char *text, double a, double b) {
    Formula formula;
    assert_ok(parse(text, &formula));
    double result = evaluate(&formula, a, b);
    arena_free(&arena);
    return result;
}

TEST(operators_bind_as_in_mathematics) {
    static const struct {
        const char *text;
        double expected;
    } CASES[] = {
        {"-a^2", -9},
        {"2^-b", 0.25},
        {"b^a^b", 512},
        {"a - b - 1", 0},
        {"a / b / 3", 0.5},
        {"1 + a * b", 7},
        {"a^1", 3},
        {"a^0", 1},
        {"(-a)^3", -27},
        {"--a", 3},
        {"1 < b < a", 1},
        {"a > b > 2", 0},
        {"a >= 3 and b <= 2", 1},
        {"not a < b", 1},
        {"1 or 0 and 0", 1},
        {"a == 3", 1},
        {"a != 3", 0},
        {"min(a, b, 1.5)", 1.5},
        {"clip(a, 0, b)", 2},
        {"where(a < b, 1, k)", 0.75},
        {".5e1", 5},
        {"wrap(pi)", M_PI},
        {"wrap(-pi)", M_PI},
        {"wrap(a + 4 * pi)", 3},
        {"sign(0 * a)", 0},
        {"k", 0.75},
        {"b", 2},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        check_near(value(CASES[i].text, 3, 2), CASES[i].expected, 1e-14, CASES[i].text, __FILE__,
                   __LINE__);
}

TEST(clipping_does_not_hide_nan) {
    assert_true(isnan(value("clip(sqrt(a), 0, 1)", -1, 0)));
    assert_true(isnan(value("max(0, log(a))", -1, 0)));
    assert_near(value("where(a > 0, log(a), 7)", -1, 0), 7, 0);
}

enum { ROWS = FORMULA_BLOCK * 2 + 3 };
static double inputs[2][ROWS];

static double sign(double x) {
    return (x > 0) - (x < 0);
}

// Writes a random formula, and works out its values with the C library as it goes.
// NOLINTNEXTLINE(misc-no-recursion)
static void invent(Random *random, int depth, Buffer *text, double *values) {
    static const char *const NAMES[] = {"sin", "cos", "tanh", "abs", "sign", "atan2", "min", "max"};
    static double (*const UNARY[])(double) = {sin, cos, tanh, fabs, sign};
    static double (*const BINARY[])(double, double) = {atan2, fmin, fmax};
    size_t kind = depth ? random_below(random, 11) : 11 + random_below(random, 4);
    double other[ROWS];
    if (kind >= 11) {
        buffer_format(text, "%s", (const char *[]){"a", "b", "k", "1.25"}[kind - 11]);
        for (size_t i = 0; i < ROWS; i++)
            values[i] = kind < 13 ? inputs[kind - 11][i] : kind == 13 ? K : 1.25;
        return;
    }
    buffer_format(text, "%s(", kind < 8 ? NAMES[kind] : "");
    invent(random, depth - 1, text, values);
    if (kind >= 5) {
        buffer_format(text, " %c ", kind < 8 ? ',' : "+-*"[kind - 8]);
        invent(random, depth - 1, text, other);
    }
    buffer_format(text, ")");
    for (size_t i = 0; i < ROWS; i++)
        values[i] = kind < 5    ? UNARY[kind](values[i])
                    : kind < 8  ? BINARY[kind - 5](values[i], other[i])
                    : kind == 8 ? values[i] + other[i]
                    : kind == 9 ? values[i] - other[i]
                                : values[i] * other[i];
}

TEST(random_formulas_agree_with_the_c_library) {
    Random random = {5, 0};
    for (size_t i = 0; i < 2UL * ROWS; i++)
        inputs[i % 2][i / 2] = random_normal(&random);
    for (int trial = 0; trial < 200; trial++) {
        Buffer text = {0};
        Formula formula;
        double expected[ROWS], got[ROWS];
        invent(&random, trial % 5, &text, expected);
        assert_ok(parse(text.data, &formula));
        formula_evaluate(&formula, (const double *[]){inputs[0], inputs[1]}, &K, ROWS,
                         ALLOCATE(&arena, double, formula_scratch(&formula)), got);
        for (size_t i = 0; i < ROWS; i++)
            check_near(got[i], expected[i], 1e-11, text.data, __FILE__, __LINE__);
        buffer_free(&text);
        arena_free(&arena);
    }
}

TEST(a_margin_is_positive_exactly_where_its_condition_holds) {
    static const char *const CONDITIONS[] = {"a > 1",
                                             "a >= 1",
                                             "not a < b",
                                             "0 < a < 2 or b <= -1",
                                             "a == b",
                                             "not (a and b > 0)",
                                             "where(a > 0, b, 0)"};
    for (size_t i = 0; i < COUNT_OF(CONDITIONS); i++) {
        Formula condition, margin;
        assert_ok(parse(CONDITIONS[i], &condition));
        assert_ok(formula_margin(&condition, &arena, &margin, &test_error));
        for (int a = -2; a <= 3; a++)
            for (int b = -2; b <= 2; b++)
                assert_int_equal(evaluate(&margin, a, b) > 0, evaluate(&condition, a, b) != 0);
        if (i == 0)
            assert_near(evaluate(&margin, 3.5, 0), 2.5, 0);
    }
    arena_free(&arena);
}

TEST(mistakes_are_named_with_their_place) {
    static const char *const CASES[][2] = {
        {"a + c", "t.yaml:4:9: reward: unknown name 'c'; the nearest here is 'a' (at character 5"},
        {"sine(a)", "unknown function 'sine'; the nearest is 'sin'"},
        {"clip(a, 1)", "clip takes 3 arguments, not 2"},
        {"(a + b", "ends where ')' should follow"},
        {"a +", "ends where a number"},
        {"a b", "expected an operator"},
        {"a ** 2", "write a power with ^"},
        {"a && b", "write 'and'"},
        {"a = b", "compare with =="},
        {"0,5 * a", "decimals with a point"},
        {"1e999", "too large"},
    };
    Formula formula;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(parse(CASES[i][0], &formula), CASES[i][1]);

    static char text[MAX_FORMULA_LENGTH + 2];
    for (const char *opener = "(-"; *opener; opener++)
        assert_refused(parse(memset(text, *opener, 5000), &formula), "nested more than");
    assert_refused(parse(memset(text, '1', sizeof text - 1), &formula), "longer than the limit");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mathematics),
        cmocka_unit_test(clipping_does_not_hide_nan),
        cmocka_unit_test(random_formulas_agree_with_the_c_library),
        cmocka_unit_test(a_margin_is_positive_exactly_where_its_condition_holds),
        cmocka_unit_test(mistakes_are_named_with_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
