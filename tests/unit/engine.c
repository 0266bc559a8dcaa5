/* The rules of docs/numbers.md, with made-up times and exact answers. */
#include "tests/support/outcome.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

static void check(const char *lines, const char *expected)
{
    const char *got = outcome_of(lines);
    cr_expect(strcmp(got, expected) == 0, "\n%s\n gave '%s'\n  not '%s'", lines, got, expected);
}

static void check_with(struct query_options options, const char *lines, const char *expected)
{
    script_write("t.lap", lines);
    const char *got = outcome_of_file("t.lap", options);
    cr_expect(strcmp(got, expected) == 0, "\n%s\n gave '%s'\n  not '%s'", lines, got, expected);
}

Test(engine, a_transaction_is_the_points_from_begin_to_end)
{
    check("1 5 probe x; 1 10 begin a; 1 20 data b 7; 1 25 tag t GET; 1 30 end c; 1 40 probe x",
          "a@10 b@20 t@25 c@30");
    check("1 10 begin a; 2 11 begin b; 1 12 end c; 2 13 end d", "a@10 c@12 / b@11 d@13");
    check("1 1 begin a; 1 2 scope s; 1 3 scope_end s; 1 4 end z", "a@1 s.begin@2 s.end@3 z@4");
    check("1 1 begin a; 1 2 scope s; 1 4 end z", "a@1 s.begin@2 z@4");
}

Test(engine, points_belong_to_all_that_are_open_and_the_innermost_ends)
{
    check("1 1 txn_scope s; 1 2 begin a; 1 3 probe p; 1 4 end z; 1 5 txn_scope_end s",
          "a@2 p@3 z@4 / s.begin@1 a@2 p@3 z@4 s.end@5");
    check("1 1 txn_scope s; 1 2 begin a; 1 3 cancel c; 1 5 txn_scope_end s",
          "s.begin@1 a@2 c@3 s.end@5 | cancelled=1");
    check("1 1 txn_scope s; 1 2 begin a; 1 3 suspend q 9; 1 5 txn_scope_end s; 2 6 resume r 9;"
          "2 7 end z",
          "a@2 q@3 ~r@6 z@7 / s.begin@1 a@2 q@3 s.end@5");
}

Test(engine, a_begin_or_resume_abandons_the_innermost)
{
    check("1 1 begin a; 1 2 probe p; 1 3 begin a; 1 4 end z", "a@3 z@4 | abandoned=1");
    check("1 1 begin a; 1 2 suspend q 9; 2 3 begin b; 2 4 resume r 9; 2 5 end z",
          "a@1 q@2 ~r@4 z@5 | abandoned=1");
    check("1 1 begin a; 1 2 suspend q 9; 2 3 txn_scope s; 2 4 resume r 9; 2 5 end z;"
          "2 6 txn_scope_end s",
          "a@1 q@2 ~r@4 z@5 / s.begin@3 r@4 z@5 s.end@6");
}

Test(engine, a_txn_scope_always_nests)
{
    check("1 1 begin a; 1 2 txn_scope s; 1 3 txn_scope_end s; 1 4 end z",
          "a@1 s.begin@2 s.end@3 z@4 / s.begin@2 s.end@3");
    check("1 1 txn_scope s; 1 2 txn_scope s; 1 3 txn_scope_end s; 1 4 txn_scope_end s",
          "s.begin@1 s.begin@2 s.end@3 s.end@4 / s.begin@2 s.end@3");
}

Test(engine, leaving_a_txn_scope_abandons_what_is_open_inside)
{
    check("1 1 txn_scope s; 1 2 begin a; 1 3 txn_scope_end s",
          "s.begin@1 a@2 s.end@3 | abandoned=1");
    check("1 1 txn_scope s; 1 2 txn_scope jumped; 1 3 txn_scope_end s",
          "s.begin@1 jumped.begin@2 s.end@3 | abandoned=1");
}

Test(engine, leaving_a_settled_txn_scope_ends_nothing)
{
    check("1 1 begin a; 1 2 txn_scope s; 1 3 suspend q 9; 1 4 txn_scope_end s; 1 5 end z;"
          "2 6 resume r 9; 2 7 end y",
          "a@1 s.begin@2 q@3 s.end@4 z@5 / s.begin@2 q@3 ~r@6 y@7");
    check("1 1 txn_scope s; 1 2 end z; 1 3 txn_scope_end s", "s.begin@1 z@2");
    check("1 1 txn_scope s; 1 2 cancel c; 1 3 txn_scope_end s", " | cancelled=1");
    check("1 1 txn_scope s; 1 2 txn_scope s; 1 3 cancel c; 1 4 txn_scope_end s;"
          "1 5 txn_scope_end s",
          "s.begin@1 s.begin@2 c@3 s.end@4 s.end@5 | cancelled=1");
}

Test(engine, a_resume_continues_what_waits_on_its_key_in_its_process)
{
    const char *two = "1/1 1 begin a; 1/1 2 suspend q 9; 2/2 3 resume r 9; 2/2 4 end z";
    check(two, " | no_suspend=1 | never_resumed=1");
    check_with((struct query_options){.join_processes = true}, two, "a@1 q@2 ~r@3 z@4");
    check("2 5 resume r -1; 2 6 end y; 2 7 resume r 0; 2 8 end z;"
          "1 1 begin a; 1 2 suspend q 0; 1 3 begin b; 1 4 suspend q -1",
          "a@1 q@2 ~r@7 z@8 / b@3 q@4 ~r@5 y@6");
}

Test(engine, hand_offs_at_one_tick_match_up)
{
    check("1 5 resume r 9; 1 5 end z; 2 5 begin a; 2 5 suspend q 9", "a@5 q@5 ~r@5 z@5");
    check("1 1 begin a; 1 2 suspend q 9; 1 5 begin b; 1 5 suspend q 9;"
          "2 5 resume r 9; 2 6 end z; 2 7 resume r 9; 2 8 end z",
          "a@1 q@2 ~r@5 z@6 / b@5 q@5 ~r@7 z@8");
    check("1 5 resume r 9; 1 5 end z; watermark 5; 2 5 begin a; 2 5 suspend q 9",
          "a@5 q@5 ~r@5 z@5");
}

Test(engine, events_wait_for_a_watermark_that_lags)
{
    check("2 9 resume r 9; 2 10 end z; watermark 1; watermark 1; watermark 2;"
          "1 5 begin a; 1 6 suspend q 9",
          "a@5 q@6 ~r@9 z@10");
}

Test(engine, a_second_suspend_breaks_both_and_the_key_recovers)
{
#define CLASH "1 1 begin a; 1 2 suspend q 9; 1 3 begin a; 1 4 suspend q 9;"
#define AGAIN "1 10 begin b; 1 11 suspend q 9; 2 12 resume r 9; 2 13 end z"
    check(CLASH, " | key_reused=2");
    check(CLASH "2 5 resume r 9; 2 6 end z; 2 7 resume r 9; 2 8 end z;" AGAIN,
          "b@10 q@11 ~r@12 z@13 | key_reused=2");
    check(CLASH "2 5 resume r 9; 2 6 end z;" AGAIN, "b@10 q@11 ~r@12 z@13 | key_reused=2");
    check(CLASH AGAIN, " | key_reused=3");
    check(CLASH "2 5 resume r 9; 2 6 resume r 9; 2 7 resume r 9", " | no_suspend=1 | key_reused=2");
}

Test(engine, each_resume_of_a_fanout_continues_a_copy)
{
    check("1 1 begin a; 1 2 fanout f 9; 1 3 resume r 9; 1 4 end y; 2 5 resume r 9; 2 6 end z;"
          "1 7 begin b; 1 8 fanout f 9; 1 9 resume r 9; 1 10 end y",
          "a@1 f@2 ~r@3 y@4 / a@1 f@2 ~r@5 z@6 / b@7 f@8 ~r@9 y@10");
    check("1 1 begin a; 1 2 fanout f 9", " | never_resumed=1");
    check("1 1 begin a; 1 2 fanout f 9; 1 3 begin b; 1 4 fanout f 9; 1 5 resume r 9; 1 6 end z",
          "b@3 f@4 ~r@5 z@6 | never_resumed=1");
}

Test(engine, a_resume_continues_all_that_are_parked)
{
#define PARKED "1 1 begin a; 1 2 park p 9; 1 3 begin b; 1 4 park p 9;"
    check(PARKED "2 5 resume r 9; 2 6 end z; 2 7 resume r 9; 2 8 end z",
          "a@1 p@2 ~r@5 z@6 / b@3 p@4 ~r@5 z@6 | no_suspend=1");
    check(PARKED, " | never_resumed=2");
    check(PARKED "2 5 resume r 9; 2 6 cancel c", " | cancelled=2");
    check(PARKED "2 5 resume r 9; 2 6 suspend q 8; 3 7 resume s 8; 3 8 end z",
          "a@1 p@2 ~r@5 q@6 ~s@7 z@8 / b@3 p@4 ~r@5 q@6 ~s@7 z@8");
    check("1 1 begin a; 1 2 fanout f 9; 1 3 resume r 9; 1 4 park p 8; 1 5 resume r 9; 1 6 park p 8;"
          "1 7 resume w 8; 1 8 end z",
          "a@1 f@2 ~r@3 p@4 ~w@7 z@8 / a@1 f@2 ~r@5 p@6 ~w@7 z@8");
}

Test(engine, a_broken_chain_counts_once)
{
    check("1 1 end z", " | no_begin=1");
    check("1 1 cancel c", " | no_begin=1");
    check("1 1 txn_scope_end s", " | no_begin=1");
    check("1 1 suspend q 9; 2 2 resume r 9; 2 3 park p 8; 3 4 resume s 8; 3 5 end z",
          " | no_begin=1");
    check("2 2 resume r 9; 2 3 fanout f 8; 3 4 resume s 8; 3 5 end z; 3 6 resume s 8",
          " | no_suspend=1");
    check("1 1 begin a; 1 2 gap 3; 1 3 suspend q 9; 2 4 resume r 9; 2 5 end z", " | lost_events=1");
}

Test(engine, what_is_open_at_the_end_is_incomplete)
{
    check("1 1 txn_scope s; 1 2 begin a", " | still_open=2");
    check("1 1 begin a; 1 2 suspend q 9", " | never_resumed=1");
    check("1 1 begin a; 1 2 exit; 1 3 end z", " | no_begin=1 | still_open=1");
    check("1 1 begin a; 1 2 suspend q 9; 1 3 exit; watermark 4; 2 5 resume r 9; 2 6 end z",
          "a@1 q@2 ~r@5 z@6");
}

Test(engine, a_forked_child_inherits_no_transaction)
{
    check("1/1 1 begin a; 2/2 2 end z; 1/1 3 end z", "a@1 z@3 | no_begin=1");
}

Test(engine, lost_events_break_their_own_thread_only)
{
    check("1 1 begin a; 2 2 begin b; 1 3 gap 5; 1 4 end z; 2 5 end z; 1 6 begin a; 1 7 end z",
          "a@6 z@7 / b@2 z@5 | lost_events=1");
    check("1 1 txn_scope s; 1 2 gap 1; 1 3 begin a; 1 4 end z; 1 5 txn_scope_end s",
          "a@3 z@4 | lost_events=1");
}

Test(engine, only_lost_hand_offs_break_what_waits)
{
#define WAITING "1 1 begin a; 1 2 suspend q 9; 2 8 resume r 9; 2 9 end z;"
    check(WAITING "3 3 probe p; 3 5 gap 4", "a@1 q@2 ~r@8 z@9");
    check(WAITING "3 3 probe p; 3 5 gap 4 1", " | lost_events=1");
    check(WAITING "3 10 probe p; 3 11 gap 4 1", "a@1 q@2 ~r@8 z@9");
    check(WAITING "7/3 3 probe p; 7/3 5 gap 4 1", "a@1 q@2 ~r@8 z@9");
    check(WAITING "3 3 probe p; 3 4 gap 4 1; 1 5 begin b; 1 6 suspend q 9", " | lost_events=2");
}

Test(engine, a_toggle_breaks_what_it_overlaps_in_its_process)
{
    check("1 1 begin a; 1 2 end z; 1 3 begin a; 1 4 toggle 5; 1 6 end z; 1 7 begin a; 1 8 end z;"
          "7/7 1 begin b; 7/7 9 end z",
          "a@1 z@2 / a@7 z@8 / b@1 z@9 | toggled=1");
    check("1 1 begin a; 1 2 suspend q 9; 1 3 toggle 4; 2 5 resume r 9; 2 6 end z", " | toggled=1");
    check("1 1 begin a; 1 3 toggle 4; 1 5 begin a; 1 6 end z", "a@5 z@6 | toggled=1");
    check("1 1 toggle 9223372036854775807; 1 2 begin a; 1 3 end z; watermark 4; 1 1 toggle 5;"
          "1 6 begin a; 1 7 end z",
          "a@6 z@7 | toggled=1");
}

Test(engine, time_that_runs_backwards_is_incomplete)
{
    check("1 5 begin a; 1 4 probe p; 1 6 end z; 1 7 begin a; 1 7 end z", "a@7 z@7 | clock=1");
    check("1 5 begin a; 1 4 suspend q 9; 2 6 resume r 9; 2 7 end z", " | clock=1");
    check("1 4 begin a; 1 5 suspend q 9; 2 7 resume r 9; 2 6 end z", " | clock=1");
    check("1 4 begin a; 1 6 suspend q 9; 1 5 resume r 9; 1 7 end z", " | clock=1");
}

Test(engine, a_jump_of_the_clock_breaks_its_pass)
{
    struct script *script = script_open("t.lap");
    script_add(script, "1 1 begin a; 1 2 end z; 1 3 begin a; watermark 4; 1 5 end z; 1 6 begin a");
    script_record(script, &(struct record){RECORD_JUMP, .ticks = 7});
    script_add(script, "watermark 7; 1 8 end z; 1 9 begin a; 1 10 end z");
    script_close(script);
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){0}),
                     "a@1 z@2 / a@9 z@10 | clock=2");
}

Test(engine, no_hand_off_is_matched_across_damage_however_the_watermark_lags)
{
    struct script *script = script_open("t.lap");
    script_record(script, &(struct record){RECORD_EVENTS, .events = {2, 1, -1}});
    script_add(script, "1 10 begin a; 1 11 suspend q 9; watermark 1; watermark 1; watermark 1;"
                       "2 20 resume r 9; 2 21 end z; watermark 22;"
                       "1 30 begin a; 1 31 suspend q 9; 2 32 resume r 9; 2 33 end z");
    script_close(script);
    cr_assert_str_eq(outcome_of_file("t.lap", (struct query_options){0}),
                     "a@30 q@31 ~r@32 z@33 | damaged=1");
}

Test(engine, begin_at_adds_an_earlier_point)
{
    check("1 50 begin_at a 20; 1 60 end z", "a.arrived@20 ~a@50 z@60");
    check("1 50 begin_at a -20; 1 60 end z", "a.arrived@-20 ~a@50 z@60");
    check("1 50 begin_at a 55; 1 60 end z", " | clock=1");
    check("1 50 begin_at a -1700000000000000000; 1 60 end z", " | clock=1");
    check("1 50 begin_at a -1699999000000000000; 1 60 end z", " | clock=1");
}

Test(engine, counters_are_unknown_across_a_hand_off_or_when_not_running)
{
    check("counter c; counter d; 1 1 begin a | 10 5; 1 2 suspend q 9 | 13 5;"
          "2 3 resume r 9 | 100 -; 2 4 probe p | 107 8; 2 5 end z | 107 9",
          "a@1 q@2[3,0] ~r@3[-,-] p@4[7,-] z@5[0,1]");
    check("counter c; 1 1 begin a | 10; 1 2 end z | 9", "a@1 z@2[-]");
}

Test(engine, os_events_are_charged_to_their_segment)
{
    const struct query_options os = {.os = true};
    check_with(os,
               "1 0 os watched; 1 1 begin a; 1 2 os preempted 0; 1 12 os running 1; 1 13 probe p;"
               "1 14 os fault; 1 15 os blocked 1; 1 20 os running 1; 1 21 end z",
               "a@1 p@13[10,0,1,1,0] z@21[0,5,1,0,1]");
    check_with(os, "1 1 begin a; 1 2 end z", "a@1 z@2[-,-,-,-,-]");
    check_with(os, "1 0 os watched; 1 1 begin a; 1 2 os unwatched; 1 3 os watched; 1 4 end z",
               "a@1 z@4[-,-,-,-,-]");
}

Test(engine, any_points_can_be_chosen_as_begin_and_end)
{
    check_with((struct query_options){.begin = "p", .end = "q"},
               "1 1 begin a; 1 2 probe p; 1 3 end z; 1 4 probe q", "p@2 z@3 q@4");
    check_with((struct query_options){.begin = "p", .end = "p"},
               "1 1 probe p; 1 2 probe p; 1 3 probe p", "p@1 p@2 / p@2 p@3 | still_open=1");
    check_with((struct query_options){.begin = "q", .end = "r"},
               "1 1 begin a; 1 2 suspend q 9; 2 3 resume r 9; 2 4 end z", "q@2 ~r@3");
}

Test(engine, outcomes_are_counted_by_probe)
{
    script_write("t.lap", "1 1 begin a; 1 2 cancel beat; 1 3 begin a; 1 4 probe p; 1 5 begin a;"
                          "1 6 suspend q 9; 1 7 end z");
    struct query query = {0};
    struct error error;
    cr_assert_eq(query_read(&query, "t.lap", &error), 0);
    const struct tally_row *rows = query.tally.by_name.items;
    cr_assert_eq(rows[names_find(&query.names, "beat")].counts[OUTCOME_CANCELLED], 1);
    cr_assert_eq(rows[names_find(&query.names, "p")].counts[OUTCOME_ABANDONED], 1);
    cr_assert_eq(rows[names_find(&query.names, "q")].counts[OUTCOME_NEVER_RESUMED], 1);
    cr_assert_eq(rows[names_find(&query.names, "z")].counts[OUTCOME_NO_BEGIN], 1);
    cr_assert_eq(tally_incomplete(&query.tally), 2);
    query_free(&query);
}
