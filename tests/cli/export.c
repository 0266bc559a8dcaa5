#include <sqlite3.h>

#include "tests/support/script.h"
#include "tests/support/shell.h"

static void write_trace(void)
{
    script_write("t.lap", "1 10 begin in; 1 20 scope f; 1 30 scope f; 1 45 scope_end f;"
                          "1 50 scope_end f; 1 60 tag cmd =1; 1 70 suspend out 5;"
                          "2 90 resume back 5; 2 110 end done");
}

static void write_counted_traces(void)
{
    script_write("a.lap",
                 "counter cycles; counter instructions; info host alpha;"
                 "1 10 begin in | 0 0; 1 30 data2 mid -7 8 | 40 100; 1 60 end out | 100 130;"
                 "1 70 begin in | 200 200; 1 75 end out | - 210; 1 80 begin in | 300 300");
    script_write("b.lap", "counter page-faults; counter cycles;"
                          "1 10 begin in | 0 0; 1 20 end out | 3 50");
}

static int add_row(void *text, int count, char **values, char **titles)
{
    (void)titles;
    for (int i = 0; i < count; i++)
        sqlite3_str_appendf(text, "%s%c", values[i] ?: "NULL", i + 1 < count ? '|' : ';');
    return 0;
}

static void expect_rows(const char *sql, const char *wanted)
{
    sqlite3 *database;
    cr_assert_eq(sqlite3_open_v2("d", &database, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    sqlite3_str *text = sqlite3_str_new(NULL);
    cr_assert_eq(sqlite3_exec(database, sql, add_row, text, NULL), SQLITE_OK, "%s: %s", sql,
                 sqlite3_errmsg(database));
    char *rows = sqlite3_str_finish(text);
    cr_expect_str_eq(rows ?: "", wanted, "%s gives %s", sql, rows);
    sqlite3_free(rows);
    sqlite3_close(database);
}

Test(export, tree_formats_keep_recursion_and_round_trip)
{
    write_trace();
    cr_assert_str_eq(sh_ok("nanolap export -f folded t.lap"), "f 15\nf;f 15\n");
    cr_assert_str_eq(sh_ok("nanolap export -f folded --metric calls t.lap"), "f 1\nf;f 1\n");
    cr_assert_str_eq(sh_ok("nanolap export -f folded --cutoff 60 t.lap"), "f 30\n");
    cr_assert_str_eq(sh_ok("nanolap export -f cubex t.lap | nanolap export -f folded -"),
                     "f 15\nf;f 15\n");
    const char *callgrind = sh_ok("nanolap export -f callgrind t.lap");
    assert_contains(callgrind, "events: ns\nsummary: 30\n");
    assert_contains(callgrind, "cfn=(3) f'2\ncalls=1 ");
}

Test(export, cubex_keeps_what_is_known_of_a_counter_and_no_more)
{
    script_write("t.lap",
                 "counter cycles; 1 10 scope f | 0; 1 20 scope g | 5; 1 30 scope_end g | 9;"
                 "1 40 scope h | 9; 1 50 scope_end h | -; 1 60 scope_end f | 30;"
                 "2 10 scope k | 0; 2 20 scope_end k | 8");
    const char *table = sh_ok("nanolap export -f csv t.lap");
    assert_contains(table, "h,10,10,1,1,,\n");
    cr_assert_str_eq(sh_ok("nanolap export -f cubex t.lap | nanolap export -f csv -"), table);
    cr_assert_str_eq(sh_ok("nanolap export -f cubex --cutoff 1 t.lap | nanolap export -f csv -"),
                     table);
    assert_contains(sh("nanolap export -f callgrind t.lap").err, "cycles is not available");
}

Test(export, csv_has_counters_and_metrics_of_every_trace)
{
    write_counted_traces();
    cr_assert_str_eq(
        sh_ok("nanolap export -f csv a.lap b.lap --metric 'half=cycles/2'"),
        "transaction_id,position,category,from_probe,to_probe,handoff,start_ns,ns,tid,data1,data2,"
        "tag,input,preempted_ns,blocked_ns,switches,migrations,faults,cycles,instructions,"
        "page-faults,ipc,half\n"
        "1,1,,in,mid,0,10,20,1,-7,8,,1,,,,,,40,100,,2.5,20\n"
        "1,2,,mid,out,0,30,30,1,,,,1,,,,,,60,30,,0.5,30\n"
        "2,1,,in,out,0,70,5,1,,,,1,,,,,,,10,,,\n"
        "3,1,,in,out,0,10,10,1,,,,2,,,,,,50,,3,,25\n");
    cr_assert_str_eq(sh_ok("nanolap export -f csv --table transactions --where 'total > 10ns' "
                           "--by 'data(mid)' a.lap | tail -n +2"),
                     "1,\"'-7\",100,in,out,2,10,50,1,,,,1,,,,,,100,130,1.3\n");
}

Test(export, csv_text_is_never_a_formula)
{
    script_write("t.lap", "counter =c; 1 1 begin @in | 0; 1 2 tag t =1+1 | 0; 1 3 tag t +a,\"b | 0;"
                          "1 4 scope -f | 0; 1 5 scope_end -f | 0; 1 6 end out | 0");
    const char *text = sh_ok("nanolap export -f csv t.lap --by 'tag(t)';"
                             "nanolap export -f csv t.lap --table tree");
    const char *cells[] = {"\"'=c\"", "\"'@in\"",          "\"'=1+1\"",
                           "\"'-f\"", "\"'=c:inclusive\"", "\"'+a,\"\"b\""};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_contains(text, cells[i]);
    write_file("all.csv", text);
    cr_assert_eq(sh("grep -E '(^|,)\"?[-=+@]' all.csv").status, 1);
}

Test(export, csv_of_regions_alone_is_the_tree)
{
    script_write("t.lap", "1 10 scope f; 1 25 scope_end f");
    cr_assert_str_eq(sh_ok("nanolap export -f csv t.lap"),
                     "id,parent,level,name,ns:inclusive,ns:exclusive,calls:inclusive,"
                     "calls:exclusive\n0,,0,f,15,15,1,1\n");
}

Test(export, long_names_and_output_cross_every_buffer)
{
    struct script *script = script_open("t.lap");
    for (int i = 0; i < 20000; i++)
        script_add(script, "1 %d begin a; 1 %d probe p%0*d; 1 %d end b", 9 * i, 9 * i + 2,
                   1 + i % 100, 0, 9 * i + 5);
    script_close(script);
    cr_assert_str_eq(sh_ok("nanolap export -f csv t.lap | awk -F, 'NR > 1 { ns += $8; "
                           "bytes += length($5); odd += NF != 18 } END { print ns, bytes, odd }'"),
                     "100000 1050000 0\n");
    sh_ok("nanolap export -f perfetto t.lap -o t.json");
    json_t *trace = json_load_file("t.json", 0, NULL);
    cr_assert_eq(json_array_size(json_at(trace, "traceEvents")), 3 + 4 * 20000);
    json_decref(trace);
    assert_contains(sh("nanolap export -f perfetto t.lap -o /dev/full").err, "No space left");
}

Test(export, sqlite_answers_queries)
{
    write_trace();
    sh_ok("nanolap export -f sqlite t.lap -o d");
    expect_rows("PRAGMA user_version; PRAGMA integrity_check", "1;ok;");
    expect_rows("SELECT count(*), sum(ns), sum(handoff), max(segments.tag), total_ns FROM segments "
                "JOIN transactions ON id = transaction_id",
                "8|100.0|1|=1|100.0;");
    expect_rows("SELECT name, parent, recursion, inclusive, exclusive FROM tree "
                "JOIN metrics ON node = id WHERE metric = 'ns' ORDER BY id",
                "f|NULL|0|30|15;f|0|1|15|15;");
    expect_rows("SELECT tid, sum(exclusive) FROM thread_metrics JOIN threads ON thread = id "
                "WHERE metric = 'calls'",
                "1|2;");
    expect_rows("SELECT id FROM transactions INDEXED BY transactions_by_total ORDER BY total_ns",
                "1;");
}

Test(export, sqlite_holds_several_inputs)
{
    write_counted_traces();
    write_file("x'; DROP TABLE tree; --", "main;it's \"so\" 3\n");
    sh_ok("nanolap export -f sqlite a.lap x* b.lap --metric 'ns_=cycles' -o d");
    expect_rows("SELECT id, input, cycles, \"page-faults\", ipc, ns_ FROM transactions",
                "1|1|100|NULL|1.3|100;2|1|NULL|NULL|NULL|NULL;3|2|50|3|NULL|50;");
    expect_rows("SELECT input, value FROM meta WHERE key IN ('path', 'host', 'incomplete')",
                "1|a.lap;1|alpha;1|1;2|b.lap;2|0;");
    expect_rows("SELECT name FROM tree ORDER BY id", "main;it's \"so\";");
}

Test(export, mistakes_are_named_and_leave_the_old_file)
{
    static const char *const cases[][2] = {
        {"-f xml t.lap", "--format takes callgrind"},
        {"-f csv", "name an input"},
        {"-f csv missing.lap", "missing.lap: cannot read it"},
        {"-f csv old", "old is an input"},
        {"-f csv t.lap --around 1", "--around does not apply"},
        {"-f csv t.lap --table segments --cutoff 1", "--cutoff does not apply"},
        {"-f csv t.lap --table rows", "--table takes"},
        {"-f csv s.folded --table segments", "s.folded holds a call tree"},
        {"-f csv t.lap --where 'has(bak)'", "Did you mean 'back'"},
        {"-f csv t.lap --metric x=cycles", "cycles"},
        {"-f folded t.lap --where 'total > 1'", "--where does not apply"},
        {"-f folded t.lap --metric cycles", "no metric 'cycles'"},
        {"-f callgrind t.lap --table tree", "--table does not apply"},
        {"-f callgrind t.lap --cutoff 101", "--cutoff"},
        {"-f cubex t.lap --metric ns", "holds every metric"},
        {"-f sqlite t.lap --route in,nowhere", "no point is named 'nowhere'"},
        {"-f sqlite s.folded --by total", "--by does not apply"},
        {"-f perfetto t.lap --around 2", "no transaction 2"},
        {"-f perfetto t.lap --margin 1us", "--margin goes with --around"},
        {"-f perfetto t.lap --fold", "--fold does not apply"},
        {"-f perfetto t.lap t.lap", "one trace"},
        {"-f perfetto s.folded", "s.folded holds a call tree"},
    };
    write_trace();
    write_file("s.folded", "a;b 1\n");
    write_file("old", "old 1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap export %s -o old", cases[i][0]);
        cr_assert_eq(result.status, 2, "%s", cases[i][0]);
        assert_contains(result.err, cases[i][1]);
    }
    cr_assert_str_eq(sh_ok("cat old*"), "old 1\n");
}

Test(export, a_failed_write_leaves_nothing)
{
    struct script *script = script_open("t.lap");
    for (int i = 0; i < 500; i++)
        script_add(script, "1 %d txn_scope r%d; 1 %d txn_scope_end r%d", 9 * i, i, 9 * i + 5, i);
    script_close(script);
    const char *formats[] = {"callgrind", "folded", "cubex", "csv", "sqlite", "perfetto"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct result result =
            sh("ulimit -f 1; nanolap export -f %s t.lap -o made", formats[i]);
        cr_assert_eq(result.status, 2, "%s", formats[i]);
        assert_contains(result.err, "cannot write");
        cr_assert_neq(sh("ls made*").status, 0, "%s", formats[i]);
    }
    assert_contains(sh("nanolap export -f perfetto t.lap -o /dev/full").err, "No space left");
}
