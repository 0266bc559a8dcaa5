#include "tests/support/script.h"
#include "tests/support/shell.h"

static void write_trace(void)
{
    script_write("t.lap", "1 10 begin in; 1 20 scope f; 1 30 scope f; 1 45 scope_end f;"
                          "1 50 scope_end f; 1 60 tag cmd =1; 1 70 suspend out 5;"
                          "2 90 resume back 5; 2 110 end done");
}

Test(export, tree_formats_keep_recursion_and_round_trip)
{
    write_trace();
    cr_assert_str_eq(sh_ok("nanolap export -f folded t.lap"), "f 15\nf;f 15\n");
    cr_assert_str_eq(sh_ok("nanolap export -f folded --cutoff 60 t.lap"), "f 30\n");
    cr_assert_str_eq(sh_ok("nanolap export -f cubex t.lap | nanolap export -f folded -"),
                     "f 15\nf;f 15\n");
    need_program("callgrind_annotate");
    assert_contains(sh_ok("nanolap export -f callgrind t.lap -o c; callgrind_annotate c"),
                    "30 (100.0%)  PROGRAM TOTALS");
}

Test(export, transactions_reach_csv_perfetto_and_sqlite)
{
    write_trace();
    assert_contains(sh_ok("nanolap export -f csv t.lap"), "\"'=1\"");
    const char *events = json_dumps(sh_json("nanolap export -f perfetto --around 1 t.lap"), 0);
    assert_contains(events, "\"ph\": \"f\"");
    free((void *)events);
    need_program("sqlite3");
    cr_assert_str_eq(sh_ok("nanolap export -f sqlite t.lap -o d; sqlite3 d "
                           "'select count(*), sum(ns), sum(handoff) from segments'"),
                     "8|100.0|1\n");
}
