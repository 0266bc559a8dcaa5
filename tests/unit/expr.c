#include "expr/expr.h"

#include <errno.h>

#include "expr/program.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

static const char *const names[] = {
    "a", "b", "none", "page-faults", "UOPS.ANY", "UOPS:ANY:c=1", "max", "cpu/event=1/"};
static const double inputs[] = {6, 4, NAN, 10, 20, 30, 40, 50};

static int bind_input(void *context, const struct expr_reference *reference,
                      struct expr_binding *binding, struct error *error)
{
    (void)context;
    for (size_t i = 0; i < COUNT_OF(names) && !reference->called; i++) {
        if (strcasecmp(names[i], reference->name.text) == 0) {
            *binding = (struct expr_binding){.load = expr_load_input, .operands = {(int32_t)i}};
            return 0;
        }
    }
    return expr_unknown(reference, names, reference->called ? 0 : COUNT_OF(names), error);
}

/* Programs have no text, but must otherwise agree with the tree. */
static void assert_program_gives(const char *source, double expected)
{
    struct expr *expr;
    if (strchr(source, '\''))
        return;
    cr_assert_eq(expr_compile(source, bind_input, NULL, &expr, &(struct error){""}), 0);
    struct program program = {0};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        program_constant(&program, inputs[i]);
    const int32_t cell = program_add(&program, expr);
    program_run(&program, PROGRAM_LANES);
    const double found = program.cells.items[cell][PROGRAM_LANES - 1];
    cr_assert(isnan(expected) ? !isfinite(found) : fabs(found - expected) <= fabs(expected) * 1e-9,
              "%g is not %g", found, expected);
    program_free(&program);
    expr_free(expr);
}

static struct value value_of(const char *source)
{
    struct expr *expr;
    struct error error;
    cr_assert_eq(expr_compile(source, bind_input, NULL, &expr, &error), 0, "%s", error.text);
    const struct value value = expr_evaluate(expr, inputs);
    expr_free(expr);
    return value;
}

static const char *mistake_in(const char *source)
{
    static struct error error;
    struct expr *expr;
    cr_assert_lt(expr_compile(source, bind_input, NULL, &expr, &error), 0, "%s", source);
    cr_assert_null(expr);
    return error.text;
}

Test(expr, gives_known_answers)
{
    static const struct {
        const char *source;
        double answer;
    } cases[] = {
        {"1 + 2 * 3 - -4", 11},
        {"a / b", 1.5},
        {"7 / 2", 3.5},
        {"7 % 4", 3},
        {"10 - 3 - 2", 5},
        {"1.1us == 1100", 1},
        {"2 ms", 2e6},
        {".5s", 5e8},
        {"1e3", 1000},
        {"4KiB", 4096},
        {"0xff & 0x0f == 15", 1},
        {"1 << 4 | 1", 17},
        {"-1 >> 60", 15},
        {"a > 5 && b < 5", 1},
        {"a < 5 OR not b == 3", 1},
        {"!a", 0},
        {"a in (1, 6)", 1},
        {"'x' in ('y', \"z\")", 0},
        {"'ab' < 'abc'", 1},
        {"a > b ? a:b", 6},
        {"0 ? 1 : 0 ? 2 : 3", 3},
        {"min(a, b, 5) + max(a, max)", 44},
        {"floor(log2(1000))", 9},
        {"abs(-3) + round(2.5)", 6},
        {"number('-12')", -12},
        {"page-faults-a", 4},
        {"a-b", 2},
        {"a-1", 5},
        {"a-min(b, 1+1)", 4},
        {"a-max(b, 1)", 2},
        {"uops.any + UOPS:ANY:c=1", 50},
        {"`cpu/event=1/` / 2", 25},
        {"none == null", 1},
        {"a != null", 1},
        {"coalesce(none, b)", 4},
        {"none > 1 || a > 1", 1},
        {"none > 1 && a < 1", 0},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        cr_expect_eq(value_number(value_of(cases[i].source)), cases[i].answer, "%s",
                     cases[i].source);
        assert_program_gives(cases[i].source, cases[i].answer);
    }
}

Test(expr, null_propagates)
{
    const char *cases[] = {"none + 1",  "none != 1", "!none",        "a / 0",        "1 % 0",
                           "none && 1", "none || 0", "none ? 1 : 2", "min(none, 1)", "sqrt(-1)",
                           "1 << 64",   "1.5 & 1",   "number('x')"};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        cr_expect_eq(value_of(cases[i]).type, VALUE_NULL, "%s", cases[i]);
        assert_program_gives(cases[i], NAN);
    }
}

Test(expr, integers_keep_all_64_bits)
{
    cr_assert_eq(value_of("9007199254740993 + 2").integer, 9007199254740995);
    cr_assert_not(value_true(value_of("9007199254740993 == 9007199254740992")));
    cr_assert(value_true(value_of("9007199254740993 > 9007199254740992.0")));
    cr_assert(value_true(value_of("0x8000000000000000 == -9223372036854775808")));
    cr_assert_eq(value_of("9223372036854775807 + 1").real, 0x1p63);
    cr_assert_eq(value_of("0x8000000000000000 % -1").integer, 0);
}

Test(expr, errors_point_at_the_column)
{
    cr_assert_str_eq(mistake_in("a + page-falts"),
                     "column 5: unknown name 'page-falts'. Did you mean 'page-faults'?\n"
                     "  a + page-falts\n"
                     "      ^");
    assert_contains(mistake_in("a > 10xs"), "column 7: unknown unit 'xs'");
    assert_contains(mistake_in("1µs >"), "column 6: expected a value");
    assert_contains(mistake_in("(a"), "column 3: expected ')'");
    assert_contains(mistake_in("a = 1"), "write '=='");
    assert_contains(mistake_in("1 < a < 3"), "column 7: comparisons do not chain");
    assert_contains(mistake_in("a == 'x'"), "column 3: this mixes text");
    assert_contains(mistake_in("'x' == GET"), "Text needs quotes");
    assert_contains(mistake_in("'x"), "never closed");
    assert_contains(mistake_in("nope(a)"), "unknown function 'nope'");
    assert_contains(mistake_in(""), "column 1");
    cr_assert_null(strchr(mistake_in("a \033[2J"), '\033'));
}

Test(expr, refuses_what_is_too_deep_or_too_long)
{
    static char text[EXPR_BYTES_MAX + 2];
    const char *patterns[] = {"(", "-", "1?1:", "abs("};
    for (size_t k = 0; k < 4; k++) {
        for (size_t i = 0; i < 4000; i++)
            text[i] = patterns[k][i % strlen(patterns[k])];
        assert_contains(mistake_in(text), "nested more than");
    }
    for (size_t i = 0; i < 10001; i++)
        text[i] = "1+"[i % 2];
    assert_contains(mistake_in(text), "values and operators");
    memset(text, ' ', EXPR_BYTES_MAX + 1);
    assert_contains(mistake_in(text), "longer than");
}

/* Writes a random sum of products, and returns its value. */
static int64_t write_sum(uint64_t *seed, char **out, int depth)
{
    int64_t sum = 0;
    for (uint64_t term = 0, terms = 1 + random_below(seed, 3); term < terms; term++) {
        int64_t product = term && random_below(seed, 2) ? -1 : 1;
        *out += sprintf(*out, "%s", !term ? "" : product < 0 ? "-" : " + ");
        for (uint64_t factor = 0, factors = 1 + random_below(seed, 2); factor < factors; factor++) {
            *out += sprintf(*out, "%s(", factor ? "*" : "");
            const int digit = (int)random_below(seed, 10);
            if (depth && digit < 4) {
                product *= write_sum(seed, out, depth - 1);
            } else {
                product *= digit;
                *out += sprintf(*out, "%d", digit);
            }
            *out += sprintf(*out, ")");
        }
        sum += product;
    }
    return sum;
}

Test(expr, random_arithmetic_agrees_with_c)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        char text[4096], *out = text;
        const int64_t answer = write_sum(&seed, &out, 2);
        cr_assert_eq(value_of(text).integer, answer, "%s", text);
    }
}
