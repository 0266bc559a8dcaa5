#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/destination.h"
#include "cli/monitor.h"

enum { WAIT_NS = 50000000, REPEATS_MAX = 10000 };

static const struct option_spec record_options[] = {
    {"output", 'o', "FILE", "write the trace here (default nanolap.lap; with -p, - is stdout)"},
    {"metric", 0, "NAME=FORMULA", "add a metric to every report: 'cpi=cycles/instructions'"},
    {"repeat", 0, "N", "run the command N times, into FILE.1.lap, FILE.2.lap and so on"},
    {0},
};

struct run {
    struct recording *recording;
    struct destination destination;
    struct monitor monitor;
    bool has_checked, lacks_os, is_export_failing;
};

static int run_open(struct run *run, const struct arguments *arguments, const char *path,
                    struct error *error)
{
    int status = destination_open(&run->destination, path, run->recording, error);
    if (status == 0)
        status = destination_add_flight(&run->destination, run->recording, arguments, error);
    if (status == 0 && option_given(arguments, "openmetrics"))
        status = monitor_open(&run->monitor, run->recording, arguments, error);
    return status;
}

/* A misspelt name in --keep would keep nothing for days, so it is found once there are probes. */
static int keep_check(struct run *run, struct error *error)
{
    struct session *session = run->recording->session;
    if (!run->destination.flight || run->has_checked || session_flush(session) < 0 ||
        !session_totals(session).probes)
        return 0;
    run->has_checked = true;
    if (!run->lacks_os && (run->lacks_os = flight_lacks_os(run->destination.flight, error)))
        cli_say("warning: %s", error->text);
    return flight_check(run->destination.flight, error);
}

/* The recording goes on without the file, which may yet come back. */
static void export_refresh(struct run *run)
{
    struct error error;
    const bool is_failing = monitor_export(&run->monitor, &error) < 0;
    if (is_failing && !run->is_export_failing)
        cli_say("warning: %s", error.text);
    run->is_export_failing = is_failing;
}

static int run_conclude(struct run *run, struct error *error)
{
    run->has_checked = false;
    struct error mistake;
    const int checked = keep_check(run, &mistake);
    int status = destination_conclude(&run->destination, run->recording, error);
    if (status == 0 && run->monitor.path && (status = live_close(&run->monitor.live, error)) == 0)
        status = monitor_export(&run->monitor, error);
    return status == 0 && checked < 0 ? error_set(error, -checked, "%s", mistake.text) : status;
}

static int run_record(struct run *run, struct error *error)
{
    struct recording *recording = run->recording;
    int status = recording_start(recording, error);
    if (status == 0 && !recording->argv)
        status = keep_check(run, error);
    while (status == 0 && recording_wait(recording, WAIT_NS)) {
        /* A library that the command has yet to load may bring the name. */
        if (keep_check(run, error) < 0)
            cli_say("warning: %s", error->text);
        if (run->monitor.path && monitor_is_due(&run->monitor))
            export_refresh(run);
    }
    recording_stop(recording);
    return status < 0 ? status : run_conclude(run, error);
}

static int record_once(struct recording *recording, const struct arguments *arguments,
                       const char *path)
{
    struct run run = {.recording = recording, .monitor.trace_path = path};
    struct error error;
    int status = run_open(&run, arguments, path, &error);
    if (status == 0)
        status = run_record(&run, &error);
    destination_abandon(&run.destination);
    monitor_free(&run.monitor);
    if (status < 0)
        cli_say("%s", error.text);
    const int child_status = recording_reap(recording);
    if (status < 0 && !child_status)
        return recording->argv ? EXIT_WRAPPER_ERROR : EXIT_ERROR;
    return child_status;
}

static char *numbered_path(const char *path, int64_t run)
{
    const size_t length = strlen(path), suffix = strlen(".lap");
    const size_t stem =
        length > suffix && strcmp(path + length - suffix, ".lap") == 0 ? length - suffix : length;
    char *numbered;
    MUST(asprintf(&numbered, "%.*s.%d.lap", (int)stem, path, (int)run) >= 0);
    return numbered;
}

static int record_repeatedly(struct recording *recording, const struct arguments *arguments,
                             const char *path, int64_t count)
{
    for (int64_t run = 1; run <= count; run++) {
        char *numbered = numbered_path(path, run);
        const int status = record_once(recording, arguments, numbered);
        free(numbered);
        if (status || recording->was_interrupted)
            return status;
    }
    char *next = numbered_path(path, count + 1);
    if (access(next, F_OK) == 0)
        cli_say("warning: %s is left from an earlier recording, and a glob would take it too",
                next);
    free(next);
    return EXIT_DONE;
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
    if (option_given(arguments, "interval") && !option_given(arguments, "openmetrics"))
        return error_set(error, EINVAL, "--interval goes with --openmetrics");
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
        recording_read_metrics(&recording, arguments, &error) < 0 ||
        check_options(arguments, &recording, path, &repeats, &error) < 0)
        cli_say("%s", error.text);
    else
        status = repeats ? record_repeatedly(&recording, arguments, path, repeats)
                         : record_once(&recording, arguments, path);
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
             "With --keep or --max-size it is a flight recorder, which can run for days: the\n"
             "file has the statistics of every transaction, but only some of the timelines.\n"
             "\n"
             "It exits with COMMAND's status, or with 125 for a failure of its own. A failed\n"
             "recording leaves an earlier trace as it was.",
    .example = "nanolap record -- ./app --port 9000\n"
               "nanolap record -e 'order_*' -d 10s -p 4242\n"
               "nanolap record --keep 'total > 1ms' --max-size 1G -p 4242\n"
               "ssh host nanolap record -p 4242 -d 1m -o - > run.lap",
    .options = {record_options, recording_options, flight_option_specs, monitor_options,
                remote_options},
    .wraps = true,
    .run = record_run,
};
