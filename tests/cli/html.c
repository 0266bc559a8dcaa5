/* What the page holds. tests/browser/ checks what it shows. */
#include "tests/support/random.h"
#include "tests/support/runs.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

#include <inttypes.h>

#define DATA_OF "sed -n 's|^<script id=\"data\"[^>]*>\\(.*\\)</script>$|\\1|p'"
#define SMALL "1 0 begin a; 1 5 probe b; 1 20 end c"

static json_t *page_data(const char *arguments)
{
    return sh_json("nanolap report %s --html - | %s", arguments, DATA_OF);
}

static double sum_of(json_t *list)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += json_number_value(json_array_get(list, i));
    return sum;
}

static int descending(const void *left, const void *right)
{
    return *(const int *)right - *(const int *)left;
}

enum { RANDOM_COUNT = 5000 };

/* Gives the totals, slowest first. */
static void random_trace(uint64_t seed, int totals[RANDOM_COUNT])
{
    struct script *script = script_open("a.lap");
    int64_t ticks = 0;
    for (size_t i = 0; i < RANDOM_COUNT; i++) {
        ticks += (int64_t)random_below(&seed, 1 << random_below(&seed, 24));
        totals[i] = (int)random_below(&seed, 1 << random_below(&seed, 20));
        script_add(script, "1 %" PRId64 " begin a; 1 %" PRId64 " end %s", ticks, ticks + totals[i],
                   random_below(&seed, 3) ? "b" : "c");
        ticks += totals[i];
    }
    script_close(script);
    qsort(totals, RANDOM_COUNT, sizeof(*totals), descending);
}

Test(html, counts_each_transaction_once_and_finds_the_slowest)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        int totals[RANDOM_COUNT];
        random_trace(seed, totals);
        json_t *page = page_data("a.lap"), *item;
        cr_assert_eq(sum_of(json_at(page, "curves.current.counts")), RANDOM_COUNT);
        size_t i;
        double mapped = 0;
        json_array_foreach(json_at(page, "heatmap.columns"), i, item) mapped +=
            sum_of(json_at(item, "cells"));
        cr_assert_eq(mapped, RANDOM_COUNT);
        cr_assert_eq(json_array_size(json_at(page, "slowest")), 20);
        json_array_foreach(json_at(page, "slowest"), i, item)
            cr_assert_eq(number_at(item, "total_ns"), totals[i]);
        json_t *report = sh_json("nanolap report a.lap --json");
        cr_assert(json_equal(json_at(page, "report.total"), json_at(report, "total")));
        cr_assert(json_equal(json_at(page, "routes.0.total"), json_at(report, "routes.0.total")));
    }
}

Test(html, merges_the_short_segments_of_a_long_transaction)
{
    struct script *script = script_open("a.lap");
    script_add(script, "1 0 begin a");
    for (int i = 1; i <= 1000; i++)
        script_add(script, "1 %d probe step", 10 * i + (i > 500 ? 7000 : 0));
    script_add(script, "1 17010 end b");
    script_close(script);
    json_t *steps = json_at(page_data("a.lap"), "slowest.0.steps");
    cr_assert_eq(json_array_size(steps), 3);
    cr_assert_eq(number_at(steps, "0.merged"), 500);
    cr_assert_eq(number_at(steps, "1.ns"), 7010);
    cr_assert_eq(number_at(steps, "2.at_ns") + number_at(steps, "2.ns"), 17010);
}

Test(html, obeys_the_filter_in_every_part)
{
    script_write("a.lap", SMALL "; 1 100 begin a; 1 900 end c");
    json_t *page = page_data("a.lap --where 'total < 100ns'");
    cr_assert_eq(json_array_size(json_at(page, "slowest")), 1);
    cr_assert_eq(number_at(page, "slowest.0.total_ns"), 20);
    cr_assert_eq(number_at(page, "heatmap.columns.0.count"), 1);
    cr_assert_eq(number_at(page, "report.filtered_out"), 1);
}

Test(html, reads_a_trace_from_a_pipe)
{
    script_write("a.lap", SMALL);
    json_t *page = sh_json("cat a.lap | nanolap report - --html - | %s", DATA_OF);
    cr_assert_eq(number_at(page, "slowest.0.total_ns"), 20);
}

Test(html, never_takes_the_place_of_a_trace)
{
    script_write("a.lap", SMALL);
    const struct result result = sh("cp a.lap b.lap && nanolap report --html *.lap");
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "a.lap exists and is not a page");
    sh_ok(
        "cmp a.lap b.lap && nanolap report a.lap --html page && nanolap report a.lap --html page");
}

Test(html, fails_clearly_and_keeps_the_old_page)
{
    script_write("a.lap", SMALL);
    const struct result result = sh("nanolap report a.lap --html nowhere/a.html");
    cr_assert_eq(result.status, 2);
    assert_contains(result.err, "cannot write nowhere/a.html");
    write_file("a.html", "old");
    cr_assert_eq(sh("nanolap report missing.lap --html a.html").status, 2);
    cr_assert_str_eq(sh_ok("cat a.html*"), "old");
}

Test(html, holds_the_figures_of_compare_and_pools_each_side)
{
    runs_write("old", 3, (struct runs_shape){.transactions = 200}, 1);
    runs_write("new", 3, (struct runs_shape){.more = {[2] = 0.5}}, 2);
    cr_assert_eq(sh("nanolap compare -b 'old-*' new-* --json --html a.html >a.json").status, 1);
    json_t *page = sh_json("%s a.html", DATA_OF), *comparison = sh_json("cat a.json");
    cr_assert(json_equal(json_at(page, "comparison.total"), json_at(comparison, "total")));
    cr_assert(json_equal(json_at(page, "comparison.routes.0.segments.0.ns"),
                         json_at(comparison, "routes.0.segments.2.ns")));
    cr_assert_eq(sum_of(json_at(page, "curves.baseline.counts")), 600);
    cr_assert_eq(sum_of(json_at(page, "curves.current.counts")), 900);
}

Test(html, slices_the_new_side_as_the_baseline_was_even_from_a_pipe)
{
    script_write("a.lap", SMALL "; 1 100 begin a; 1 900 end c");
    sh_ok("nanolap baseline -o a.base a.lap --where 'total < 100ns'");
    cr_assert_eq(sh("cat a.lap | nanolap compare -b a.base - --html a.html").status, 3);
    json_t *page = sh_json("%s a.html", DATA_OF);
    cr_assert_eq(number_at(page, "report.transactions"), 1);
    cr_assert_eq(number_at(page, "slowest.0.total_ns"), 20);
}

Test(html, gives_only_the_statistics_of_a_baseline)
{
    script_write("a.lap", SMALL);
    sh_ok("cp a.lap b.lap && nanolap baseline -o a.base a.lap b.lap");
    json_t *page = page_data("a.base a.lap");
    cr_assert_eq(number_at(page, "routes.0.count"), 3);
    cr_assert_eq(json_array_size(json_at(page, "slowest")), 0);
}

Test(html, leaves_the_text_as_it_is_and_outlasts_a_closed_pipe)
{
    runs_write("a", 1, (struct runs_shape){.detour = true, .tail_more = 9}, 1);
    sh_ok("cmp <(nanolap report a-1.lap) <(nanolap report a-1.lap --html a.html)");
    sh("nanolap compare -b a-1.lap a-1.lap --html b.html | true");
    sh_ok("test -s b.html");
}
