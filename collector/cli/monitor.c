#include "cli/monitor.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/must.h"
#include "base/outfile.h"

enum { INTERVAL_NS = 1000000000, INTERVAL_NS_MIN = 50000000 };

const struct option_spec monitor_options[] = {
    {"openmetrics", 0, "FILE", "keep live histograms in this file, for node_exporter"},
    {"interval", 'i', "DURATION", "how often to refresh the live figures (default 1s)"},
    {0},
};

static int monitor_take(void *context, const struct timeline *timeline, uint32_t category)
{
    struct monitor *monitor = context;
    const int status = summary_add(&monitor->whole, timeline, category);
    return status ? status : summary_add(&monitor->recent, timeline, category);
}

/* True if the file is the trace, or holds something other than earlier metrics. */
static bool is_taken(const char *path, const char *trace_path)
{
    struct stat file;
    char start[2] = "";
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    if (outfile_would_replace(path, trace_path))
        return true;
    system_read(start, sizeof(start), "%s", path);
    return *start && *start != '#';
}

static int read_options(struct monitor *monitor, const struct arguments *arguments,
                        struct error *error)
{
    monitor->interval_ns = INTERVAL_NS;
    if (option_duration(arguments, "interval", &monitor->interval_ns, error) < 0)
        return -EINVAL;
    if (monitor->interval_ns < INTERVAL_NS_MIN)
        return error_set(error, EINVAL, "--interval must be at least 50ms");
    const char *path = monitor->path = option_text(arguments, "openmetrics", NULL);
    if (!path)
        return 0;
    if (strcmp(path, "-") == 0 || is_taken(path, monitor->trace_path))
        return error_set(
            error, EINVAL,
            "--openmetrics takes a file of its own, such as app.prom, so %s was left alone", path);
    const char *name = basename(path), *dot = strrchr(name, '.');
    monitor->recorder = MUST(strndup(name, dot && dot != name ? (size_t)(dot - name) : NAME_MAX));
    monitor->metrics.recorder = monitor->recorder;
    return 0;
}

int monitor_open(struct monitor *monitor, struct recording *recording,
                 const struct arguments *arguments, struct error *error)
{
    struct live *live = &monitor->live;
    if (read_options(monitor, arguments, error) < 0)
        return -EINVAL;
    live->query.handler = monitor->has_recent ? monitor_take : summary_add;
    live->query.context = monitor->has_recent ? (void *)monitor : &monitor->whole;
    live->output = recording->options.output;
    live->context = recording->options.context;
    recording->options.output = live_feed;
    recording->options.context = live;
    monitor->is_open = true;
    monitor->due_ns = clock_ns(CLOCK_MONOTONIC) + monitor->interval_ns;
    const int status = live_open(live, error);
    return status < 0 ? status : monitor_export(monitor, error);
}

bool monitor_is_due(struct monitor *monitor)
{
    const int64_t late_ns = clock_ns(CLOCK_MONOTONIC) - monitor->due_ns;
    if (late_ns >= 0)
        monitor->due_ns += (late_ns / monitor->interval_ns + 1) * monitor->interval_ns;
    return late_ns >= 0;
}

/* The text is made first, so that a slow disk never holds up the collector. */
int monitor_export(struct monitor *monitor, struct error *error)
{
    if (!monitor->path)
        return 0;
    char *text;
    size_t bytes;
    FILE *memory = MUST(open_memstream(&text, &bytes));
    pthread_mutex_lock(&monitor->live.lock);
    MUST(summary_finish(&monitor->whole) == 0);
    openmetrics_write(&monitor->metrics, &monitor->live.query, &monitor->whole, memory);
    pthread_mutex_unlock(&monitor->live.lock);
    MUST(fclose(memory) == 0);
    struct outfile file;
    int status = outfile_open(&file, monitor->path, error);
    if (status == 0) {
        fwrite(text, 1, bytes, file.stream);
        status = outfile_commit(&file, error);
    }
    free(text);
    return status;
}

void monitor_free(struct monitor *monitor)
{
    summary_free(&monitor->whole);
    summary_free(&monitor->recent);
    if (monitor->is_open)
        live_free(&monitor->live);
    openmetrics_free(&monitor->metrics);
    free(monitor->recorder);
}
