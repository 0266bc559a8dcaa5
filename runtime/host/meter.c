/* Reading a counter that was just closed would kill the host, so a group is closed only while its
 * thread is outside it. No hook runs when a thread ends: each new thread looks at a few meters, and
 * frees those of the dead. A fork wipes them all, as the kernel drops the child's pages. */
#include "runtime/host/meter.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/host/gate.h"

enum { METERS_MAX = POOL_THREADS, LOOKS_AT_START = 4, WAIT_US = 1000, WAITS_MAX = 200 };
#define TID_CHANGING UINT32_MAX

static struct {
    _Atomic uint32_t count; /* none from here on was ever used */
    _Atomic uint32_t next_look;
    struct meter all[METERS_MAX];
} * meters;

void meters_prepare(void)
{
    if (meters)
        return;
    void *memory = mmap(NULL, sizeof(*meters), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, sizeof(*meters), MADV_NOHUGEPAGE);
    if (madvise(memory, sizeof(*meters), MADV_WIPEONFORK) == 0)
        meters = memory;
    else
        munmap(memory, sizeof(*meters));
}

/* A thread that stays inside, having left a probe by siglongjmp, keeps its group until it ends. */
void meters_close(void)
{
    if (!meters || !meters->count)
        return;
    /* [meter] Without the call, a wait serves: stores do not stay unseen for long. */
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) != 0)
        usleep(WAIT_US);
    int waits = 0;
    for (struct meter *meter = meters->all; meter < meters->all + meters->count; meter++) {
        for (; meter->uses && waits < WAITS_MAX; waits++)
            usleep(WAIT_US);
        if (!meter->uses)
            pmu_group_close(&meter->group);
    }
}

static void free_the_dead(uint32_t looks, uint32_t own_tid, const struct meter *own)
{
    const uint32_t count = meters->count;
    for (looks = MIN(looks, count); looks; looks--) {
        struct meter *meter = &meters->all[meters->next_look++ % count];
        uint32_t tid = meter->tid;
        if (!tid || tid == TID_CHANGING || meter == own ||
            (tid != own_tid && (tgkill(getpid(), (pid_t)tid, 0) == 0 || errno != ESRCH)) ||
            !atomic_compare_exchange_strong(&meter->tid, &tid, TID_CHANGING))
            continue;
        pmu_group_close(&meter->group);
        meter->uses = 0;
        meter->tid = 0;
    }
}

static struct meter *claim(uint32_t tid)
{
    free_the_dead(LOOKS_AT_START, tid, NULL);
    for (uint32_t i = 0; i < METERS_MAX; i++) {
        uint32_t count = i, none = 0;
        if (i >= meters->count)
            atomic_compare_exchange_strong(&meters->count, &count, i + 1);
        if (!meters->all[i].tid && atomic_compare_exchange_strong(&meters->all[i].tid, &none, tid))
            return &meters->all[i];
    }
    return NULL;
}

static void note_trouble(const struct pool *pool, int cause)
{
    pool->header->counter_errno = (uint32_t)cause;
}

static void reopen(struct meter *meter, const struct pool *pool, uint32_t members)
{
    pmu_group_close(&meter->group);
    int status = pmu_group_open(&meter->group, &pool->settings.counters, members);
    if (status == -ENOBUFS) {
        free_the_dead(METERS_MAX, meter->tid, meter);
        status = pmu_group_open(&meter->group, &pool->settings.counters, members);
    }
    if (status < 0)
        note_trouble(pool, -status);
    else if (!meter->group.pages[__builtin_ctz(members)]->index)
        note_trouble(pool, EBUSY);
}

struct shelter {
    sigset_t signals;
    int saved_errno;
};

/* No handler may find a group half open, or jump away from its descriptors. */
static void shelter_enter(struct shelter *shelter)
{
    sigset_t all;
    shelter->saved_errno = errno;
    sigfillset(&all);
    sigdelset(&all, SIGSYS); /* a sandbox may answer system calls with it */
    pthread_sigmask(SIG_BLOCK, &all, &shelter->signals);
}

static void shelter_leave(const struct shelter *shelter)
{
    pthread_sigmask(SIG_SETMASK, &shelter->signals, NULL);
    errno = shelter->saved_errno;
}

void meter_start(struct meter **mine, uint64_t word, uint32_t members)
{
    struct shelter shelter;
    shelter_enter(&shelter);
    const uint32_t tid = (uint32_t)gettid();
    if (!*mine || (*mine)->tid != tid)
        *mine = meters ? claim(tid) : NULL;
    struct meter *meter = *mine;
    if (meter) {
        const uint32_t uses = meter_enter(meter);
        for (size_t i = 0; i < COUNTERS_MAX; i++)
            meter->group.carried[i] = 0;
        if (uses)
            meter->group.members = 0;
        else if (*gate.word == word)
            reopen(meter, gate_pool(word), members);
        meter_leave(meter, uses);
    } else {
        note_trouble(gate_pool(word), ENOMEM);
    }
    shelter_leave(&shelter);
}

void meter_turn(struct meter *meter, uint64_t word, uint32_t members)
{
    struct pmu_group *group = &meter->group;
    const uint32_t uses = meter_enter(meter);
    if (!uses && *gate.word == word) {
        int64_t readings[COUNTERS_MAX];
        bool is_whole = true;
        EACH_COLUMN (column, pmu_group_read(group, readings)) {
            is_whole &= readings[column] != COUNTER_NONE;
            group->carried[column] = is_whole ? (uint64_t)readings[column] : 0;
        }
        struct shelter shelter;
        shelter_enter(&shelter);
        reopen(meter, gate_pool(word), members);
        shelter_leave(&shelter);
        if (!is_whole) /* so that the next reading is none */
            group->idle_ns = (uint64_t)INT32_MIN;
    }
    meter_leave(meter, uses);
}
