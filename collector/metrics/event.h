/* Counters' names, and what each stands for. */
#pragma once

#include "metrics/cpu.h"

enum { EVENT_NAME_BYTES = 128 };

enum event_source {
    SOURCE_HARDWARE, /* a perf event on the PMU, read in user space */
    SOURCE_SOFTWARE, /* a perf event that the kernel counts: page-faults, task-clock */
    /* As a perf event, this reads 0 for ordinary users; getrusage() is true for all. */
    SOURCE_CONTEXT_SWITCHES,
    SOURCE_ALLOCATED_BYTES, /* these three come from the host's allocator */
    SOURCE_FREED_BYTES,
    SOURCE_ALLOCATIONS,
};

struct event_code {
    enum event_source source;
    uint32_t type; /* this and the rest are as in perf_event_attr */
    uint64_t config, config1;
    bool exclude_user, exclude_kernel; /* only user code counts, unless the name says ":k" */
};

/* An event that has one name on every CPU. The list ends with an entry of zeros. */
struct generic_event {
    const char *names; /* perf's, and then others, between spaces */
    enum event_source source;
    uint32_t type;
    uint64_t config;
    const char *about;
};

extern const struct generic_event generic_events[];

/* Whether `name` is among `names`, in any case, and with any of "-_.:" for another. */
bool event_is_named(const char *names, const char *name);

/* Reads a generic name, one of the model's (which may be NULL), rNNN, 0xNNN or
 * cpu/event=N,umask=N/, with modifiers such as :k or :c=2. False for any other. */
bool event_parse(const struct cpu_model *model, const char *name, struct event_code *code);
/* The same, and then asks libpfm4. -ENOENT with suggestions. */
int event_encode(const struct cpu *cpu, const char *name, struct event_code *code,
                 struct error *error);
/* What to open for one of a model's events. */
struct event_code event_of_model(const struct pmu_event *event);

/* The raw form, where the model has one: equal for all spellings of an event. */
struct event_code event_canonical(const struct cpu_model *model, struct event_code code);
/* Whether they count the same thing, at whatever privilege. Both are canonical. */
bool event_same(struct event_code a, struct event_code b);

/* Copies the next name of a list, between commas or spaces, and moves past it. 1 if there was one,
 * 0 after the last, or -ENAMETOOLONG. */
int event_list_next(const char **list, char name[EVENT_NAME_BYTES], struct error *error);
