#include "cli/destination.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "report/term.h"

const struct option_spec flight_option_specs[] = {
    {"keep", 0, "EXPR", "keep timelines only around those for which EXPR holds: 'total > 1ms'"},
    {"window", 0, "DURATION", "how much to keep before and after each (default 1ms)"},
    {"max-size", 0, "SIZE", "never use more disk than this: drop the oldest timelines"},
    {0},
};

int destination_open(struct destination *destination, const char *path, struct recording *recording,
                     struct error *error)
{
    *destination = (struct destination){.path = path};
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(error, EINVAL, "a trace is binary: send -o - to a file or a pipe");
    char output[PATH_MAX], program[PATH_MAX];
    if (recording->argv && realpath(path, output) && realpath(recording->launch.path, program) &&
        strcmp(output, program) == 0)
        return error_set(error, EINVAL, "-o would overwrite the program itself");
    int status = outfile_open(&destination->file, path, error);
    destination->is_new = status == 0 && destination->file.part && access(path, F_OK) != 0;
    if (destination->is_new && (status = outfile_publish(&destination->file, error)) < 0)
        outfile_discard(&destination->file);
    recording->options.output = trace_output_stream;
    recording->options.context = destination->file.stream;
    return status;
}

static int read_window(const struct arguments *arguments, int64_t *ns, struct error *error)
{
    const char *text = option_text(arguments, "window", NULL);
    if (text && !option_given(arguments, "keep"))
        return error_set(error, EINVAL, "--window goes with --keep, as in --keep 'total > 1ms'");
    char *unit;
    const bool is_zero =
        text && strtod(text, &unit) == 0 && unit != text && !unit[strspn(unit, " numshd")];
    *ns = is_zero ? 0 : FLIGHT_WINDOW_NS;
    return is_zero ? 0 : option_duration(arguments, "window", ns, error);
}

int destination_add_flight(struct destination *destination, struct recording *recording,
                           const struct arguments *arguments, struct error *error)
{
    struct flight_options options = {.file = &destination->file,
                                     .keep = option_text(arguments, "keep", NULL)};
    size_t cursor = 0;
    option_next(arguments, "keep", &cursor);
    if (option_next(arguments, "keep", &cursor))
        return error_set(error, EINVAL, "give --keep once, and join conditions with || or &&");
    if (read_window(arguments, &options.window_ns, error) < 0 ||
        option_bytes(arguments, "max-size", &options.max_bytes, error) < 0)
        return -EINVAL;
    if (!options.keep && !options.max_bytes)
        return 0;
    const int status = flight_open(&options, &destination->flight, error);
    recording->options.output = flight_feed;
    recording->options.snapshot = flight_snapshot;
    recording->options.context = recording->options.snapshot_context = destination->flight;
    return status;
}

/* Another recording may have put its trace there meanwhile. */
static void remove_own_file(const struct outfile *file)
{
    struct stat ours;
    if (file->stream && fstat(fileno(file->stream), &ours) == 0 && ours.st_nlink)
        unlink(file->path);
}

void destination_abandon(struct destination *destination)
{
    if (destination->is_new)
        remove_own_file(&destination->file);
    flight_free(destination->flight);
    outfile_discard(&destination->file);
    *destination = (struct destination){0};
}

/* What was written before the failure is a sound trace, and is kept. */
static int destination_fail(struct destination *destination, struct session_totals totals,
                            struct error *error)
{
    char *part = destination->file.part;
    const bool is_kept =
        totals.events && totals.bytes && (part || destination->is_new || destination->flight);
    error_set(error, -totals.status, "cannot write %s: %s. The recording has stopped%s%s%s",
              destination->path, strerror(-totals.status),
              is_kept ? "; what was written is in " : ".",
              !is_kept ? ""
              : part   ? part
                       : destination->path,
              is_kept ? "." : "");
    if (is_kept) {
        destination->file.part = NULL;
        destination->is_new = false;
        free(part);
    }
    destination_abandon(destination);
    clearerr(stdout);
    return totals.status;
}

_Static_assert(POOL_THREADS == 32768 && POOL_PROCESSES == 4096, "a warning gives these");

static void warn_of_loss(uint64_t events, const char *cause)
{
    if (events)
        cli_say("warning: lost %s %s", term_plural(events, "event").text, cause);
}

static void summarise(const char *path, struct session_totals totals)
{
    cli_say("recorded %s from %s to %s (%s)", term_plural(totals.events, "event").text,
            term_plural(totals.threads, "thread").text,
            strcmp(path, "-") == 0 ? "standard output" : path, units_bytes(totals.bytes).text);
    warn_of_loss(totals.lost_events - totals.ringless_events - totals.undefined_events,
                 "because the rings were full. Enable fewer probes, or raise --buffer.");
    warn_of_loss(totals.ringless_events,
                 "from threads that could not join the recording: past 32,768 threads or 4,096 "
                 "processes at a time, or in a vfork child. A larger --buffer will not help.");
    warn_of_loss(
        totals.undefined_events,
        "at a function's first call, where naming it could have deadlocked the program, "
        "as in a signal handler, an allocator or a fork. A larger --buffer will not help.");
}

static void summarise_flight(const struct flight_counts *counts)
{
    if (counts->matches || counts->snapshots)
        cli_say("kept the windows around %s of %s%s%s", units_count(counts->matches).text,
                term_plural(counts->transactions, "transaction").text,
                counts->snapshots ? ", and " : "",
                counts->snapshots ? term_plural(counts->snapshots, "snapshot").text : "");
    else if (counts->has_condition)
        cli_say("none of the %s matched --keep, so the file holds only their statistics",
                term_plural(counts->transactions, "transaction").text);
    if (counts->has_dropped)
        cli_say("the oldest timelines made way for newer ones; the statistics cover them all");
    if (counts->is_over_budget)
        cli_say("warning: the probes' names and the statistics alone need more than --max-size");
}

int destination_conclude(struct destination *destination, struct recording *recording,
                         struct error *error)
{
    struct session_totals totals = session_totals(recording->session);
    int status = recording_review(recording, error);
    const bool is_empty = !totals.events && !totals.lost_events;
    struct flight_counts counts = {0};
    if (destination->flight && totals.status == 0) {
        totals.status = flight_close(destination->flight, &counts);
        totals.bytes = counts.bytes;
    }
    if (totals.status < 0)
        return destination_fail(destination, totals, error);
    if (status == 0 && is_empty && recording->child_status && destination->file.part)
        status = error_set(error, ECANCELED, "%s failed before any probe fired, so %s is unchanged",
                           recording->argv[0], destination->path);
    if (status < 0 && is_empty)
        return status;
    if (status < 0)
        cli_say("warning: %s", error->text);
    destination->is_new = false;
    status = outfile_commit(&destination->file, error);
    if (status == 0) {
        summarise(destination->path, totals);
        summarise_flight(&counts);
    }
    return status;
}
