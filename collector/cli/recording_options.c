/* From options to a session's settings. */
#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "cli/recording.h"
#include "formats/probe_baseline.h"
#include "runtime/choice.h"

const struct option_spec recording_options[] = {
    {"enable", 'e', "PATTERN", "record these probes only: a glob on the name, or FILE:LINE"},
    {"probes", 0, "FILE", "record exactly the probes that are on in a saved baseline"},
    {"counters", 'c', "LIST", "read these at each probe: cycles,page-faults,topdown; see 'events'"},
    {"same-level", 0, "REGION", "record only the regions of its level, which never nest..."},
    {"plan", 0, "TRACE", "...as this earlier recording shows them"},
    {"duration", 'd', "DURATION", "stop recording after this long, such as 500ms or 10s"},
    {"meta", 0, "KEY=VALUE", "label the trace, for --by meta.KEY"},
    {"no-os-events", 0, NULL, "leave out the threads' switches and page faults"},
    {"fence", 0, NULL, "serialise each clock read: exact order, at over three times the cost"},
    {"clock", 0, "cpu|kernel", "read this clock (default: the CPU's, if the kernel trusts it)"},
    {"buffer", 0, "SIZE", "memory for the rings (default 64M)"},
    {"collector-cpu", 0, "N", "pin the collector thread to this CPU"},
    {0},
};

static const char *keep(struct recording *recording, const char *text, size_t length)
{
    const int32_t name = names_add(&recording->strings, text, length);
    MUST(name >= 0);
    return names_text(&recording->strings, (uint32_t)name);
}

void recording_add_fact(struct recording *recording, const char *key, const char *value)
{
    const struct session_fact fact = {
        keep(recording, key, strlen(key)),
        keep(recording, value, strnlen(value, RECORD_TEXT_BYTES_MAX))};
    MUST(ARRAY_PUSH(recording->facts, fact));
}

static int read_meta(struct recording *recording, const struct arguments *arguments,
                     struct error *error)
{
    enum { KEY_BYTES_MAX = 100 };
    size_t cursor = 0;
    for (const char *pair; (pair = option_next(arguments, "meta", &cursor));) {
        const size_t length = strcspn(pair, "=");
        if (!length || !pair[length] || length > KEY_BYTES_MAX ||
            strlen(pair + length + 1) > RECORD_TEXT_BYTES_MAX)
            return error_set(error, EINVAL,
                             "--meta takes KEY=VALUE, such as build=release, with up to %d and %d "
                             "bytes",
                             KEY_BYTES_MAX, RECORD_TEXT_BYTES_MAX);
        char key[sizeof("meta.") + KEY_BYTES_MAX];
        snprintf(key, sizeof(key), "meta.%.*s", (int)length, pair);
        recording_add_fact(recording, key, pair + length + 1);
    }
    return 0;
}

void recording_choose(struct recording *recording, const struct probe *probe)
{
    MUST(ARRAY_RESERVE(recording->choices, recording->choices.count + CHOICES_PER_PROBE));
    choices_make(probe, recording->choices.items + recording->choices.count);
    recording->choices.count += CHOICES_PER_PROBE;
    recording->options.selection = SELECT_CHOICES;
}

static int read_baseline(struct recording *recording, const char *path, struct error *error)
{
    struct probe_list baseline = {0};
    int status = probe_baseline_load(&baseline, path, error);
    ARRAY_EACH (saved, baseline.probes) {
        saved->source.enabled = saved->state != STATE_OFF;
        const char *name = saved->source.name;
        MUST(!saved->source.enabled || names_add(&recording->saved_names, name, strlen(name)) >= 0);
        recording_choose(recording, &saved->source);
    }
    if (status == 0 && !recording->saved_names.texts.count)
        status = error_set(error, EINVAL, "no probe is enabled in %s", path);
    probe_list_free(&baseline);
    return status;
}

static int read_selection(struct recording *recording, const struct arguments *arguments,
                          struct error *error)
{
    size_t cursor = 0;
    for (const char *pattern; (pattern = option_next(arguments, "enable", &cursor));) {
        MUST(patterns_add(&recording->patterns, pattern));
        recording->options.selection = SELECT_PATTERNS;
    }
    const char *baseline = option_text(arguments, "probes", NULL);
    if (baseline && recording->patterns.text.count)
        return error_set(error, EINVAL, "give either -e or --probes, which names the exact set");
    return baseline ? read_baseline(recording, baseline, error) : 0;
}

static int read_clock(struct session_options *options, const struct arguments *arguments,
                      struct error *error)
{
    const char *clock = option_text(arguments, "clock", NULL);
    options->fence = option_given(arguments, "fence");
    options->clock = !clock                         ? CLOCK_CHOICE_AUTO
                     : strcmp(clock, "kernel") == 0 ? CLOCK_CHOICE_KERNEL
                                                    : CLOCK_CHOICE_CPU;
    if (options->clock == CLOCK_CHOICE_CPU && strcmp(clock, "cpu") != 0)
        return error_set(error, EINVAL, "--clock takes cpu or kernel");
    return 0;
}

int recording_read_options(struct recording *recording, const struct arguments *arguments,
                           struct error *error)
{
    struct session_options *options = &recording->options;
    int64_t cpu = CPU_ANY;
    const bool sound =
        option_duration(arguments, "duration", &recording->duration_ns, error) == 0 &&
        option_bytes(arguments, "buffer", &options->buffer_bytes, error) == 0 &&
        option_integer(arguments, "collector-cpu", 0, CPU_SETSIZE - 1, &cpu, error) == 0 &&
        read_clock(options, arguments, error) == 0 && read_meta(recording, arguments, error) == 0 &&
        read_selection(recording, arguments, error) == 0 &&
        recording_read_counters(recording, arguments, error) == 0 &&
        recording_read_level(recording, arguments, error) == 0;
    options->cpu = (int)cpu;
    options->os_scope = option_given(arguments, "no-os-events") ? OS_SCOPE_NONE
                        : recording->argv                       ? OS_SCOPE_CHILDREN
                                                                : OS_SCOPE_THREADS;
    return sound ? 0 : -EINVAL;
}
