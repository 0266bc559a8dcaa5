#include "formats/baseline.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/input.h"
#include "report/compare/compare.h"
#include "report/term.h"

static const struct option_spec baseline_options[] = {
    {"output", 'o', "FILE", "where to store it; - is standard output"},
    {0},
};

/* `-o *.lap` would put the baseline in the place of the first trace. */
static bool holds_trace(const char *path)
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode))
        return false;
    struct source source;
    const bool is = source_open(&source, path, NULL) == 0 &&
                    trace_recognise((const uint8_t *)source.buffer.items, source.buffer.count);
    source_close(&source);
    return is;
}

static void outcome_tell(const struct baseline_runs *runs, const char *path, size_t bytes)
{
    ARRAY_EACH (run, runs->list)
        input_warn(run->catalog, run->file->name);
    cli_say("wrote %s: %s in %s", path, term_plural(runs->list.count, "run").text,
            units_bytes(bytes).text);
    if (runs->list.count < COMPARE_RUNS_MIN)
        cli_say("'compare' needs %d runs to know the noise, unless it is given --fail-if. "
                "'record --repeat 5' makes them.",
                COMPARE_RUNS_MIN);
    if (bytes > BASELINE_BYTES_GOAL)
        cli_say("its size follows the routes, counters and runs: --fold or --route makes fewer "
                "routes");
}

static int store(const struct arguments *arguments, const struct held_inputs *held,
                 const char *path)
{
    struct query query = {.options = input_options(arguments)};
    struct baseline_runs runs = {0};
    struct error error;
    size_t bytes;
    const bool stored = baseline_read_all(&runs, &query, held->files, held->count, &error) == 0 &&
                        baseline_write(&runs, &query, path, &bytes, &error) == 0;
    if (stored)
        outcome_tell(&runs, path, bytes);
    baseline_runs_free(&runs);
    query_free(&query);
    return stored ? EXIT_DONE : cli_fail("%s", error.text);
}

static int baseline_run(const struct arguments *arguments)
{
    const char *path = option_text(arguments, "output", NULL);
    if (!path || !arguments->operand_count)
        return cli_fail("name the file to write and the traces, as in "
                        "'nanolap baseline -o main.base run.*.lap'");
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return cli_fail("a baseline is binary: give -o a file, or redirect it");
    if (holds_trace(path))
        return cli_fail("%s is a trace, so it was left alone. -o takes the file to write", path);
    struct held_inputs held;
    int status = input_hold(&held, arguments->operands, arguments->operand_count);
    if (status == EXIT_DONE)
        status = store(arguments, &held, path);
    input_release(&held);
    return status;
}

COMMAND(baseline) = {
    .name = "baseline",
    .rank = 61,
    .summary = "store runs' statistics in a file small enough to commit",
    .usage = "-o FILE [OPTION]... TRACE...",
    .about = "Stores each trace as one run: its distributions by route and segment, and what\n"
             "'compare' needs to know of its machine and probes. 'compare' and 'report' read the\n"
             "file in place of the traces. A TRACE may itself be a baseline.\n"
             "\n"
             "It holds no timelines, so slice it now. Traces that are compared with it are then\n"
             "sliced in the same way.",
    .example = "nanolap baseline -o main.base run.*.lap\n"
               "nanolap baseline -o main.base --by 'tag(command)' --where 'start > 1s' run.*.lap",
    .options = {baseline_options, query_option_specs},
    .run = baseline_run,
};
