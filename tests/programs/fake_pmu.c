/* A PMU for x86 machines that have none, to be preloaded. It stands in for the kernel's side of
 * hardware events, and answers the trap of each real rdpmc. Like the hardware, it kills a program
 * that reads a counter which is closed. */
#ifdef __x86_64__
#include "fake_pmu.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { COUNTERS = 16, WIDTH = 48, PAGES_MAX = 4096, UNTIL_WRAP = 1500, FIXED = 1 << 30 };

struct event {
    long fd;
    uint64_t weight, value; /* of its register */
    struct perf_event_mmap_page *page;
};

static __thread __attribute__((tls_model("initial-exec"))) struct {
    struct event events[COUNTERS];
    unsigned count, shift; /* event i is on counter i + shift */
    bool is_on, will_move;
} own;
static _Atomic int open_pages;

static long real(long number, const long *with)
{
    static long (*next)(long, ...);
    if (!next)
        next = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    return next(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

static struct perf_event_mmap_page *pages;
static _Atomic bool
    is_taken[PAGES_MAX]; /* a closed page stays mapped, so that a late reader is caught */

static uint32_t index_of(unsigned event)
{
    return (event ? 0 : FIXED) + (event + own.shift) % COUNTERS + 1;
}

void fake_pmu_schedule(bool is_on)
{
    own.is_on = is_on;
    for (unsigned i = 0; i < own.count; i++) {
        struct perf_event_mmap_page *page = own.events[i].page;
        page->index = is_on ? index_of(i) : 0;
        page->time_enabled += is_on && page->lock ? 50000 : 0;
        page->lock += 2;
    }
}

void fake_pmu_work(long units)
{
    for (unsigned i = 0; i < own.count && own.is_on; i++)
        own.events[i].value += own.events[i].weight * (uint64_t)units;
}

void fake_pmu_move(void)
{
    own.will_move = true;
}

int fake_pmu_events(void)
{
    return open_pages;
}

static void move(void)
{
    own.will_move = false;
    own.shift++;
    for (unsigned i = 0; i < own.count; i++) {
        struct event *event = &own.events[i];
        event->page->offset += (int64_t)event->value + UNTIL_WRAP;
        event->value = (uint64_t)-UNTIL_WRAP;
        event->page->index = index_of(i);
        event->page->lock += 2;
    }
}

static void trapped(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) != 0) {
        signal(number, SIG_DFL);
        return;
    }
    if (own.will_move)
        move();
    uint64_t value = 0xbadbadbad;
    for (unsigned i = 0; i < own.count; i++) {
        if (!is_taken[own.events[i].page - pages])
            abort();
        if (index_of(i) - 1 == (uint32_t)registers[REG_RCX])
            value = own.events[i].value % (UINT64_C(1) << WIDTH);
    }
    registers[REG_RAX] = (uint32_t)value;
    registers[REG_RDX] = (greg_t)(value >> 32);
    registers[REG_RIP] += 2;
}

static long event_open(const struct perf_event_attr *attr, long leader)
{
    if ((int)leader < 0)
        own.count = own.is_on = 0;
    const long fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    own.events[own.count++] = (struct event){fd, 1 + attr->config % 256, (uint64_t)-UNTIL_WRAP};
    return fd;
}

static long event_map(struct event *event)
{
    for (size_t i = 0; i < PAGES_MAX; i++) {
        if (__atomic_exchange_n((bool *)&is_taken[i], true, __ATOMIC_SEQ_CST))
            continue;
        event->page = &pages[i];
        *event->page = (struct perf_event_mmap_page){
            .offset = UNTIL_WRAP, .cap_user_rdpmc = 1, .pmc_width = WIDTH};
        open_pages++;
        return (long)event->page;
    }
    errno = EPERM;
    return -1;
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    long with[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < 6; i++)
        with[i] = va_arg(list, long); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(list);
    const struct perf_event_attr *attr = (void *)with[0];
    const size_t page = ((size_t)with[0] - (size_t)pages) / sizeof(*pages);
    struct event *last = own.count ? &own.events[own.count - 1] : NULL;
    if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE)
        return event_open(attr, with[3]);
    if (number == SYS_mmap && last && !last->page && with[4] == last->fd)
        return event_map(last);
    if (number == SYS_ioctl && last && with[1] == PERF_EVENT_IOC_ENABLE) {
        /* The collector takes no signal, so its events stay off. */
        char name[16] = "";
        prctl(PR_GET_NAME, name);
        fake_pmu_schedule(strncmp(name, "nanolap", strlen("nanolap")) != 0);
        return 0;
    }
    if (number != SYS_munmap || !pages || page >= PAGES_MAX)
        return real(number, with);
    if (!is_taken[page])
        abort();
    is_taken[page] = false;
    open_pages--;
    return 0;
}

static void forked(void)
{
    memset((void *)is_taken, 0, sizeof(is_taken));
    open_pages = 0;
    own.count = 0;
}

__attribute__((constructor)) static void install(void)
{
    static struct perf_event_mmap_page all[PAGES_MAX];
    struct sigaction action = {.sa_sigaction = trapped, .sa_flags = SA_SIGINFO};
    pages = all;
    sigfillset(&action.sa_mask);
    sigaction(SIGSEGV, &action, NULL);
    pthread_atfork(NULL, NULL, forked);
}
#endif
