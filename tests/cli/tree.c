#include "tests/support/script.h"
#include "tests/support/shell.h"

/* main(100) calls f(60), which calls g(30), which calls f(10); and then g(20). */
static const char recursive[] =
    "1 0 scope main; 1 10 scope f; 1 20 scope g; 1 30 scope f; 1 40 scope_end f;"
    "1 50 scope_end g; 1 70 scope_end f; 1 75 scope g; 1 95 scope_end g; 1 100 scope_end main";

/* Each node as NAME:INCLUSIVE/EXCLUSIVE. */
static const char *rows(const char *arguments, const char *metric)
{
    static char text[1024];
    text[0] = '\0';
    json_t *nodes = json_at(sh_json("nanolap tree %s --json", arguments), "nodes"), *node;
    size_t i;
    json_array_foreach(nodes, i, node)
    {
        char *end = strchr(text, '\0');
        end += sprintf(end, "%s%s", i ? " " : "", json_string_value(json_at(node, "name")));
        for (int self = 0; self < 2; self++) {
            json_t *value =
                json_object_get(json_at(node, self ? "exclusive" : "inclusive"), metric);
            end += sprintf(end, json_is_null(value) ? "%c-" : "%c%g", ":/"[self],
                           json_number_value(value));
        }
    }
    return text;
}

Test(tree, lists_call_paths_depth_first)
{
    script_write("a.lap", recursive);
    cr_assert_str_eq(rows("a.lap", "ns"), "main:100/20 f:60/30 g:30/20 f:10/10 g:20/20");
    cr_assert_str_eq(rows("- < a.lap", "calls"), "main:5/1 f:3/1 g:2/1 f:1/1 g:1/1");
    json_t *tree = sh_json("nanolap tree a.lap --json");
    cr_assert(json_is_null(json_at(tree, "nodes.0.parent")));
    cr_assert_eq(number_at(tree, "nodes.3.parent"), 2);
    cr_assert_eq(number_at(tree, "nodes.3.level"), 3);
    assert_contains(sh_ok("nanolap tree a.lap"), " 60 ns   60.0%  30 ns  30.0%      1   1    f\n");
}

Test(tree, flat_view_counts_only_outermost_activations)
{
    script_write("a.lap", recursive);
    cr_assert_str_eq(rows("a.lap --flat", "ns"), "f:60/40 g:50/40 main:100/20");
    cr_assert_str_eq(rows("a.lap --flat --sort inclusive --top 1", "ns"), "main:100/20");
    cr_assert_str_eq(rows("a.lap --flat --node main/f", "ns"), "f:60/40 g:30/20");
}

Test(tree, shows_one_level_or_one_functions_children)
{
    script_write("a.lap", recursive);
    cr_assert_str_eq(rows("a.lap --level 1", "ns"), "f:60/30 g:20/20");
    cr_assert_str_eq(rows("a.lap --children main --top 1", "ns"), "main:100/20 f:60/30");
    cr_assert_str_eq(rows("a.lap --children g", "ns"), "g:50/40 f:10/10");
    cr_assert_str_eq(rows("a.lap --depth 1", "ns"), "main:100/20 f:60/30 g:20/20");
    cr_assert_str_eq(rows("a.lap --top 3", "ns"), "main:100/20 f:60/30 g:30/20");
    assert_contains(sh_ok("nanolap tree a.lap --top 3"), "Not shown: 2 smaller rows");
    assert_contains(sh_ok("nanolap tree a.lap --level 9"), "No call path is at level 9");
}

Test(tree, nodes_go_by_id_short_path_or_full_path)
{
    script_write("a.lap", recursive);
    const char *const forms[] = {"a.lap --node 2", "a.lap --node g,2", "a.lap --node main/f/g"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        cr_assert_str_eq(rows(forms[i], "ns"), "g:30/20 f:10/10");
    assert_contains(sh_ok("nanolap tree a.lap --label full"), "main/f/g/f\n");
    assert_contains(sh_ok("nanolap tree a.lap --label short --json"), "\"path\": \"f,3\"");
}

Test(tree, threads_show_their_imbalance)
{
    script_write("a.lap", "1 0 scope w; 1 10 scope_end w; 2 0 scope w; 2 30 scope_end w;"
                          "3 0 scope idle; 3 1 scope_end idle");
    json_t *tree = sh_json("nanolap tree a.lap --threads --json");
    cr_assert_eq(number_at(tree, "nodes.0.imbalance"), 1.5);
    cr_assert_eq(number_at(tree, "nodes.0.imbalance_all"), 2.25);
    cr_assert_eq(number_at(tree, "nodes.0.threads.1.inclusive.ns"), 30);
    assert_contains(sh_ok("nanolap tree a.lap --threads"), "0.50x      1      | 100/1\n");
}

Test(tree, runs_with_different_counters_make_one_profile)
{
    script_write("a.lap", "counter cycles; 1 0 scope m | 0; 1 10 scope x | 5;"
                          "1 20 scope_end x | 25; 1 80 scope_end m | 70");
    script_write("b.lap", "counter misses; 7 0 scope m | 0; 7 100 scope_end m | 9");
    cr_assert_str_eq(rows("a.lap b.lap", "cycles"), "m:70/50 x:20/20");
    cr_assert_str_eq(rows("a.lap b.lap", "misses"), "m:9/9 x:-/-");
    cr_assert_str_eq(rows("a.lap b.lap", "ns"), "m:90/85 x:5/5");
    cr_assert_str_eq(rows("a.lap b.lap", "ns@2"), "m:100/100 x:-/-");
    cr_assert_eq(number_at(sh_json("nanolap tree a.lap b.lap --json"), "nodes.0.spread.ns"), 0.2);
    const struct result text = sh("nanolap tree a.lap b.lap");
    assert_contains(text.out, "misses@2");
    assert_contains(text.err, "run 2 (b.lap) has 1 of the 2 call paths");
}

Test(tree, a_counter_that_stopped_is_not_available)
{
    script_write("a.lap", "counter c; 1 0 scope a | 0; 1 5 scope_end a | -;"
                          "1 6 scope b | 3; 1 9 scope_end b | 7");
    cr_assert_str_eq(rows("a.lap", "c"), "a:-/- b:4/4");
}

Test(tree, unmatched_regions_are_counted_and_left_out)
{
    script_write("a.lap", "1 0 scope a; 1 1 scope jumped; 1 2 scope b; 1 5 scope_end b;"
                          "1 9 scope_end a; 1 10 scope lost; 1 11 gap 4; 1 12 scope_end lost");
    cr_assert_str_eq(rows("a.lap", "ns"), "a:9/6 b:3/3");
    cr_assert_eq(number_at(sh_json("nanolap tree a.lap --json"), "unmatched"), 2);
    assert_contains(sh("nanolap tree a.lap").err, "2 unmatched regions are left out");
}

Test(tree, os_events_become_metrics)
{
    script_write("a.lap", "1 0 os watched; 1 10 scope a; 1 20 os blocked; 1 50 os running;"
                          "1 55 os fault; 1 60 scope_end a");
    cr_assert_str_eq(rows("a.lap --os", "os.blocked"), "a:30/30");
    cr_assert_str_eq(rows("a.lap --os", "os.faults"), "a:1/1");
}

Test(tree, depth_ten_thousand_fits_the_terminal)
{
    struct script *script = script_open("deep.lap");
    for (int i = 0; i < 20000; i++)
        script_add(script, "1 %d %s r", i, i < 10000 ? "scope" : "scope_end");
    script_close(script);
    cr_assert_str_eq(rows("deep.lap --flat", "ns"), "r:19999/19999");
    cr_assert_str_eq(rows("deep.lap --level 9999", "ns"), "r:1/1");
    assert_contains(sh_ok("nanolap tree deep.lap --all | tail -1"), "[9999] r\n");
}

Test(tree, names_cannot_drive_the_terminal)
{
    script_write("a.lap", "1 0 scope \033[2J; 1 5 scope_end \033[2J");
    assert_contains(sh_ok("nanolap tree a.lap"), "\\x1b[2J");
    cr_assert_not(strchr(sh_ok("nanolap regions a.lap; nanolap advise a.lap"), '\033'));
}

Test(tree, mistakes_name_their_cause)
{
    script_write("a.lap", recursive);
    static const char *const cases[][2] = {
        {"", "name a trace"},
        {"missing.lap", "missing.lap"},
        {"a.lap --children mian", "Did you mean 'main'?"},
        {"a.lap --node 99", "no node has the id"},
        {"a.lap --metric cycles", "The input has: ns, calls."},
        {"a.lap --flat --level 1", "only one of"},
        {"a.lap --label long", "name, short or full"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap tree %s", cases[i][0]);
        cr_assert_eq(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

Test(tree, a_trace_without_regions_says_how_to_get_some)
{
    script_write("a.lap", "1 0 begin a; 1 5 end b");
    cr_assert_str_eq(rows("a.lap --flat", "ns"), "");
    assert_contains(sh("nanolap tree a.lap").err, "NANOLAP_SCOPE");
    assert_contains(sh_ok("nanolap regions a.lap"), "0 regions");
}

Test(tree, a_long_cpp_name_keeps_what_it_is_called)
{
    write_file("a.txt",
               "main;std::map<int, std::vector<long, std::allocator<long> > >::find(int) 5\n"
               "main;book::Side<book::Level<long, unsigned long> >::operator<<(book::Order const&, "
               "book::Price const&) const 4\n"
               "main;less<int>(int, int) 3\n");
    const char *text = sh_ok("nanolap tree a.txt");
    assert_contains(text, " std::map<..>::find(int)\n");
    assert_contains(text, " book::Side<..>::operator<<(..) const\n");
    assert_contains(text, " less<int>(int, int)\n");
    assert_contains(sh_ok("nanolap tree a.txt --json --node less"), "less<int>(int, int)");
}

Test(tree, the_top_rows_are_the_start_of_the_whole_order)
{
    sh_ok("for i in $(seq 300); do echo \"f$i $((i * 37 %% 101))\"; done >a.txt\n"
          "ids() { nanolap tree a.txt --flat --json \"$@\" | grep -o '\"id\": [0-9]*'; }\n"
          "for top in 1 7 149 400; do cmp <(ids --top $top) <(ids | head -$top) || exit; done\n"
          "test $(ids --top 7 | wc -l) = 7");
}
