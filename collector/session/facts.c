#include "session/facts.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "metrics/cpu.h"
#include "session/timebase.h"

static void fact(struct trace_writer *writer, const char *key, const char *value)
{
    if (value && *value)
        trace_write(writer, &(struct record){RECORD_INFO, .key = key, .value = value});
}

static const char *cpu_name(char *text, size_t size)
{
    system_read(text, size, "/proc/cpuinfo");
    char *line = strstr(text, "model name"), *name = line ? strstr(line, ": ") : NULL;
    if (!name)
        return NULL;
    *strchrnul(name, '\n') = 0;
    return name + 2;
}

void facts_write(struct trace_writer *writer, const struct session_options *options,
                 enum clock_source clock)
{
    struct utsname system = {0};
    char text[512];
    uname(&system);
    fact(writer, "version", NANOLAP_VERSION);
    fact(writer, "host", system.nodename);
    fact(writer, "kernel", system.release);
    const struct cpu cpu = cpu_this();
    fact(writer, "cpu", cpu.id);
    fact(writer, "cpu_name", cpu_name(text, sizeof(text)));
    snprintf(text, sizeof(text), "%ld", sysconf(_SC_NPROCESSORS_ONLN));
    fact(writer, "cpus", text);
    snprintf(text, sizeof(text), "%s%s", timebase_name(clock), options->fence ? ", fenced" : "");
    fact(writer, "clock", text);
    for (size_t i = 0; i < options->fact_count; i++)
        fact(writer, options->facts[i].key, options->facts[i].value);
}
