#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "base/outfile.h"
#include "base/units.h"
#include "cli/recording.h"
#include "report/term.h"

enum { WAIT_NS = 250000000, REPEATS_MAX = 10000 };

static const struct option_spec record_options[] = {
    {"output", 'o', "FILE", "write the trace here (default nanolap.lap; with -p, - is stdout)"},
    {"repeat", 0, "N", "run the command N times, into FILE.1.lap, FILE.2.lap and so on"},
    {0},
};

/* An earlier trace is replaced only by a good one. With none to protect, the file takes its name at
 * once, so that it can be read while it grows. */
struct destination {
    struct outfile file;
    const char *path;
    bool is_new;
};

static int destination_open(struct destination *destination, const char *path, struct error *error)
{
    *destination = (struct destination){.path = path};
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(error, EINVAL, "a trace is binary: send -o - to a file or a pipe");
    int status = outfile_open(&destination->file, path, error);
    destination->is_new = status == 0 && destination->file.part && access(path, F_OK) != 0;
    if (destination->is_new && (status = outfile_publish(&destination->file, error)) < 0)
        outfile_discard(&destination->file);
    return status;
}

static void destination_abandon(struct destination *destination)
{
    if (destination->is_new)
        unlink(destination->path);
    outfile_discard(&destination->file);
}

/* What was written before the failure is a sound trace, and is kept. */
static int destination_fail(struct destination *destination, struct session_totals totals,
                            struct error *error)
{
    char *part = destination->file.part;
    const bool is_kept = totals.events && totals.bytes && (part || destination->is_new);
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

static void summarise(const char *path, struct session_totals totals)
{
    cli_say("recorded %s from %s to %s (%s)", term_plural(totals.events, "event").text,
            term_plural(totals.threads, "thread").text,
            strcmp(path, "-") == 0 ? "standard output" : path, units_bytes(totals.bytes).text);
    if (totals.lost_events)
        cli_say("warning: lost %s because the rings were full. Enable fewer probes, or raise "
                "--buffer.",
                term_plural(totals.lost_events, "event").text);
}

static int conclude(struct recording *recording, struct destination *destination,
                    struct error *error)
{
    recording_stop(recording);
    const struct session_totals totals = session_totals(recording->session);
    if (totals.status < 0)
        return destination_fail(destination, totals, error);
    int status = recording_review(recording, error);
    const bool is_empty = !totals.events && !totals.lost_events;
    if (status == 0 && is_empty && recording->child_status && destination->file.part)
        status = error_set(error, ECANCELED, "%s failed before any probe fired, so %s is unchanged",
                           recording->argv[0], destination->path);
    if (status < 0 && is_empty) {
        destination_abandon(destination);
        return status;
    }
    if (status < 0)
        cli_say("warning: %s", error->text);
    status = outfile_commit(&destination->file, error);
    if (status == 0)
        summarise(destination->path, totals);
    return status;
}

static int record_once(struct recording *recording, const char *path)
{
    struct destination destination;
    struct error error;
    int status = destination_open(&destination, path, &error);
    recording->options.output = trace_output_stream;
    recording->options.context = destination.file.stream;
    if (status == 0 && (status = recording_start(recording, &error)) < 0) {
        recording_stop(recording);
        destination_abandon(&destination);
    }
    if (status == 0) {
        while (recording_wait(recording, WAIT_NS)) {
        }
        status = conclude(recording, &destination, &error);
    }
    if (status < 0)
        cli_say("%s", error.text);
    const int child_status = recording_reap(recording);
    if (status < 0 && !child_status)
        return recording->argv ? EXIT_WRAPPER_ERROR : EXIT_ERROR;
    return child_status;
}

static int record_repeatedly(struct recording *recording, const char *path, int64_t count)
{
    const size_t length = strlen(path), suffix = strlen(".lap");
    const size_t stem =
        length > suffix && strcmp(path + length - suffix, ".lap") == 0 ? length - suffix : length;
    int status = EXIT_DONE;
    for (int run = 1; run <= count && !status && !recording->was_interrupted; run++) {
        char *numbered;
        MUST(asprintf(&numbered, "%.*s.%d.lap", (int)stem, path, run) >= 0);
        status = record_once(recording, numbered);
        free(numbered);
    }
    return status;
}

static int check_options(const struct arguments *arguments, const struct recording *recording,
                         const char *path, int64_t *repeats, struct error *error)
{
    if (option_integer(arguments, "repeat", 1, REPEATS_MAX, repeats, error) < 0)
        return -EINVAL;
    if (strcmp(path, "-") == 0 && (recording->argv || *repeats))
        return error_set(error, EINVAL,
                         "-o - goes only with one run of -p, since standard output "
                         "belongs to the command");
    if (*repeats && !recording->argv && !recording->duration_ns)
        return error_set(error, EINVAL, "with -p, --repeat needs -d, the length of each run");
    char output[PATH_MAX], program[PATH_MAX];
    if (recording->argv && realpath(path, output) && realpath(recording->launch.path, program) &&
        strcmp(output, program) == 0)
        return error_set(error, EINVAL, "-o would overwrite the program itself");
    return 0;
}

static int record_run(const struct arguments *arguments)
{
    const char *path = option_text(arguments, "output", "nanolap.lap");
    struct recording recording;
    struct error error;
    int64_t repeats = 0;
    int status = option_given(arguments, "pid") ? EXIT_ERROR : EXIT_WRAPPER_ERROR;
    if (recording_prepare(&recording, arguments, &error) < 0 ||
        check_options(arguments, &recording, path, &repeats, &error) < 0)
        cli_say("%s", error.text);
    else
        status =
            repeats ? record_repeatedly(&recording, path, repeats) : record_once(&recording, path);
    recording_free(&recording);
    return status;
}

COMMAND(record) = {
    .name = "record",
    .rank = 1,
    .summary = "record a command or a live process into a trace",
    .usage = "[OPTION]... -- COMMAND...\n"
             "[OPTION]... -p PID",
    .about = "Turns probes on and writes what they record, from child processes too, into one\n"
             "file. It ends when the program does, after -d, or at Ctrl-C; the probes of a\n"
             "program that runs on are then put back as they were.\n"
             "\n"
             "It exits with COMMAND's status, or with 125 for a failure of its own. A failed\n"
             "recording leaves an earlier trace as it was.",
    .example = "nanolap record -- ./app --port 9000\n"
               "nanolap record -e 'order_*' -d 10s -p 4242\n"
               "ssh host nanolap record -p 4242 -d 1m -o - > run.lap",
    .options = {record_options, recording_options, remote_options},
    .wraps = true,
    .run = record_run,
};
