#include "report/top.h"

#include <errno.h>

#include "base/must.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/monitor.h"
#include "cli/screen.h"
#include "report/term.h"

enum { WAIT_NS = 25000000, ROUTES_DEFAULT = 20 };

static const struct option_spec top_options[] = {
    {"top", 0, "N", "show the N most common routes (20)"},
    {"output", 'o', "FILE", "also write the trace here"},
    {"quiet", 'q', NULL, "print nothing; for use with --openmetrics"},
    {0},
};

struct watch {
    struct recording recording;
    struct monitor monitor;
    struct destination destination;
    struct summary recent; /* of the last whole interval */
    struct top top;
    struct error warning;
    char name[96];
    bool is_json, is_quiet, has_screen;
};

/* For free(). The collector waits while this is made, but never while it is printed. */
static char *frame_make(struct watch *watch, bool ends_interval)
{
    struct monitor *monitor = &watch->monitor;
    const struct query *query = &monitor->live.query;
    struct summary older = {0};
    struct report report;
    char *text;
    size_t bytes;
    FILE *out = MUST(open_memstream(&text, &bytes));
    pthread_mutex_lock(&monitor->live.lock);
    if (ends_interval) {
        older = watch->recent;
        watch->recent = monitor->recent;
        monitor->recent = (struct summary){0};
        watch->top.before = watch->top.now;
        watch->top.now = top_counts_of(query);
    }
    MUST(summary_finish(&monitor->whole) == 0 && summary_finish(&watch->recent) == 0);
    report_init(&report, query, &monitor->whole, &(char *){watch->name});
    struct top top = watch->top;
    top.report = &report;
    top.recent = &watch->recent;
    json_t *document = watch->is_json ? top_json(&top) : NULL;
    if (!document)
        top_print_text(&top, screen_size().columns, out);
    pthread_mutex_unlock(&monitor->live.lock);
    if (document)
        json_print(document, out);
    MUST(fclose(out) == 0);
    report_free(&report);
    summary_free(&older);
    return text;
}

/* False once nobody reads it. */
static bool frame_show(struct watch *watch, bool ends_interval)
{
    if (watch->is_quiet)
        return true;
    char *text = frame_make(watch, ends_interval);
    if (watch->has_screen)
        screen_show(text, TOP_HEAD_LINES);
    else
        printf("%s%s", text, watch->is_json || watch->top.is_final ? "" : "\n");
    free(text);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    watch->is_quiet = true;
    if (errno == EPIPE)
        clearerr(stdout);
    return false;
}

static int names_check(struct watch *watch, struct error *error)
{
    struct live *live = &watch->monitor.live;
    pthread_mutex_lock(&live->lock);
    const bool has_probes = live->query.names.texts.count;
    const int status = has_probes ? query_check(&live->query, error) : 0;
    pthread_mutex_unlock(&live->lock);
    return status;
}

static bool refresh(struct watch *watch)
{
    const bool had_warning = watch->top.warning;
    session_flush(watch->recording.session);
    const bool has_failed = monitor_export(&watch->monitor, &watch->warning) < 0 ||
                            names_check(watch, &watch->warning) < 0;
    watch->top.warning = has_failed ? watch->warning.text : NULL;
    if (has_failed && !had_warning && !watch->has_screen)
        cli_say("warning: %s", watch->warning.text);
    return frame_show(watch, true);
}

/* False if the user has had enough. */
static bool follow(struct watch *watch)
{
    while (recording_wait(&watch->recording, WAIT_NS)) {
        const enum screen_event event = watch->has_screen ? screen_poll() : SCREEN_QUIET;
        if (event == SCREEN_QUIT || (event == SCREEN_MOVED && !frame_show(watch, false)) ||
            (monitor_is_due(&watch->monitor) && !refresh(watch)))
            return false;
    }
    return true;
}

static int conclude(struct watch *watch, struct error *error)
{
    struct live *live = &watch->monitor.live;
    const struct session_totals totals = session_totals(watch->recording.session);
    if (live->has_failed)
        return error_set(error, EINVAL, "%s", live->error.text);
    if (totals.status < 0 && !watch->destination.path)
        return error_set(error, -totals.status, "the collector failed: %s",
                         strerror(-totals.status));
    int status = watch->destination.path
                     ? destination_conclude(&watch->destination, &watch->recording, error)
                     : recording_review(&watch->recording, error);
    if (status < 0 && !totals.events)
        return status;
    const int closed = live_close(live, error);
    if (closed < 0)
        return closed;
    watch->top.is_final = true;
    watch->top.warning = NULL;
    frame_show(watch, true);
    status = status ? status : monitor_export(&watch->monitor, error);
    return status ? status : names_check(watch, error);
}

static int watch_run(struct watch *watch, struct error *error)
{
    struct recording *recording = &watch->recording;
    int status = recording_start(recording, error);
    /* A process that is already running has shown all the probes that it has. */
    if (status == 0 && !recording->argv && session_flush(recording->session) == 0)
        status = names_check(watch, error);
    if (status < 0)
        return status;
    watch->has_screen = !watch->is_json && !watch->is_quiet && screen_enter();
    if (!follow(watch) && recording->child)
        kill(recording->child, SIGINT);
    screen_leave();
    watch->has_screen = false;
    recording_stop(recording);
    return conclude(watch, error);
}

static int watch_open(struct watch *watch, const struct arguments *arguments, struct error *error)
{
    struct recording *recording = &watch->recording;
    const char *path = option_text(arguments, "output", NULL);
    int64_t routes = ROUTES_DEFAULT;
    if (option_integer(arguments, "top", 0, INT32_MAX, &routes, error) < 0)
        return -EINVAL;
    if (path && strcmp(path, "-") == 0)
        return error_set(error, EINVAL, "-o takes a file here, since the figures go to stdout");
    if (path && destination_open(&watch->destination, path, recording, error) < 0)
        return -EINVAL;
    watch->top.routes = (size_t)routes;
    watch->is_json = option_given(arguments, "json");
    watch->is_quiet = option_given(arguments, "quiet");
    if (recording->argv)
        snprintf(watch->name, sizeof(watch->name), "%s", basename(recording->argv[0]));
    else
        snprintf(watch->name, sizeof(watch->name), "process %d", recording->remote.pid);
    watch->monitor.trace_path = path;
    watch->monitor.has_recent = !watch->is_quiet;
    watch->monitor.live.query.options = input_options(arguments);
    return monitor_open(&watch->monitor, recording, arguments, error);
}

static int top_run(const struct arguments *arguments)
{
    struct watch watch = {0};
    struct error error;
    const bool is_done = recording_prepare(&watch.recording, arguments, &error) == 0 &&
                         watch_open(&watch, arguments, &error) == 0 &&
                         watch_run(&watch, &error) == 0;
    recording_stop(&watch.recording);
    destination_abandon(&watch.destination);
    if (!is_done)
        cli_say("%s", error.text);
    const int child_status = recording_reap(&watch.recording);
    const int failure = watch.recording.argv ? EXIT_WRAPPER_ERROR : EXIT_ERROR;
    recording_free(&watch.recording);
    summary_free(&watch.recent);
    monitor_free(&watch.monitor);
    return child_status || is_done ? child_status : failure;
}

COMMAND(top) = {
    .name = "top",
    .rank = 30,
    .summary = "live percentiles by route and segment",
    .usage = "[OPTION]... -p PID\n"
             "[OPTION]... -- COMMAND...",
    .about = "Turns probes on, and shows the percentiles of the last interval beside those since\n"
             "the start. A route's row names its first point, and each row below it is the\n"
             "segment that leads to the next; ~> marks a hand-off. It ends when the program\n"
             "does, after -d, or at q or Ctrl-C, which also interrupt a COMMAND.\n"
             "\n"
             "Off a terminal it prints each interval as plain lines or, with --json, as one\n"
             "line. The last has the same figures as 'nanolap report' would give.",
    .example = "nanolap top -p 4242\n"
               "nanolap top -p 4242 --by 'tag(command)' --route received,sent\n"
               "nanolap top -p 4242 -q --openmetrics /var/lib/prometheus/node-exporter/app.prom",
    .options = {top_options, monitor_options, query_option_specs, recording_options, remote_options,
                json_options},
    .wraps = true,
    .run = top_run,
};
