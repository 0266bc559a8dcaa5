/* enable and disable. */
#include <errno.h>

#include "base/must.h"
#include "cli/patterns.h"
#include "cli/remote.h"
#include "formats/probe_baseline.h"
#include "report/term.h"

static bool is_matched(const struct patterns *patterns, const struct listed_probe *probe)
{
    return probe_matches_any(&probe->source, patterns->text.items, patterns->text.count);
}

static void describe(const struct arguments *arguments, const struct patterns *patterns,
                     const struct probe_list *after, bool enable)
{
    struct probe_list matched = {0};
    size_t obeyed = 0, on = 0;
    ARRAY_EACH (probe, after->probes) {
        on += probe->state == STATE_ON;
        if (!is_matched(patterns, probe))
            continue;
        probe_list_add(&matched, &probe->source, probe->state);
        obeyed += (probe->state == STATE_ON) == enable;
    }
    probe_list_sort(&matched);
    if (option_given(arguments, "json"))
        probe_list_print_json(&matched, json_false(), stdout);
    else
        cli_say("%s %s; %zu of %zu are on", enable ? "enabled" : "disabled",
                term_plural(obeyed, "probe").text, on, after->probes.count);
    if (!enable && obeyed < matched.probes.count)
        cli_say("hand-off and cancel probes stay on while a begin is, since times would be wrong "
                "without them");
    probe_list_free(&matched);
}

static int toggle(const struct arguments *arguments, bool enable)
{
    if (!arguments->operand_count)
        return cli_fail("name the probes, as in 'nanolap %s -p PID \"order_*\"'",
                        arguments->command->name);
    struct patterns patterns = {0};
    for (size_t i = 0; i < arguments->operand_count; i++)
        MUST(patterns_add(&patterns, arguments->operands[i]));
    struct remote remote;
    struct probe_list before = {0}, after = {0};
    struct error error;
    const bool done =
        remote_open(&remote, arguments, &error) == 0 &&
        remote_list(&remote, &before, &error) == 0 &&
        patterns_check_live(&patterns, &before, &error) == 0 &&
        remote_toggle(&remote, patterns.text.items, patterns.text.count, enable, &error) >= 0 &&
        remote_list(&remote, &after, &error) == 0;
    if (done)
        describe(arguments, &patterns, &after, enable);
    remote_close(&remote);
    probe_list_free(&before);
    probe_list_free(&after);
    free(patterns.text.items);
    return done ? EXIT_DONE : cli_fail("%s", error.text);
}

static int enable_run(const struct arguments *arguments)
{
    return toggle(arguments, true);
}

static int disable_run(const struct arguments *arguments)
{
    return toggle(arguments, false);
}

#define ABOUT_PATTERNS                                                                 \
    "A pattern is a glob on the probe's name, or FILE:LINE. If one matches nothing,\n" \
    "nothing is changed. Patterns also apply to libraries that are loaded later.\n"    \
    "\n"                                                                               \
    "A change made during a recording is written into the trace, and is undone when\n" \
    "the recording ends. Transactions that overlap it are counted as incomplete."

COMMAND(enable) = {
    .name = "enable",
    .rank = 25,
    .summary = "turn probes on in a live process",
    .usage = "-p PID PATTERN...",
    .about = ABOUT_PATTERNS,
    .example = "nanolap enable -p 4242 'book_*' risk.c:88",
    .options = {remote_options, json_options},
    .run = enable_run,
};

COMMAND(disable) = {
    .name = "disable",
    .rank = 26,
    .summary = "turn probes off in a live process",
    .usage = "-p PID PATTERN...",
    .about = ABOUT_PATTERNS,
    .example = "nanolap disable -p 4242 '*'",
    .options = {remote_options, json_options},
    .run = disable_run,
};
