#include <math.h>

#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

static json_t *export_events(const char *options)
{
    return json_at(sh_json("nanolap export -f perfetto t.lap %s", options), "traceEvents");
}

static const char *text_at(json_t *event, const char *key)
{
    return json_string_value(json_at(event, key)) ?: "";
}

static long ns_at(json_t *event, const char *key)
{
    return lround(json_number_value(json_at(event, key)) * 1000);
}

/* The events of one phase and category, in order, as "NAME@TID:START+DURATION;" in nanoseconds. */
static void expect_events(json_t *events, const char *phase, const char *category,
                          const char *wanted)
{
    char text[2048] = "", *out = text;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(text_at(event, "ph"), phase) != 0 ||
            strcmp(text_at(event, "cat"), category) != 0)
            continue;
        out += sprintf(out, "%s@%.0f:%ld", text_at(event, "name"), number_at(event, "tid"),
                       ns_at(event, "ts"));
        out += ns_at(event, "dur") ? sprintf(out, "+%ld;", ns_at(event, "dur")) : sprintf(out, ";");
    }
    cr_expect_str_eq(text, wanted, "%s/%s: %s", phase, category, text);
}

static json_t *event_named(json_t *events, const char *name)
{
    for (size_t i = 0; i < json_array_size(events); i++)
        if (strcmp(text_at(json_array_get(events, i), "name"), name) == 0)
            return json_array_get(events, i);
    cr_assert_fail("no event is named %s", name);
    return NULL;
}

Test(perfetto, handoffs_are_flows_and_shared_stretches_appear_once)
{
    script_write("t.lap",
                 "1 10 begin read; 1 20 fanout split 1;"
                 "2 30 resume one 1; 2 35 park done 2; 2 40 resume one 1; 2 48 park done 2;"
                 "3 50 resume write 2; 3 60 end sent");
    json_t *events = export_events("");
    expect_events(events, "X", "",
                  "read -> split@1:10+10;one -> done@2:30+5;write -> sent@3:50+10;"
                  "one -> done@2:40+8;");
    expect_events(events, "s", "handoff", "handoff@1:20;handoff@2:35;handoff@1:20;handoff@2:48;");
    expect_events(events, "f", "handoff", "handoff@2:30;handoff@3:50;handoff@2:40;handoff@3:50;");
    expect_events(events, "X", "handoff",
                  "split@1:20;one@2:30;done@2:35;write@3:50;one@2:40;done@2:48;");
    expect_events(events, "b", "txn", "read@1:10;read@1:10;");
    expect_events(events, "i", "point", "");
}

Test(perfetto, nested_transactions_do_not_repeat_segments)
{
    script_write("t.lap", "1 10 txn_scope a; 1 20 txn_scope b; 1 25 probe p; 1 30 txn_scope_end b;"
                          "1 40 txn_scope_end a");
    expect_events(export_events(""), "X", "",
                  "b.begin -> p@1:20+5;p -> b.end@1:25+5;a.begin -> b.begin@1:10+10;"
                  "b.end -> a.end@1:30+10;b@1:20+10;a@1:10+30;");
}

static void write_two_transactions(void)
{
    script_write("t.lap", "1 1 os watched 3; 1 5 scope main; 1 7 data idle -4;"
                          "1 10 begin in; 1 12 scope quick; 1 14 scope_end quick; 1 15 os fault 3;"
                          "1 20 end out; 1 50000 begin in; 1 50010 scope slow;"
                          "1 50020 os preempted 3; 1 50300 os running 3; 1 50400 scope_end slow;"
                          "1 50500 end out; 1 90000 begin in; 1 90010 tag cmd \"\\;"
                          "1 90020 cancel skip; 1 99000 scope_end main; 1 99500 gap 7");
}

Test(perfetto, shows_os_events_losses_and_points_outside_transactions)
{
    write_two_transactions();
    json_t *events = export_events("");
    expect_events(events, "i", "os",
                  "watched@1:1;page_fault@1:15;preempted@1:50020;running@1:50300;");
    expect_events(events, "i", "point", "idle@1:7;in@1:90000;cmd@1:90010;skip@1:90020;");
    cr_assert_eq(number_at(event_named(events, "idle"), "args.data1"), -4);
    cr_assert_str_eq(text_at(event_named(events, "cmd"), "args.tag"), "\"\\");
    cr_assert_eq(number_at(event_named(events, "lost_events"), "args.count"), 7);
    cr_assert_eq(number_at(event_named(events, "slow.begin -> slow.end"), "args.preempted_ns"),
                 280);
}

Test(perfetto, where_keeps_only_what_the_chosen_transactions_meet)
{
    write_two_transactions();
    json_t *events = export_events("--where 'total > 100ns'");
    expect_events(events, "X", "",
                  "in -> slow.begin@1:50000+10;slow.begin -> slow.end@1:50010+390;"
                  "slow.end -> out@1:50400+100;slow@1:50010+390;main@1:5+98995;");
    expect_events(events, "i", "os", "preempted@1:50020;running@1:50300;");
    expect_events(events, "i", "point", "");
}

Test(perfetto, around_keeps_a_window_and_cuts_regions_to_it)
{
    write_two_transactions();
    json_t *events = export_events("--around 2");
    expect_events(events, "b", "txn", "in@1:50000;");
    cr_assert_eq(ns_at(event_named(events, "main"), "dur"), 20500);
    cr_assert_eq(number_at(event_named(events, "main"), "args.whole_ns"), 98995);
    expect_events(export_events("--around 2 --margin 50us"), "b", "txn", "in@1:10;in@1:50000;");
}

Test(perfetto, a_route_goes_under_its_transaction)
{
    write_two_transactions();
    expect_events(export_events("--route in,slow.end"), "e", "txn",
                  "in -> slow.end@1:50400;in@1:50400;");
}

Test(perfetto, says_what_it_leaves_out)
{
    script_write("t.lap", "1 10 scope open; 1 20 begin in");
    const char *notes = sh("nanolap export -f perfetto t.lap").err;
    assert_contains(notes, "incomplete transactions are left out: 1.");
    assert_contains(notes, "unmatched regions are left out: 1.");
}

Test(perfetto, an_arrival_before_the_recording_starts_at_zero)
{
    script_write("t.lap", "1 100 begin_at in -400; 1 130 end out");
    json_t *events = export_events("");
    expect_events(events, "b", "txn", "in.arrived@1:0;");
    expect_events(events, "X", "", "in -> out@1:100+30;");
    cr_assert_eq(number_at(event_named(events, "in.arrived"), "args.total_ns"), 530);
}

/* Probes at random, so that most transactions are broken in some way. Returns the plain points. */
static int write_random_trace(uint64_t seed)
{
    static const char *const steps[] = {
        "begin b",    "end e",       "end e",       "suspend s 1",     "resume r 1",
        "fanout f 2", "resume r 2",  "park k 3",    "resume r 3",      "cancel c",
        "scope g",    "scope_end g", "txn_scope t", "txn_scope_end t", "probe p"};
    struct script *script = script_open("t.lap");
    int points = 0;
    for (int tick = 1; tick < 1500; tick++) {
        const size_t step = random_below(&seed, COUNT_OF(steps));
        script_add(script, "%d %d %s", 1 + (int)random_below(&seed, 2), tick, steps[step]);
        points += step == COUNT_OF(steps) - 1;
    }
    script_close(script);
    return points;
}

Test(perfetto, slices_nest_and_each_point_appears_once)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        int points = write_random_trace(seed);
        json_t *events = export_events("");
        struct {
            long tid, from, to;
        } slices[4000];
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(events); i++) {
            json_t *event = json_array_get(events, i);
            const char *name = text_at(event, "name");
            points -= strcmp(name, "p") == 0 || strstr(name, "-> p");
            if (!ns_at(event, "dur"))
                continue;
            slices[count].tid = ns_at(event, "tid");
            slices[count].from = ns_at(event, "ts");
            slices[count++].to = ns_at(event, "ts") + ns_at(event, "dur");
        }
        size_t crossings = 0;
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++)
                crossings += slices[a].tid == slices[b].tid && slices[a].from < slices[b].from &&
                             slices[b].from < slices[a].to && slices[a].to < slices[b].to;
        cr_assert(count > 100 && !crossings && !points,
                  "seed %d: %zu slices, %zu cross, %d points over", (int)seed, count, crossings,
                  -points);
    }
}
