/* Hosts never say that a thread or process has ended, since they may be killed. The collector asks
 * the kernel: soon for the young, which are the likeliest to go, and then ever less often. */
#include <string.h>

#include "runtime/pool_list.h"
#include "session/collector.h"
#include "session/identity.h"

enum { VIGIL_MAX_NS = 500000000, LATE_NAME_NS = 100000000 };

static bool vigil_is_due(struct vigil *vigil, int64_t now_ns, bool is_urgent)
{
    if (now_ns < vigil->next_ns && !is_urgent)
        return false;
    vigil->next_ns = now_ns + MIN((now_ns - vigil->since_ns) / 2, VIGIL_MAX_NS);
    return true;
}

static uint64_t pid_key(const struct process *process)
{
    return process->pid_namespace << 24 ^ process->own_pid;
}

static uint64_t tid_key(const struct stream *stream)
{
    return (uint64_t)stream->process->serial << 32 | stream->own_tid;
}

/* A process that is not found in a namespace where others were must have ended already. */
static void process_locate(struct collector *collector, struct process *process)
{
    process->pid = process->own_pid;
    process->is_visible = process->pid_namespace == collector->pid_namespace;
    if (process->is_visible)
        return;
    const uint32_t pid = identity_find_process(process->pid_namespace, process->own_pid);
    process->is_visible = pid;
    if (pid) {
        process->pid = pid;
        process->tid_offset = pid - process->own_pid;
        map_put(&collector->namespaces_seen, process->pid_namespace, 1);
    }
    process->is_gone = !pid && map_get(&collector->namespaces_seen, process->pid_namespace);
}

static struct process *process_get(struct collector *collector, uint32_t cell)
{
    if (!cell_is(&collector->pool, cell, CELL_PROCESS))
        return NULL;
    if (collector->cells[cell].process)
        return collector->cells[cell].process;
    struct process *process = calloc(1, sizeof(*process));
    if (!process || !ARRAY_PUSH(collector->processes, process)) {
        collector_need(collector, false);
        free(process);
        return NULL;
    }
    const struct pool_process *shared = cell_process(&collector->pool, cell);
    *process = (struct process){.serial = ++collector->totals.processes,
                                .cell = cell,
                                .own_pid = shared->pid,
                                .pid_namespace = shared->pid_namespace,
                                .vigil = {collector->now_ns, 0}};
    memcpy(process->name, shared->name, sizeof(process->name) - 1);
    process_locate(collector, process);
    struct process *before = map_pointer(&collector->by_pid, pid_key(process));
    if (before) /* an exec, or a pid used again */
        before->is_gone = true;
    collector_need(collector, map_put(&collector->by_pid, pid_key(process), (uintptr_t)process));
    collector_write(collector,
                    &(struct record){RECORD_PROCESS, .process = {process->serial, process->pid},
                                     .name = process->name});
    return collector->cells[cell].process = process;
}

static void stream_describe(struct collector *collector, struct stream *stream)
{
    const struct process *process = stream->process;
    char name[sizeof(stream->name) + 1] = "";
    if (process->is_visible && !stream->is_gone)
        system_read(name, sizeof(name), "/proc/%u/task/%u/comm", process->pid, stream->tid);
    if (*stream->name && (!*name || strcmp(name, stream->name) == 0))
        return;
    memcpy(stream->name, *name ? name : process->name, sizeof(stream->name) - 1);
    collector_write(collector,
                    &(struct record){RECORD_THREAD,
                                     .thread = {stream->serial, process->serial, stream->tid},
                                     .name = stream->name});
}

static void stream_locate(struct collector *collector, struct stream *stream)
{
    struct process *process = stream->process;
    stream->tid = stream->own_tid;
    if (!process->is_visible || process->pid_namespace == collector->pid_namespace)
        return;
    const uint32_t tid =
        identity_find_thread(process->pid, stream->own_tid, stream->own_tid + process->tid_offset);
    process->tid_offset = tid ? tid - stream->own_tid : process->tid_offset;
    stream->tid = tid ? tid : stream->tid;
    stream->is_gone = !tid;
}

static struct stream *stream_get(struct collector *collector, uint32_t cell)
{
    if (!cell_is(&collector->pool, cell, CELL_THREAD))
        return NULL;
    if (collector->cells[cell].stream)
        return collector->cells[cell].stream;
    const struct pool_thread *shared = cell_thread(&collector->pool, cell);
    struct process *process = process_get(collector, shared->process);
    if (!process)
        return NULL;
    struct stream *stream = calloc(1, sizeof(*stream));
    if (!stream || !ARRAY_PUSH(collector->streams, stream)) {
        collector_need(collector, false);
        free(stream);
        return NULL;
    }
    *stream = (struct stream){.serial = ++collector->totals.threads,
                              .process = process,
                              .cell = cell,
                              .own_tid = shared->tid,
                              .last_ticks = collector->previous_ticks,
                              .vigil = {collector->now_ns, 0}};
    process->stream_count++;
    stream_locate(collector, stream);
    os_watch_admit(collector, stream);
    struct stream *before = map_pointer(&collector->by_tid, tid_key(stream));
    if (before)
        before->is_gone = true;
    collector_need(collector, map_put(&collector->by_tid, tid_key(stream), (uintptr_t)stream));
    stream_describe(collector, stream);
    return collector->cells[cell].stream = stream;
}

static void chunk_admit(struct collector *collector, uint32_t cell)
{
    struct stream *stream = collector->cells[cell].uses
                                ? NULL
                                : stream_get(collector, cell_chunk(&collector->pool, cell)->thread);
    if (!stream)
        return;
    collector->cells[cell] = (struct cell){.uses = 1};
    *(stream->first_chunk ? &collector->cells[stream->last_chunk].next : &stream->first_chunk) =
        cell;
    stream->last_chunk = cell;
    collector->waiting_words += chunk_size(&collector->pool, cell);
}

void roster_admit_cell(struct collector *collector, uint32_t cell)
{
    if (cell_is(&collector->pool, cell, CELL_PROCESS))
        process_get(collector, cell);
    else if (cell_is(&collector->pool, cell, CELL_THREAD))
        stream_get(collector, cell);
    else
        chunk_admit(collector, cell);
}

void roster_admit(struct collector *collector)
{
    const struct pool *pool = &collector->pool;
    const uint32_t end = pool->first[CELL_KIND_COUNT];
    size_t count = 0;
    for (uint32_t cell = pool_take_announced(pool); cell && cell < end && count < end;
         cell = atomic_load_explicit(&pool->links[cell], memory_order_relaxed))
        collector->announced[count++] = cell;
    while (count--)
        roster_admit_cell(collector, collector->announced[count]);
}

void roster_review(struct collector *collector, bool is_last)
{
    const int64_t now_ns = collector->now_ns;
    ARRAY_EACH (each, collector->processes) {
        struct process *process = *each;
        process->has_ended = process->is_gone ||
                             (process->is_visible && vigil_is_due(&process->vigil, now_ns, false) &&
                              !identity_exists(process->pid, 0));
    }
    ARRAY_EACH (each, collector->streams) {
        struct stream *stream = *each;
        const struct process *process = stream->process;
        stream->has_ended = stream->is_gone || process->has_ended ||
                            (process->is_visible && vigil_is_due(&stream->vigil, now_ns, is_last) &&
                             !identity_exists(process->pid, stream->tid));
        /* Many threads are named by their creator, a moment after they start. */
        if (!stream->has_ended && !stream->has_late_name &&
            now_ns - stream->vigil.since_ns > LATE_NAME_NS) {
            stream->has_late_name = true;
            stream_describe(collector, stream);
        }
    }
}

static void give_back(struct collector *collector, uint32_t cell)
{
    collector->cells[cell] = (struct cell){0};
    journal_retire(collector, cell);
}

static void stream_dismiss(struct collector *collector, struct stream *stream)
{
    collector_write(
        collector,
        &(struct record){RECORD_THREAD_END, .thread = {stream->serial, stream->process->serial}});
    if (map_pointer(&collector->by_tid, tid_key(stream)) == stream)
        map_remove(&collector->by_tid, tid_key(stream));
    stream->process->stream_count--;
    give_back(collector, stream->cell);
    free(stream);
}

static void process_dismiss(struct collector *collector, struct process *process)
{
    collector_write(collector, &(struct record){RECORD_PROCESS_END, .process = {process->serial}});
    if (map_pointer(&collector->by_pid, pid_key(process)) == process)
        map_remove(&collector->by_pid, pid_key(process));
    give_back(collector, process->cell);
    free(process);
}

void roster_dismiss(struct collector *collector)
{
    size_t kept = 0;
    ARRAY_EACH (stream, collector->streams) {
        if ((*stream)->has_ended)
            stream_dismiss(collector, *stream);
        else
            collector->streams.items[kept++] = *stream;
    }
    collector->streams.count = kept;
    kept = 0;
    ARRAY_EACH (process, collector->processes) {
        (*process)->is_gone |= (*process)->has_ended;
        if ((*process)->has_ended && !(*process)->stream_count)
            process_dismiss(collector, *process);
        else
            collector->processes.items[kept++] = *process;
    }
    collector->totals.live_processes = (uint32_t)(collector->processes.count = kept);
}
