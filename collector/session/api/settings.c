#include "session/api/settings.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "session/api/probes.h"
#include "session/api/vocabulary.h"
#include "session/counters.h"

/* What a size of 0 stands for. It must not grow with the structure. */
#define FIRST_OPTIONS_BYTES (offsetof(struct nanolap_options, max_bytes) + sizeof(int64_t))
enum { OPTIONS_BYTES_MAX = 4096 };

static int copy_options(struct nanolap_options *options, const struct nanolap_options *given,
                        struct error *error)
{
    const size_t bytes = given->size ? given->size : FIRST_OPTIONS_BYTES;
    if (bytes < sizeof(given->size) || bytes > OPTIONS_BYTES_MAX)
        return error_set(error, EINVAL, "options.size must be sizeof(struct nanolap_options)");
    for (size_t at = sizeof(*options); at < bytes; at++)
        if (((const char *)given)[at])
            return error_set(error, E2BIG,
                             "an option is set that this libnanolap, " NANOLAP_VERSION
                             ", does not have");
    memcpy(options, given, MIN(bytes, sizeof(*options)));
    return 0;
}

static int check_options(const struct nanolap_options *options, struct error *error)
{
    if (options->path && strcmp(options->path, "-") == 0)
        return error_set(error, EINVAL, "standard output is the program's: name a file or a FIFO");
    if (options->where && !options->callback)
        return error_set(error, EINVAL, "options.where filters the callback, and there is none");
    if (options->delay_ns < 0 || options->max_bytes < 0)
        return error_set(error, EINVAL, "options.delay_ns and max_bytes must not be negative");
    if (options->cpu < 0 || options->cpu >= CPU_SETSIZE)
        return error_set(error, EINVAL, "options.cpu must be from 0 to %d", CPU_SETSIZE - 1);
    return 0;
}

static void make_plan(struct settings *settings)
{
    const struct nanolap_options *given = &settings->given;
    settings->cpu = given->cpu || given->is_pinned ? given->cpu : CPU_ANY;
    settings->command = (struct session_fact){"command", program_invocation_short_name};
    const bool needs_file = !given->callback || given->keep || given->max_bytes;
    settings->plan.path = !given->path && needs_file ? "nanolap.lap" : given->path;
    settings->plan.flight = (struct flight_options){
        .keep = given->keep,
        .window_ns = given->window_ns ? MAX(given->window_ns, 0) : FLIGHT_WINDOW_NS,
        .max_bytes = given->max_bytes};
    settings->plan.options =
        (struct session_options){.buffer_bytes = given->buffer_bytes,
                                 .pass_ns = given->delay_ns,
                                 .cpu = CPU_SAME,
                                 .fence = given->fence,
                                 .counters = settings->counters.count ? &settings->counters : NULL,
                                 .os_scope = given->no_os_events ? OS_SCOPE_NONE : OS_SCOPE_THREADS,
                                 .selection = given->probes ? SELECT_PATTERNS : SELECT_ALL,
                                 .patterns = settings->patterns.text.items,
                                 .pattern_bytes = settings->patterns.text.count,
                                 .facts = &settings->command,
                                 .fact_count = 1};
}

static int check_expression(const struct settings *settings, const char *field, const char *text,
                            struct error *error)
{
    const int status =
        text ? vocabulary_check(text, settings->plan.runtime, &settings->counters, error) : 0;
    return status < 0 ? error_prefix(error, status, "options.%s", field) : 0;
}

int settings_read(struct settings *settings, const struct nanolap_options *given,
                  struct error *error)
{
    *settings = (struct settings){0};
    int status = given ? copy_options(&settings->given, given, error) : 0;
    if (status == 0)
        status = check_options(&settings->given, error);
    if (status == 0)
        status = call_runtime(&settings->plan.runtime, error);
    const char *probes = settings->given.probes;
    if (status == 0 && probes && *probes)
        status = probes_choose(settings->plan.runtime, probes, &settings->patterns, error);
    const char *counters = settings->given.counters;
    if (status == 0 && counters && *counters)
        status = counters_plan(counters, &settings->counters, error);
    if (status == 0)
        status = check_expression(settings, "where", settings->given.where, error);
    if (status == 0)
        status = check_expression(settings, "keep", settings->given.keep, error);
    make_plan(settings);
    return status;
}

void settings_free(struct settings *settings)
{
    free(settings->patterns.text.items);
}
