/* What to count for a list such as "cycles,instructions,topdown", and in which groups. */
#pragma once

#include "metrics/event.h"
#include "runtime/counter.h"

enum { PLAN_GROUPS_MAX = COUNTER_GROUPS_MAX };

struct planned_counter {
    char name[EVENT_NAME_BYTES]; /* as the user gave it, for the trace's COUNTER record */
    struct event_code code;
};

/* Plain data, which may be copied into shared memory. */
struct counter_plan {
    uint32_t count; /* the trace's columns */
    struct planned_counter counters[COUNTERS_MAX];
    /* Each has a bit for each hardware counter that is in it, and fits the PMU as one pinned group,
     * led by its lowest. With more than one, a thread moves to the next between transactions, and a
     * hardware counter outside its group reads COUNTER_NONE. Counters that the list names are in
     * every group. There are none if nothing needs the PMU. */
    uint32_t group_count;
    uint32_t groups[PLAN_GROUPS_MAX];
    char note[256]; /* what rotating costs, for the user; or "" */
};

/* The list holds events, "topdown" (level 1), "topdown2" (levels 1 and 2) and names of metrics such
 * as "ipc". -ENOENT for an unknown name; -ENOSPC, with the way to split it, if it does not fit. */
int plan_make(const struct cpu *cpu, const char *list, struct counter_plan *plan,
              struct error *error);

/* Opens and closes each group on this thread. A failure names the true cause (no
 * PMU, perf_event_paranoid, seccomp) and the remedy. */
int plan_try(const struct counter_plan *plan, struct error *error);

/* Why perf_event_open gave this errno for a software event of user code, in a few words. */
const char *access_obstacle(int cause, char *text, size_t size);

/* What a host needs in order to open it. */
struct counter_event event_for_pmu(const struct event_code *code);
