#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "metrics/cpu.h"
#include "metrics/plan.h"
#include "report/doctor/doctor.h"
#include "session/os_ring.h"
#include "session/timebase.h"

enum { PACE_US = 1000 };

static void try_clock(struct trials *trials)
{
    struct timebase timebase;
    timebase_start(&timebase, timebase_best_source());
    const struct record record =
        timebase_calibrate(&timebase, &(struct pool_settings){.clock = timebase.source});
    trials->resolution_ns = (double)record.clock.resolution_ps / 1000;
    trials->clock_kept_pace = !timebase_advance(&timebase);
    usleep(PACE_US);
    trials->clock_kept_pace &= !timebase_advance(&timebase);
}

/* These two leave our code as it was. */
static int try_proc_mem(uintptr_t code)
{
    const char byte = *(const char *)code;
    const int fd = open("/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    const int status = fd >= 0 && pwrite(fd, &byte, 1, (off_t)code) == 1 ? 0 : -errno;
    if (fd >= 0)
        close(fd);
    return status;
}

static int try_mprotect(uintptr_t code)
{
    void *const page = (void *)(code & -(uintptr_t)getpagesize());
    if (mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return -errno;
    mprotect(page, 1, PROT_READ | PROT_EXEC);
    return 0;
}

static int try_os_events(struct error *error)
{
    struct os_ring ring = {0};
    const int status = os_ring_open_thread(&ring, 0, 1);
    os_ring_close(&ring);
    if (status < 0)
        access_obstacle(-status, error->text, sizeof(error->text));
    return status;
}

static int try_counters(struct error *error)
{
    const struct cpu cpu = cpu_this();
    struct counter_plan plan;
    const int status = plan_make(&cpu, "cycles", &plan, error);
    return status < 0 ? status : plan_try(&plan, error);
}

void trials_run(struct trials *trials)
{
    try_clock(trials);
    trials->proc_mem = try_proc_mem((uintptr_t)trials_run);
    trials->mprotect = try_mprotect((uintptr_t)trials_run);
    trials->os_events = try_os_events(&trials->os_events_error);
    trials->counters = try_counters(&trials->counters_error);
}
