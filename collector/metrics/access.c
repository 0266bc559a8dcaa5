/* Whether the kernel will count an event here, and why not. */
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "metrics/plan.h"
#include "runtime/pmu.h"

struct counter_event event_for_pmu(const struct event_code *code)
{
    return (struct counter_event){code->config, code->config1, code->type, code->exclude_user,
                                  code->exclude_kernel};
}

static long read_setting(const char *path, long otherwise)
{
    char line[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    const long value = fgets(line, sizeof(line), file) ? strtol(line, NULL, 10) : otherwise;
    fclose(file);
    return value;
}

static long paranoia(void)
{
    return read_setting("/proc/sys/kernel/perf_event_paranoid", -1);
}

const char *access_obstacle(int cause, char *text, size_t size)
{
    if (cause == EACCES && paranoia() > 2)
        snprintf(text, size, "kernel.perf_event_paranoid is %ld, and must be 2 or less",
                 paranoia());
    else if (cause == EACCES)
        snprintf(text, size, "this user may not watch the process");
    else if (cause == ENOBUFS)
        snprintf(text, size, "too little memory may be locked: raise 'ulimit -l'");
    else if (cause == EPERM || cause == ENOSYS)
        snprintf(text, size, "perf_event_open is blocked, as by a container's seccomp profile");
    else
        snprintf(text, size, "perf_event_open failed: %s", strerror(cause));
    return text;
}

/* Without sysfs, there may be one. */
static bool pmu_is_missing(void)
{
    glob_t found;
    const int status =
        glob("/sys/bus/event_source/devices/[ac][rp][mu]*", GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return status == GLOB_NOMATCH && access("/sys/bus/event_source/devices/software", F_OK) == 0;
}

static int explain(const struct planned_counter *counter, int cause, bool in_group,
                   struct error *error)
{
    const long paranoid = paranoia();
    const long allowed = counter->code.exclude_kernel ? 2 : 1;
    const char *name = counter->name;
    if (counter->code.source == SOURCE_HARDWARE && pmu_is_missing())
        return error_set(error, ENODEV,
                         "cannot count %s: this machine has no PMU, as is usual in a VM. Software "
                         "counters still work; see 'nanolap events'.",
                         name);
    if (cause == EACCES && paranoid > allowed)
        return error_set(error, cause,
                         "cannot count %s: kernel.perf_event_paranoid is %ld. Try 'sysctl "
                         "kernel.perf_event_paranoid=%ld', or grant CAP_PERFMON.",
                         name, paranoid, allowed);
    if (cause == EPERM || cause == EACCES || cause == ENOSYS)
        return error_set(error, cause,
                         "cannot count %s: perf_event_open is blocked, as by a container's seccomp "
                         "profile. Allow that call, or add CAP_PERFMON to the container.",
                         name);
    if (in_group && (cause == EINVAL || cause == ENOSPC))
        return error_set(error, ENOSPC,
                         "cannot count %s together with those before it: the PMU has too few "
                         "counters. Record it in a second run.",
                         name);
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == EINVAL)
        return error_set(error, cause,
                         "cannot count %s: this CPU does not offer it; see 'nanolap events'.",
                         name);
    return error_set(error, cause, "cannot count %s: %s", name, strerror(cause));
}

static int try_group(const struct counter_plan *plan, uint32_t group, struct error *error)
{
    int descriptors[COUNTERS_MAX], count = 0, status = 0;
    for (uint32_t i = 0; i < plan->count && !status; i++) {
        if (!(group >> i & 1))
            continue;
        struct perf_event_attr attr;
        const struct counter_event event = event_for_pmu(&plan->counters[i].code);
        pmu_event_attr(&event, &attr);
        attr.disabled = !count;
        const int descriptor = (int)syscall(SYS_perf_event_open, &attr, 0, -1,
                                            count ? descriptors[0] : -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0)
            status = explain(&plan->counters[i], errno, count, error);
        else
            descriptors[count++] = descriptor;
    }
    while (count)
        close(descriptors[--count]);
    return status;
}

static int check_user_access(struct error *error)
{
    if (read_setting("/proc/sys/kernel/perf_user_access", 1) == 0)
        return error_set(error, EACCES,
                         "cannot read hardware counters from user space. Try 'sysctl "
                         "kernel.perf_user_access=1'.");
    if (read_setting("/sys/bus/event_source/devices/cpu/rdpmc", 1) == 0)
        return error_set(error, EACCES,
                         "cannot read hardware counters from user space. Write 1 to "
                         "/sys/bus/event_source/devices/cpu/rdpmc.");
    return 0;
}

int plan_try(const struct counter_plan *plan, struct error *error)
{
    int status = 0;
    for (uint32_t i = 0; i < plan->group_count && !status; i++)
        status = try_group(plan, plan->groups[i], error);
    return status || !plan->group_count ? status : check_user_access(error);
}
