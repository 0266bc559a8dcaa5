/* A tree 10,000 deep and one of a million nodes, through each reader and writer. */
#include "tests/support/shell.h"

/* Its nodes, its deepest level, and the sum of its first metric. */
static const char *measure(const char *input)
{
    return sh_ok("set -o pipefail; nanolap export -f csv --table tree %s | awk -F, 'NR > 1 { "
                 "if ($3 > level) level = $3; sum += $6 } "
                 "END { printf \"%%d %%d %%.0f\", NR - 1, level, sum }'",
                 input);
}

/* The file `s` has folded stacks whose frames are f1, f2 and so on. */
static void check_every_format(const char *wanted, int functions, const char *nodes)
{
    need_program("sqlite3");
    cr_assert_str_eq(measure("s"), wanted);
    sh_ok("awk '{ gsub(/;?f/, \" \", $1); print NR, $2 $1 }' s >paths;"
          "seq %d | awk '{ print $1, \"0x0 0 0 0 0 0 \\\"f\" $1 \"\\\"\" }' >names",
          functions);
    cr_assert_str_eq(measure("paths"), wanted);
    sh_ok("nanolap export -f cubex s -o c; nanolap export -f folded c | cmp - s");
    cr_assert_str_eq(sh_ok("nanolap export -f callgrind c | grep -c ^calls="), nodes);
    cr_assert_str_eq(
        sh_ok("nanolap export -f sqlite c -o d; sqlite3 d 'SELECT count(*) FROM tree'"), nodes);
}

Test(large, ten_thousand_levels)
{
    sh_ok("seq -f f%%g 10000 | paste -sd';' | sed 's/$/ 7/' >s");
    check_every_format("10000 9999 7", 10000, "10000\n");
}

Test(large, a_million_nodes)
{
    sh_ok("awk 'BEGIN { for (i = 0; i < 1e6; i++) "
          "printf \"f%%d;f%%d 2\\n\", 1 + i / 1000, 1 + i %% 1000 }' >s");
    check_every_format("1001000 1 2000000", 1000, "1001000\n");
}

Test(large, a_million_functions_from_vtune)
{
    sh_ok("(echo 'Function,Hardware Event Count:A (K)'; seq -f 'f%%.0f,3' 1000000) >r");
    cr_assert_str_eq(measure("r"), "1000000 0 3000000000");
}

Test(large, deep_and_wide_traces)
{
    const char *shapes[][3] = {{"deep 20000", "10000 9999 ", "10000\n"},
                               {"wide 12e6", "1111110 5 ", "6000000\n"}};
    for (int i = 0; i < 2; i++) {
        sh_ok("$NANOLAP_BUILD/bench/generate %s t.lap; nanolap export -f cubex t.lap -o c",
              shapes[i][0]);
        assert_contains(measure("c"), shapes[i][1]);
        cr_assert_str_eq(sh_ok("nanolap export -f perfetto t.lap | grep -c '\"ph\":\"X\"'"),
                         shapes[i][2]);
    }
}
