/* A command that we start inherits a ring for each CPU, which covers every thread from its birth.
 * A live process gets a ring for each thread, once that has fired a probe.
 *
 * Records wait by thread until a pass. What happened before the pass began is then complete on all
 * CPUs, and every thread that had fired a probe is known; the rest is nobody's, and is dropped. */
#include "session/os_watch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "metrics/plan.h"
#include "runtime/unchecked.h"
#include "session/collector.h"
#include "session/os_ring.h"

enum {
    CPU_RING_BYTES = 512 << 10, /* what the kernel lets each user lock for each CPU */
    INHERITED_CPUS_MAX = 256,   /* each new thread pays for a copy of every CPU's event */
    OPENS_AT_ONCE = 16,
    SLOPE_NS_MIN = 1000000,
};

struct sight {
    bool is_alive;
    int losses; /* that have begun and not ended */
};

struct os_thread {
    uint32_t tid, stream_count;
    struct os_ring ring;
    bool wants_ring, is_unsorted;
    struct sight sight; /* before the notes */
    ARRAY(struct os_note) notes;
};

struct os_watch {
    ARRAY(struct os_ring) cpu_rings;
    ARRAY(struct os_thread *) threads;
    struct map by_tid;
    size_t thread_rings;
    int64_t lost_until_ns;
    struct moment written; /* events are in the trace up to here */
    double ticks_per_ns;

    /* The machine's first event takes many milliseconds to open, so another thread opens one. */
    pthread_t opener;
    bool has_opener;
    _Atomic bool is_ready;
    struct os_ring first_ring;
    int first_status, told_status;

    size_t count;
    struct os_event events[OS_EVENTS_MAX];
    uint8_t bytes[OS_EVENTS_MAX * OS_EVENT_BYTES_MAX];
};

static void tell(struct collector *collector, const char *text)
{
    collector_write(collector, &(struct record){RECORD_INFO, .key = "os_events", .value = text});
}

static void tell_status(struct collector *collector, int status)
{
    char text[128];
    if (status == collector->os->told_status)
        return;
    collector->os->told_status = status;
    tell(collector, status ? access_obstacle(-status, text, sizeof(text)) : "on");
}

static void close_cpu_rings(struct os_watch *watch)
{
    ARRAY_EACH (ring, watch->cpu_rings)
        os_ring_close(ring);
    watch->cpu_rings.count = 0;
}

static int open_cpu_rings(struct os_watch *watch, int cpus, size_t pages)
{
    int status = ARRAY_RESERVE(watch->cpu_rings, (size_t)cpus) ? 0 : -ENOMEM;
    for (int cpu = 0; cpu < cpus && !status; cpu++) {
        char online[4];
        system_read(online, sizeof(online), "/sys/devices/system/cpu/cpu%d/online", cpu);
        if (*online == '0')
            continue;
        status = os_ring_open_children(&watch->cpu_rings.items[watch->cpu_rings.count], cpu, pages);
        watch->cpu_rings.count += !status;
    }
    if (status)
        close_cpu_rings(watch);
    return status;
}

static bool watch_children(struct os_watch *watch)
{
    const int cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    /* Where that is all there is, half is left for the host's counters. */
    const size_t bytes = limit.rlim_cur > CPU_RING_BYTES ? CPU_RING_BYTES : CPU_RING_BYTES / 2;
    int status = cpus > INHERITED_CPUS_MAX ? -E2BIG : -ENOBUFS;
    for (size_t pages = bytes / (size_t)getpagesize(); pages && status == -ENOBUFS; pages /= 2)
        status = open_cpu_rings(watch, cpus, pages);
    return status == 0;
}

static void *open_first(void *context)
{
    THREAD_UNCHECKED;
    struct os_watch *watch = context;
    watch->first_status = os_ring_open_thread(&watch->first_ring, 0, 1);
    watch->is_ready = true;
    return NULL;
}

void os_watch_open(struct collector *collector, enum os_scope scope)
{
    if (scope == OS_SCOPE_NONE) {
        tell(collector, "they were turned off");
        return;
    }
    struct os_watch *watch = collector->os = calloc(1, sizeof(*watch));
    if (!collector_need(collector, watch))
        return;
    watch->written = collector->timebase.origin;
    watch->told_status = 1;
    if (scope != OS_SCOPE_CHILDREN || !watch_children(watch)) {
        watch->has_opener = scope == OS_SCOPE_THREADS &&
                            system_start_thread(&watch->opener, CPU_ANY, open_first, watch) == 0;
        if (!watch->has_opener)
            open_first(watch);
    }
    tell_status(collector, watch->is_ready ? watch->first_status : 0);
}

static void thread_close_ring(struct os_watch *watch, struct os_thread *thread)
{
    watch->thread_rings -= thread->ring.page != NULL;
    os_ring_close(&thread->ring);
}

static void thread_free(struct os_watch *watch, struct os_thread *thread)
{
    thread_close_ring(watch, thread);
    map_remove(&watch->by_tid, thread->tid);
    free(thread->notes.items);
    free(thread);
}

void os_watch_close(struct collector *collector)
{
    struct os_watch *watch = collector->os;
    if (!watch)
        return;
    if (watch->has_opener)
        pthread_join(watch->opener, NULL);
    os_ring_close(&watch->first_ring);
    close_cpu_rings(watch);
    ARRAY_EACH (thread, watch->threads)
        thread_free(watch, *thread);
    free(watch->cpu_rings.items);
    free(watch->threads.items);
    map_free(&watch->by_tid);
    free(watch);
    collector->os = NULL;
}

static void thread_note(struct collector *collector, struct os_thread *thread, struct os_note note)
{
    const size_t count = thread->notes.count;
    thread->is_unsorted |= count && note.ns < thread->notes.items[count - 1].ns;
    collector_need(collector, ARRAY_PUSH(thread->notes, note));
    collector->waiting_words++;
}

static void thread_note_loss(struct collector *collector, struct os_thread *thread, int64_t from_ns,
                             int64_t to_ns)
{
    thread_note(collector, thread, (struct os_note){from_ns, .kind = NOTE_LOSS_BEGAN});
    thread_note(collector, thread, (struct os_note){to_ns, .kind = NOTE_LOSS_ENDED});
}

static struct os_thread *thread_get(struct collector *collector, uint32_t tid)
{
    struct os_watch *watch = collector->os;
    struct os_thread *thread = map_pointer(&watch->by_tid, tid);
    if (thread)
        return thread;
    thread = calloc(1, sizeof(*thread));
    if (!collector_need(collector, thread && ARRAY_PUSH(watch->threads, thread))) {
        free(thread);
        return NULL;
    }
    thread->tid = tid;
    collector_need(collector, map_put(&watch->by_tid, tid, (uintptr_t)thread));
    if (watch->lost_until_ns > watch->written.raw_ns)
        thread_note_loss(collector, thread, watch->written.raw_ns, watch->lost_until_ns);
    return thread;
}

void os_watch_admit(struct collector *collector, struct stream *stream)
{
    if (!collector->os || !stream->process->is_visible || stream->is_gone || !stream->tid)
        return;
    struct os_thread *thread = stream->os.thread = thread_get(collector, stream->tid);
    if (thread) {
        thread->stream_count++;
        thread->wants_ring = true;
    }
}

static void collect_cpus(struct collector *collector, int64_t now_ns)
{
    struct os_watch *watch = collector->os;
    int64_t lost_ns = INT64_MAX;
    ARRAY_EACH (ring, watch->cpu_rings) {
        if (!os_ring_begin(ring, now_ns))
            continue;
        struct os_thread *thread;
        for (struct os_note note; os_ring_next(ring, &note);)
            if ((thread = thread_get(collector, note.tid)))
                thread_note(collector, thread, note);
        const int64_t whole_ns = os_ring_end(ring);
        lost_ns = MIN(lost_ns, whole_ns);
    }
    if (lost_ns == INT64_MAX)
        return;
    watch->lost_until_ns = clock_ns(CLOCK_MONOTONIC_RAW);
    ARRAY_EACH (thread, watch->threads)
        thread_note_loss(collector, *thread, lost_ns, watch->lost_until_ns);
}

static void collect_thread(struct collector *collector, struct os_thread *thread)
{
    bool has_exited = false;
    for (struct os_note note; os_ring_next(&thread->ring, &note);) {
        has_exited |= note.kind == NOTE_EXITED;
        thread_note(collector, thread, note);
    }
    const int64_t lost_ns = os_ring_end(&thread->ring);
    if (lost_ns != INT64_MAX)
        thread_note_loss(collector, thread, lost_ns, clock_ns(CLOCK_MONOTONIC_RAW));
    if (has_exited)
        thread_close_ring(collector->os, thread);
}

/* The first threads get large rings, and a thousand still fit the usual 8 MiB of locked memory. */
static void thread_open_ring(struct collector *collector, struct os_thread *thread)
{
    struct os_watch *watch = collector->os;
    const size_t bytes = watch->thread_rings < 2    ? 256 << 10
                         : watch->thread_rings < 16 ? 32 << 10
                                                    : 0;
    const size_t pages = MAX(bytes / (size_t)getpagesize(), 1);
    int status = os_ring_open_thread(&thread->ring, thread->tid, pages);
    if (status == -ENOBUFS && pages > 1)
        status = os_ring_open_thread(&thread->ring, thread->tid, 1);
    if (status == 0) {
        watch->thread_rings++;
        thread_note(collector, thread, (struct os_note){thread->ring.whole_ns, .kind = NOTE_BORN});
    } else if (status != -ESRCH) {
        tell_status(collector, status);
    }
}

static void collect_threads(struct collector *collector, int64_t now_ns)
{
    int opens = 0;
    ARRAY_EACH (each, collector->os->threads) {
        struct os_thread *thread = *each;
        if (thread->ring.page && os_ring_begin(&thread->ring, now_ns))
            collect_thread(collector, thread);
        if (!thread->wants_ring || opens == OPENS_AT_ONCE)
            continue;
        thread->wants_ring = false;
        if (!thread->ring.page) {
            thread_open_ring(collector, thread);
            opens++;
        }
    }
}

void os_watch_collect(struct collector *collector)
{
    const struct os_watch *watch = collector->os;
    if (watch && watch->cpu_rings.count)
        collect_cpus(collector, clock_ns(CLOCK_MONOTONIC_RAW));
    else if (watch && watch->is_ready && watch->first_status)
        tell_status(collector, watch->first_status);
    else if (watch && watch->is_ready)
        collect_threads(collector, clock_ns(CLOCK_MONOTONIC_RAW));
}

/* Returns whether the thread is watched after it. Any record shows that its thread is covered. */
static bool sight_take(struct sight *sight, const struct os_note *note)
{
    if (note->kind == NOTE_LOSS_BEGAN || note->kind == NOTE_LOSS_ENDED)
        sight->losses += note->kind == NOTE_LOSS_BEGAN ? 1 : -1;
    else
        sight->is_alive = note->kind != NOTE_EXITED;
    return sight->is_alive && !sight->losses;
}

static void stream_flush(struct collector *collector, const struct stream *stream)
{
    struct os_watch *watch = collector->os;
    if (!watch->count)
        return;
    struct record record = {RECORD_OS, .events = {stream->serial, stream->process->serial}};
    os_encode(watch->events, watch->count, watch->bytes, &record);
    collector_write(collector, &record);
    watch->count = 0;
}

static void stream_put(struct collector *collector, struct stream *stream, enum os_kind kind,
                       int64_t ns, uint32_t cpu)
{
    struct os_watch *watch = collector->os;
    const struct moment *now = &collector->timebase.last;
    const int64_t ticks = now->ticks + llround((double)(ns - now->raw_ns) * watch->ticks_per_ns);
    stream->os.ticks = MAX(stream->os.ticks, MIN(ticks, TICKS_MAX));
    watch->events[watch->count++] = (struct os_event){stream->os.ticks, kind, cpu};
    if (watch->count == OS_EVENTS_MAX)
        stream_flush(collector, stream);
}

static void stream_set_watched(struct collector *collector, struct stream *stream, bool is_watched,
                               int64_t ns)
{
    if (is_watched != stream->os.is_watched)
        stream_put(collector, stream, is_watched ? OS_WATCHED : OS_UNWATCHED, ns, 0);
    stream->os.is_watched = is_watched;
}

static void stream_write(struct collector *collector, struct stream *stream, int64_t until_ns)
{
    const struct os_thread *thread = stream->os.thread;
    struct sight sight = thread->sight;
    stream_set_watched(collector, stream, sight.is_alive && !sight.losses,
                       collector->os->written.raw_ns);
    ARRAY_EACH (note, thread->notes) {
        if (note->ns > until_ns)
            break;
        stream_set_watched(collector, stream, sight_take(&sight, note), note->ns);
        if (stream->os.is_watched && note->kind < OS_KIND_COUNT)
            stream_put(collector, stream, note->kind, note->ns, note->cpu);
    }
    stream_flush(collector, stream);
}

static int by_time(const void *left, const void *right)
{
    const struct os_note *a = left, *b = right;
    return a->ns != b->ns ? (a->ns > b->ns) - (a->ns < b->ns) : a->kind - b->kind;
}

/* False if nothing more can come of the thread. */
static bool thread_advance(struct os_thread *thread, int64_t until_ns, bool is_inherited)
{
    size_t taken = 0;
    while (taken < thread->notes.count && thread->notes.items[taken].ns <= until_ns)
        sight_take(&thread->sight, &thread->notes.items[taken++]);
    thread->notes.count -= taken;
    if (taken)
        memmove(thread->notes.items, thread->notes.items + taken,
                thread->notes.count * sizeof(struct os_note));
    return thread->stream_count ||
           (is_inherited && (thread->sight.is_alive || thread->notes.count));
}

static void advance(struct os_watch *watch, const struct moment *now)
{
    size_t kept = 0;
    ARRAY_EACH (thread, watch->threads) {
        if (thread_advance(*thread, now->raw_ns, watch->cpu_rings.count))
            watch->threads.items[kept++] = *thread;
        else
            thread_free(watch, *thread);
    }
    watch->threads.count = kept;
    watch->written = *now;
}

void os_watch_write(struct collector *collector, bool is_last)
{
    struct os_watch *watch = collector->os;
    if (!watch)
        return;
    os_watch_collect(collector);
    /* The line through two passes' moments is truer between them than the trace's one rate. */
    const struct moment *now = &collector->timebase.last;
    const int64_t span_ns = now->raw_ns - watch->written.raw_ns;
    watch->ticks_per_ns = span_ns < SLOPE_NS_MIN
                              ? collector->timebase.ticks_per_ns
                              : (double)(now->ticks - watch->written.ticks) / (double)span_ns;
    ARRAY_EACH (thread, watch->threads) {
        if ((*thread)->is_unsorted)
            qsort((*thread)->notes.items, (*thread)->notes.count, sizeof(struct os_note), by_time);
        (*thread)->is_unsorted = false;
    }
    ARRAY_EACH (each, collector->streams) {
        struct stream *stream = *each;
        if (!stream->os.thread)
            continue;
        stream_write(collector, stream, is_last || stream->has_ended ? INT64_MAX : now->raw_ns);
        stream->os.thread->stream_count -= stream->has_ended;
    }
    advance(watch, now);
    if (is_last)
        os_watch_close(collector);
}
