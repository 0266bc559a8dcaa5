/* Plain system calls only: the C library's close() is a cancellation point, and hosts replace its
 * mmap(). */
#include "runtime/pmu.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void pmu_event_attr(const struct counter_event *event, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){.size = sizeof(*attr),
                                     .type = event->type,
                                     .config = event->config,
                                     .config1 = event->config1,
                                     .exclude_user = event->exclude_user,
                                     .exclude_kernel = event->exclude_kernel,
                                     .exclude_hv = 1};
#ifdef __aarch64__
    enum { USER_ACCESS = 2 };
    attr->config1 |= USER_ACCESS;
#endif
}

/* Returns a descriptor, or -errno. `leader` is -1 for the first. */
static long open_member(const struct counter_event *event, long leader, pmu_page **page)
{
    struct perf_event_attr attr;
    pmu_event_attr(event, &attr);
    attr.pinned = attr.disabled = leader < 0;
    const long fd = syscall(SYS_perf_event_open, &attr, 0L, -1L, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return -errno;
    const long address =
        syscall(SYS_mmap, NULL, (long)getpagesize(), (long)PROT_READ, (long)MAP_SHARED, fd, 0L);
    if (address == -1) {
        syscall(SYS_close, fd);
        return -ENOBUFS;
    }
    *page = (pmu_page *)address;
    (void)(*page)->lock; /* so that no segment has the page's fault */
    return fd;
}

int pmu_group_open(struct pmu_group *group, const struct counter_setup *setup, uint32_t members)
{
    long leader = -1, fd = -EINVAL;
    EACH_COLUMN (column, members) {
        fd = open_member(&setup->events[column], leader, &group->pages[column]);
        if (fd < 0)
            break;
        if (leader < 0)
            leader = fd;
        else
            syscall(SYS_close, fd);
    }
    if (fd >= 0 && syscall(SYS_ioctl, leader, PERF_EVENT_IOC_ENABLE, 0L) != 0)
        fd = -errno;
    if (leader >= 0)
        syscall(SYS_close, leader);
    group->members = members;
    group->idle_ns = 0;
    if (fd < 0)
        pmu_group_close(group);
    return fd < 0 ? (int)fd : 0;
}

/* The leader goes last: without it, the others would be scheduled one by one. */
void pmu_group_close(struct pmu_group *group)
{
    __atomic_store_n(&group->members, 0, __ATOMIC_RELAXED);
    for (size_t column = COUNTERS_MAX; column--;) {
        pmu_page *page = __atomic_exchange_n(&group->pages[column], NULL, __ATOMIC_RELAXED);
        if (page)
            syscall(SYS_munmap, page, (long)getpagesize());
    }
}
