#include "runtime/host/switchboard.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/host/counters.h"
#include "runtime/host/gate.h"
#include "runtime/host/patch.h"
#include "runtime/host/ring.h"
#include "runtime/host/rules.h"
#include "runtime/host/sites.h"
#include "runtime/host/table.h"

/* Recursive, since a signal handler may fork while its thread is here. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* What this thread is doing with the lock, for its signal handlers to see. */
static __thread __attribute__((tls_model("initial-exec"))) volatile struct {
    uint32_t depth;   /* from before it is taken until after it is let go */
    bool is_for_fork; /* it is held, but nothing is being changed */
} hold;
static const struct pool *_Atomic attached;
static size_t view_room[GATE_VIEWS]; /* bytes of address space that each view has kept */
static uint32_t attachments, next_id = 1;
static bool is_begin_due;

int switchboard_open(void)
{
    const size_t bytes = (size_t)getpagesize();
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return -errno;
    madvise(page, bytes, MADV_WIPEONFORK);
    gate.word = page;
    gate_identify();
    return 0;
}

static void switchboard_lock(void)
{
    hold.depth++;
    pthread_mutex_lock(&lock);
}

static void switchboard_unlock(void)
{
    pthread_mutex_unlock(&lock);
    hold.depth--;
}

/* A handler that ran halfway through this could not tell who has the lock. */
static void hold_for_fork(bool take)
{
    sigset_t all, signals;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &signals);
    (take ? switchboard_lock : switchboard_unlock)();
    hold.is_for_fork = take && hold.depth == 1;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

void switchboard_before_fork(void)
{
    hold_for_fork(true);
}

void switchboard_after_fork(void)
{
    hold_for_fork(false);
}

void switchboard_forked(void)
{
    hold.is_for_fork = false;
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    hold.depth--;
    gate_identify();
    *gate.word = 0;
}

static int locked(int (*work)(void *context), void *context, bool if_changed)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    switchboard_lock();
    const int status = sites_hold(work, context, if_changed);
    switchboard_unlock();
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

static void join_recording(struct table_entry *entry)
{
    const uint16_t id = pool_define(attached, &entry->probe, entry->id);
    if (!entry->is_known)
        entry->id = id;
    if (!entry->id)
        attached->header->troubles |= TROUBLE_IDS;
    entry->wanted = rules_decide(&entry->probe,
                                 rules_select(attached, &entry->probe, entry->wanted_before), true);
}

static void introduce(struct table_entry *entry)
{
    entry->wanted = entry->wanted_before = rules_decide(&entry->probe, false, false);
    if (attached)
        join_recording(entry);
    else if (next_id < PROBE_ID_MAX)
        entry->id = (uint16_t)next_id;
    next_id = MAX(next_id, entry->id + 1u + kind_is_scope(entry->probe.kind));
    entry->is_known = true;
}

static void decide(struct table_entry *entry)
{
    const enum probe_kind kind = entry->probe.kind;
    const bool needed = is_begin_due && (kind_is_handoff(kind) || kind == KIND_CANCEL);
    entry->is_due = entry->id && (entry->wanted || needed);
}

/* Returns whether any probe that the program may already be passing through is to change. */
static bool decide_all(void)
{
    bool changes = false;
    is_begin_due = false;
    TABLE_EACH (entry) {
        const bool is_new = !entry->is_known;
        if (is_new)
            introduce(entry);
        entry->is_new = is_new;
        is_begin_due |= entry->is_loaded && entry->wanted && kind_is_begin(entry->probe.kind);
    }
    TABLE_EACH (entry) {
        decide(entry);
        changes |= entry->is_loaded && !entry->is_new && entry->is_due != entry->is_on;
    }
    return changes;
}

static void publish(struct table_entry *entry)
{
    if (entry->is_dynamic) {
        entry->token = entry->is_due ? ring_token(entry->id) : 0;
        entry->is_on = entry->is_due;
    }
    if (attached && entry->is_loaded && entry->id)
        pool_set_state(attached, entry->id, entry->is_on);
}

/* Makes the code agree with the table. The recording learns when it was changing, so that no
 * transaction is made of points from before and after. */
static int settle(void *unused)
{
    (void)unused;
    const uint32_t cell = decide_all() && attached ? gate_process(gate_read()) : 0;
    struct pool_process *process = cell ? cell_process(attached, cell) : NULL;
    const uint32_t slot = process ? process->toggles_begun % POOL_TOGGLES : 0;
    if (process) {
        process->toggles[slot].from_ticks = clock_read(attached->settings.clock);
        /* [toggle] The collector can know of it before any event shows it. */
        process->toggles_begun++;
    }
    const int status = sites_apply();
    TABLE_EACH (entry)
        publish(entry);
    if (process) {
        process->toggles[slot].to_ticks = clock_read(attached->settings.clock);
        process->toggles_ended++;
    }
    if (status < 0 && attached)
        attached->header->troubles |= TROUBLE_PATCH;
    return status;
}

void switchboard_refresh(void)
{
    locked(settle, NULL, true);
}

/* A thread may still be about to write to the old pool, so its addresses stay writable for good. */
static int detach(void *unused)
{
    (void)unused;
    if (!attached)
        return 0;
    gate_set(NULL);
    meters_close();
    (void)mmap(attached->header, attached->bytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    attached = NULL;
    rules_end_recording();
    TABLE_EACH (entry)
        entry->wanted = entry->wanted_before;
    return settle(NULL);
}

int switchboard_detach(void)
{
    return locked(detach, NULL, false);
}

/* It takes no lock while all is well, since a raw fork would leave its child with the lock held. */
const struct pool *switchboard_review(void)
{
    const struct pool *pool = attached;
    if (!pool || pool_is_collected(pool))
        return pool;
    switchboard_lock();
    if (attached && !pool_is_collected(attached))
        switchboard_detach();
    pool = attached;
    switchboard_unlock();
    return pool;
}

/* Maps the pool where an earlier one was, if it fits. */
static int view_map(size_t index, struct pool_source source)
{
    struct pool pool, *view = &gate.views[index];
    const int status = pool_map(&pool, source);
    if (status < 0)
        return status;
    const uint64_t buffer_bytes = pool.header->buffer_bytes;
    const struct pool_settings settings = pool.settings;
    if (pool.bytes <= view_room[index] && pool_bytes(buffer_bytes) == pool.bytes &&
        mremap(pool.header, pool.bytes, pool.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, view->header) !=
            MAP_FAILED)
        pool_view(&pool, view->header, buffer_bytes);
    else
        view_room[index] = pool.bytes;
    pool.settings = settings;
    *view = pool;
    return 0;
}

/* The gate opens last, so that every thread's records start with all the probes on. */
static int attach(void *source)
{
    if (switchboard_review())
        return -EBUSY;
    const size_t index = attachments % GATE_VIEWS;
    int status = view_map(index, *(struct pool_source *)source);
    if (status < 0)
        return status;
    attachments++;
    attached = &gate.views[index];
    if (!pool_is_collected(attached)) {
        detach(NULL);
        return -ESRCH;
    }
    TABLE_EACH (entry)
        if (entry->is_known)
            join_recording(entry);
    pool_warm(attached, 0);
    counters_attach(attached);
    status = settle(NULL);
    gate_set(attached);
    return status;
}

int switchboard_attach(struct pool_source source)
{
    return locked(attach, &source, false);
}

struct toggle {
    const char *patterns;
    size_t bytes;
    bool enable;
};

static int toggle(void *context)
{
    const struct toggle *wish = context;
    int matched = 0, status = rules_add(wish->patterns, wish->bytes, wish->enable, attached);
    if (status < 0)
        return status;
    TABLE_EACH (entry) {
        if (!probe_matches_any(&entry->probe, wish->patterns, wish->bytes))
            continue;
        matched += entry->is_loaded;
        entry->wanted = wish->enable;
        if (!attached)
            entry->wanted_before = wish->enable;
    }
    status = settle(NULL);
    return status < 0 ? status : matched;
}

int switchboard_toggle(const char *patterns, size_t bytes, bool enable)
{
    return locked(toggle, &(struct toggle){patterns, bytes, enable}, false);
}

static int define(struct definition *definition)
{
    struct table_entry *entry = table_intern(&definition->probe);
    if (!entry)
        return -ENOMEM;
    if (!entry->is_known) {
        entry->is_loaded = entry->is_dynamic = true;
        introduce(entry);
        decide(entry);
        publish(entry);
    }
    definition->token = &entry->token;
    return 0;
}

/* The lock's holder may be this thread, interrupted, or be waiting for an allocator that this
 * thread is inside. */
int switchboard_define(struct definition *definition)
{
    int status = -EDEADLK;
    if (hold.is_for_fork && hold.depth == 1) {
        status = define(definition);
    } else if (!hold.depth && pthread_mutex_trylock(&lock) == 0) {
        status = define(definition);
        pthread_mutex_unlock(&lock);
    } else if (!hold.depth && definition->may_retry) {
        return -EAGAIN;
    }
    const uint64_t word = status < 0 ? gate_read() : 0;
    if (word & GATE_OPEN) {
        gate_pool(word)->header->undefined++;
        gate_pool(word)->header->unowned.events++;
    }
    return status;
}
