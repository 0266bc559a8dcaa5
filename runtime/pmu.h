/* One thread's pinned group of hardware counters, read with no system call. Each event's mapped
 * page keeps it open, so no descriptor outlasts pmu_group_open(). */
#pragma once

#include <linux/perf_event.h>

#include "runtime/counter.h"
#include "runtime/macros.h"

typedef const volatile struct perf_event_mmap_page pmu_page;

/* Start from all zeros. */
struct pmu_group {
    uint32_t members;               /* a bit for each column; the lowest leads */
    uint64_t idle_ns;               /* how long it had been off the PMU at the last reading */
    pmu_page *pages[COUNTERS_MAX];  /* by column */
    uint64_t carried[COUNTERS_MAX]; /* from earlier groups */
};

void pmu_event_attr(const struct counter_event *event, struct perf_event_attr *attr);
/* For this thread. Returns 0 or -errno, which is -ENOBUFS past the limit on locked memory. These
 * two are safe in a signal handler, but for errno. */
int pmu_group_open(struct pmu_group *group, const struct counter_setup *setup, uint32_t members);
/* Any threads, even at once, while the owner is not reading. */
void pmu_group_close(struct pmu_group *group);

#ifdef __x86_64__
ALWAYS_INLINE uint64_t pmu_register(uint32_t number)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
    return (uint64_t)high << 32 | low;
}
#else
/* The counter's number is part of the instruction, so this jumps into a table of them: 31 event
 * counters, the cycle counter, and the instruction counter of Armv9.4. */
ALWAYS_INLINE uint64_t pmu_register(uint32_t number)
{
    uint64_t value;
    __asm__ volatile("adr %0, 1f; add %0, %0, %w1, uxtw #4; br %0\n"
                     ".macro nanolap_pmu_case name\n"
                     "hint 36; mrs %0, \\name; b 2f; nop\n" /* bti j */
                     ".endm\n1:\n"
                     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,"
                     "26,27,28,29,30\n"
                     "nanolap_pmu_case pmevcntr\\n\\()_el0\n"
                     ".endr\n"
                     "nanolap_pmu_case pmccntr_el0\n"
                     "nanolap_pmu_case s3_3_c9_c4_0\n"
                     ".purgem nanolap_pmu_case\n2:"
                     : "=&r"(value)
                     : "r"(MIN(number, 32))
                     : "memory");
    return value;
}
#endif

/* The kernel rewrites the page only while this thread is interrupted, and then changes `lock`.
 * False if the event is on no counter now. */
ALWAYS_INLINE bool pmu_page_read(pmu_page *page, uint64_t *count, uint64_t *idle_ns)
{
    for (;;) {
        const uint32_t lock = page->lock, index = page->index;
        const bool is_on = index && page->cap_user_rdpmc;
        if (LIKELY(is_on)) {
            const unsigned unused_bits = -(unsigned)page->pmc_width % 64;
            const int64_t raw = (int64_t)(pmu_register(index - 1) << unused_bits) >> unused_bits;
            *count = (uint64_t)page->offset + (uint64_t)raw;
            if (idle_ns)
                *idle_ns = page->time_enabled - page->time_running;
        }
        if (LIKELY(page->lock == lock))
            return is_on;
    }
}

/* Writes the members' columns, and returns which. The first reading after a time off the PMU is
 * none too, since a difference across that time would be short. */
ALWAYS_INLINE uint32_t pmu_group_read(struct pmu_group *group, int64_t *readings)
{
    enum { IDLE_NS_MIN = 1000 };
    uint64_t count = 0, idle_ns = 0;
    const uint32_t members = __atomic_load_n(&group->members, __ATOMIC_RELAXED);
    if (UNLIKELY(!members))
        return 0;
    const uint32_t leader = (uint32_t)__builtin_ctz(members);
    bool is_whole = pmu_page_read(group->pages[leader], &count, &idle_ns);
    if (UNLIKELY(is_whole && (int64_t)(idle_ns - group->idle_ns) > IDLE_NS_MIN)) {
        group->idle_ns = idle_ns;
        is_whole = false;
    }
    readings[leader] = LIKELY(is_whole) ? (int64_t)(group->carried[leader] + count) : COUNTER_NONE;
    EACH_COLUMN (column, members & (members - 1))
        readings[column] = LIKELY(is_whole && pmu_page_read(group->pages[column], &count, NULL))
                               ? (int64_t)(group->carried[column] + count)
                               : COUNTER_NONE;
    return members;
}
