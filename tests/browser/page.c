#include "base/units.h"
#include "tests/browser/browser.h"
#include "tests/browser/sample.h"
#include "tests/support/script.h"

TestSuite(page, .fini = browser_close);

/* Returns what --json gives. */
static json_t *open_sample(const char *options)
{
    sample_write("a.lap", 1, 0);
    sh_ok("nanolap report a.lap %s --html a.html", options);
    browser_open("a.html");
    return sh_json("nanolap report a.lap %s --json", options);
}

/* The element shows the figure as the text report would. */
static void assert_time(const char *selector, json_t *report, const char *path)
{
    const char *shown =
        json_string_value(browser_eval("$(`%s`).innerText.replace('µ', 'u')", selector));
    cr_assert_str_eq(shown, units_duration(number_at(report, path)).text, "%s shows %s for %s",
                     selector, shown, path);
}

Test(page, shows_the_figures_of_json)
{
    json_t *report = open_sample("");
    assert_shows(".tile:nth-child(1) .figure", "2,000");
    const char *const tiles[] = {"p50", "p99", "p999", "max"};
    const char *const columns[] = {"min", "mean", "p50", "p90", "p99", "p999", "max"};
    char selector[128], path[64];
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        snprintf(selector, sizeof(selector), ".tile:nth-child(%zu) .figure", i + 2);
        snprintf(path, sizeof(path), "total.ns.%s", tiles[i]);
        assert_time(selector, report, path);
    }
    for (size_t row = 0; row < json_array_size(json_at(report, "routes.0.segments")); row++) {
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            snprintf(selector, sizeof(selector),
                     "[aria-label=Segments] tr:nth-child(%zu) td:nth-child(%zu)", row + 1, i + 4);
            snprintf(path, sizeof(path), "routes.0.segments.%zu.ns.%s", row, columns[i]);
            assert_time(selector, report, path);
        }
    }
    assert_shows("[aria-label=Waterfall] tr:nth-child(4) td:last-child", "–");
}

Test(page, leads_with_the_cause_and_opens_its_example)
{
    open_sample("");
    assert_contains(browser_text("#answer .finding"), "risk.begin → risk.end");
    assert_shows("#answer .finding .badge", "blocked");
    browser_click("[aria-label=Typical] tbody tr");
    browser_click(".finding .link");
    assert_contains(browser_text("#transaction h3"), "#2000");
    assert_shows("#transaction .lanes > .name", "reader (1)|waiting|engine (2)");
    assert_contains(browser_text("[aria-label=Waterfall]"), "9007199254740993");
    assert_contains(browser_text("[aria-label=Waterfall]"), "“new”");
    assert_page("$$('#transaction .lane .hatch').length == 1 && !!$('#transaction .lane .fault')");
}

Test(page, gives_the_advice_of_advise)
{
    open_sample("");
    json_t *advice = sh_json("nanolap advise a.lap --top 5 --json");
    cr_assert(json_equal(browser_eval("page.advice.advice.map(each => each.evidence)[0]"),
                         json_at(advice, "advice.0.evidence")));
    assert_contains(browser_text(".advice li"),
                    json_string_value(json_at(advice, "advice.0.remedies.0")));
    assert_contains(browser_text(".advice"), "queued → dequeued");
}

Test(page, sorts_and_chooses_routes_and_categories)
{
    open_sample("--by 'tag(kind)'");
    const char *first = "[aria-label=Segments] tbody tr:first-child .name";
    assert_shows(first, "received → kind");
    browser_click("[aria-label=Segments] th:last-child button");
    assert_shows(first, "risk.begin → risk.end");
    browser_click("[aria-label=Segments] th:last-child button");
    assert_shows(first, "dequeued → match.begin");

    browser_click("[aria-label=Routes] tbody tr:nth-child(2)");
    assert_contains(browser_text("#route"), "500 transactions");
    assert_contains(browser_text("[aria-label=Segments]"), "match.begin → match.end");
    browser_click("[aria-label=Categories] tbody tr:nth-child(2)");
    assert_shows("[aria-label=Routes] tbody td:nth-child(2)", "new");
    assert_contains(browser_text("#route"), "1,500 transactions");
}

Test(page, opens_a_stall_from_the_heat_map_and_compares_it)
{
    open_sample("");
    json_t *ring = browser_eval("const figure = $('#time .chart'); figure.scrollIntoView();"
                                "const box = figure.getBoundingClientRect();"
                                "const {x, y} = figure.chart.getDatasetMeta(0).data[3];"
                                "[box.x + x, box.y + y]");
    browser_click_at(number_at(ring, "0"), number_at(ring, "1"));
    assert_contains(browser_text("#transaction h3"), "#1400");
    browser_eval("$('[aria-label=\"Compare with\"]').focus()");
    browser_press(KEY_DOWN);
    assert_contains(browser_text("#transaction h3"), "#1400 against #");
    assert_shows("[aria-label=Difference] tfoot td:nth-child(4)", "+170 µs");
}

Test(page, works_by_keyboard)
{
    open_sample("");
    browser_eval("$('[aria-label=Slowest] th:last-child button').focus()");
    browser_press(KEY_TAB);
    browser_press(KEY_DOWN);
    assert_contains(browser_text("#transaction h3"), "#1800");

    browser_eval("$('#time .chart').focus()");
    browser_press(KEY_RIGHT);
    assert_contains(browser_text("#time [aria-live]"), "transactions, the slowest");

    browser_eval("$('.flame button').focus()");
    browser_press(KEY_TAB);
    browser_press(KEY_TAB);
    browser_press(KEY_ENTER);
    assert_shows(".flame [aria-current=true]", "risk");
    assert_page("$('.flame [aria-current=true]').offsetWidth == $('.flame').offsetWidth");
    browser_press(KEY_ESCAPE);
    assert_shows(".flame [aria-current=true]", "match");
}

Test(page, keeps_a_colour_for_each_segment)
{
    open_sample("");
    assert_page("const colours = $$('.name[title=\"risk.begin → risk.end\"] .swatch')"
                "    .concat($$('.stacked [title^=\"risk.begin → risk.end\"]'))"
                "    .map(node => getComputedStyle(node).backgroundColor);"
                "colours.length > 5 && new Set(colours).size == 1");
}

Test(page, fits_a_narrow_window_in_either_theme)
{
    open_sample("--by 'tag(kind)'");
    browser_resize(360);
    assert_page("document.documentElement.scrollWidth <= innerWidth");
    assert_page("$$('canvas').every(canvas => canvas.width > 200 &&"
                "    canvas.toDataURL() != canvas.cloneNode().toDataURL())");
    browser_prefer_dark();
    assert_page("getComputedStyle(document.body).colorScheme == 'dark'");
    browser_click("#theme");
    assert_page("getComputedStyle(document.body).colorScheme == 'light'");
}

Test(page, shows_markup_as_text)
{
    script_write("<b>.lap", "info command </script><script>alert(1)</script>;"
                            "info meta.<u> <!--<script>; counter <s>;"
                            "1 0 begin <img/src=x/onerror=alert(2)> | 1; 1 5 scope <i>&amp | 2;"
                            "1 9 tag t </script><em> | 3; 1 12 scope_end <i>&amp | 4;"
                            "1 20 end __proto__ | 5");
    sh_ok("nanolap report '<b>.lap' --by 'tag(t)' --html a.html");
    browser_open("a.html");
    assert_page("!$('main :is(img, script, b, i, u, s, em)')");
    assert_contains(browser_text("#answer"), "<b>.lap · </script><script>alert(1)</script>");
    assert_contains(browser_text("[aria-label=Segments]"), "<img/src=x/onerror=alert(2)>");
    assert_contains(browser_text("[aria-label=Categories]"), "</script><em>");
    assert_contains(browser_text(".flame"), "<i>&amp");
    assert_contains(browser_text("#machine"), "<!--<script>");

    script_write("a.lap", "1 0 begin <u>; 1 5 end <s>");
    sh("nanolap compare -b '<b>.lap' a.lap --html a.html");
    browser_open("a.html");
    assert_page("!$('main :is(img, script, b, i, u, s, em)')");
    assert_contains(browser_text("#answer"), "route <img/src=x/onerror=alert(2)>");
}

Test(page, says_how_to_record_what_an_empty_trace_lacks)
{
    script_write("a.lap", "");
    sh_ok("nanolap report a.lap --html a.html");
    browser_open("a.html");
    assert_contains(browser_text("#answer"), "No probe fired");
    assert_page("$$('section').slice(1).every(section => section.querySelector('.empty code'))");
    assert_page("!/NaN|undefined|null/.test(document.body.innerText)");
}

Test(page, says_what_was_lost_and_incomplete)
{
    script_write("a.lap", "1 0 begin a; 1 5 end b; 1 10 begin a; 1 20 gap 7; 1 30 end b");
    sh_ok("nanolap report a.lap --html a.html");
    browser_open("a.html");
    assert_contains(browser_text("#answer .notice"), "Lost: 7 events");
    assert_contains(browser_text("#answer"), "1 incomplete");
}

Test(page, draws_every_shape_of_trace)
{
    const char *const shapes[] = {"handoffs", "threads", "routes", "long", "payloads", "counters"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        sh_ok(
            "\"$NANOLAP_BUILD/bench/generate\" %s 3e5 a.lap && nanolap report a.lap --html a.html "
            "&& test $(wc -c <a.html) -lt 3000000",
            shapes[i]);
        browser_open("a.html");
        assert_page(
            "$$('canvas').length == 3 && !/NaN|undefined|null/.test(document.body.innerText)");
    }
}

/* The new side takes `extra_ns` longer in risk. Returns what --json gives. */
static json_t *open_comparison(unsigned extra_ns, int status)
{
    for (unsigned run = 0; run < 6; run++) {
        char path[16];
        snprintf(path, sizeof(path), "%s%u.lap", run < 3 ? "old" : "new", run);
        sample_write(path, run + 1, run < 3 ? 0 : extra_ns);
    }
    const struct result result = sh("nanolap compare -b 'old*' new* --html a.html --json >a.json");
    cr_assert_eq(result.status, status, "%s", result.err);
    browser_open("a.html");
    return sh_json("cat a.json");
}

Test(page, leads_a_comparison_with_its_verdict_and_lays_the_baseline_over)
{
    json_t *comparison = open_comparison(600, 1);
    assert_shows(".verdict", "FAILED");
    assert_contains(browser_text("h1"), "risk.begin → risk.end on route\u00a01 went from");
    assert_time(".tile:nth-child(2) .figure", comparison, "total.ns.p50.new");
    assert_shows("#changes tbody tr:has(.bad) .name", "risk.begin → risk.end");
    assert_time("#changes tfoot td:nth-child(2)", comparison, "routes.0.total.ns.p50.base");
    assert_page("$$('#distribution .chart').map(figure => figure.chart.data.datasets.length)"
                "    .join() == '2,2'");

    browser_click("[aria-label=\"Compared routes\"] tbody tr:nth-child(2)");
    assert_page("!$('#changes .bad')");
    browser_eval("$('#changes select').focus()");
    browser_press(KEY_DOWN);
    assert_time("#changes tfoot td:nth-child(3)", comparison, "routes.1.total.ns.p99.new");
    browser_resize(360);
    assert_page("document.documentElement.scrollWidth <= innerWidth");
}

Test(page, draws_baseline_files_and_empty_sides)
{
    open_comparison(0, 0);
    assert_shows(".verdict", "PASSED");
    script_write("empty.lap", "");
    sh_ok("nanolap baseline -o a.base old*");
    const char *const commands[] = {"compare -b a.base empty.lap", "compare -b empty.lap new*",
                                    "compare -b 'new*' a.base", "report a.base"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        sh_ok("rm a.html; nanolap %s --html a.html; test -s a.html", commands[i]);
        browser_open("a.html");
        assert_page("$$('#distribution canvas').length == 2 &&"
                    "!/NaN|undefined|null/.test(document.body.innerText)");
    }
    assert_contains(browser_text("#time"), "A baseline file keeps only statistics");
}
