/* Exports, as the tools that they are meant for read them. */
#include "tests/support/script.h"
#include "tests/support/shell.h"

/* "NAME COST..." for each function, by name. */
static const char *annotate(const char *options, const char *inclusive)
{
    need_program("callgrind_annotate");
    const struct result result =
        sh("set -o pipefail; nanolap export -f callgrind %s -o c 2>/dev/null && "
           "callgrind_annotate --auto=no --threshold=100 --show-percs=no --inclusive=%s c | "
           "sed -nE 's/^ *([0-9][0-9, ]*[0-9]|[0-9]) +[^ ]*:([^ ]*) .*/\\2 \\1/p' | tr -d , | "
           "tr -s ' ' | LC_ALL=C sort",
           options, inclusive);
    cr_assert(!result.status && !*result.err, "%s", result.err);
    return result.out;
}

Test(callgrind_annotate, counts_mutual_recursion_once)
{
    write_file("s", "main;f 10\nmain;f;f;f 7\nmain;a;b;a;b 5\nmain;a 3\n");
    cr_assert_str_eq(annotate("s", "yes"),
                     "(all) 25\na 8\na'2 5\nb 5\nb'2 5\nf 17\nf'2 7\nf'3 7\nmain 25\n");
    cr_assert_str_eq(annotate("s --cutoff 25", "no"), "(all) 0\na 8\nf 10\nf'2 0\nf'3 7\nmain 0\n");
}

Test(callgrind_annotate, shows_counters_and_true_calls)
{
    script_write("t.lap", "counter cache-misses; 1 10 scope f | 0; 1 20 scope g | 1;"
                          "1 25 scope_end g | 3; 1 30 scope g | 3; 1 36 scope_end g | 7;"
                          "1 50 scope_end f | 9; 2 10 scope g | 0; 2 11 scope_end g | 1");
    cr_assert_str_eq(annotate("t.lap", "yes"), "(all) 41 10\nf 40 9\ng 12 7\n");
    const char *text = sh_ok("callgrind_annotate --auto=no --tree=caller c");
    assert_contains(text, "Events recorded:  ns cache-misses");
    assert_contains(text, ":f (2x)");
}

Test(callgrind_annotate, agrees_with_the_tree_on_every_function)
{
    need_program("sqlite3");
    sh_ok("$NANOLAP_BUILD/bench/generate regions 20000 t.lap; nanolap export -f sqlite t.lap -o d");
    write_file("found", annotate("t.lap", "yes"));
    /* Each call path is rounded to within a nanosecond. */
    cr_assert_str_eq(
        sh_ok("sqlite3 -separator ' ' d 'CREATE TABLE found(name, ns REAL)' '.import found found' "
              "\"SELECT count(*), sum(abs(ns - total) > paths) FROM found JOIN (SELECT name, "
              "sum(inclusive) total, count(*) paths FROM tree JOIN metrics ON node = id "
              "WHERE metric = 'ns' AND NOT recursion GROUP BY name) USING (name)\""),
        "64 0\n");
}

Test(sqlite3, imports_the_csv_as_the_same_rows_and_runs_the_manuals_queries)
{
    need_program("sqlite3");
    sh_ok("$NANOLAP_BUILD/bench/generate handoffs 70000 t.lap; nanolap export -f sqlite t.lap -o d;"
          "nanolap export -f csv t.lap -o t.csv");
    cr_assert_str_eq(
        sh_ok("sqlite3 d '.import --csv t.csv text' 'SELECT count(*), sum(s.handoff) FROM text t "
              "JOIN segments s USING (transaction_id, position, from_probe, to_probe, tid) "
              "WHERE abs(s.ns - t.ns) < 0.001 AND abs(s.start_ns - t.start_ns) < 0.001 "
              "AND s.data1 IS nullif(t.data1, char()) + 0'"),
        sh_ok("sqlite3 d 'SELECT sum(segments), count(*) FROM transactions'"));
    assert_contains(sh_ok("sed -n '/^```sql/,/^```/{/```/!p}' $NANOLAP_SOURCE/docs/formats.md | "
                          "sqlite3 -bail d"),
                    "queued|dequeued|");
}
