#include <string.h>

#include "timeline/state.h"

static struct process *process_get(struct engine *engine, int64_t serial)
{
    struct process *process = map_pointer(&engine->processes, (uint64_t)serial);
    if (process)
        return process;
    process = calloc(1, sizeof(*process));
    if (!process || !map_put(&engine->processes, (uint64_t)serial, (uintptr_t)process)) {
        engine_need(engine, false);
        free(process);
        return &engine->joined;
    }
    process->serial = serial;
    process->pid = catalog_process(engine->catalog, serial).pid;
    process->toggling_from = TOGGLE_UNFINISHED;
    return process;
}

struct process *keys_get(struct engine *engine, int64_t serial)
{
    return engine->options.join_processes ? &engine->joined : process_get(engine, serial);
}

void process_free(struct process *process)
{
    free(process->toggles.list.items);
    free(process->lost_handoffs.list.items);
    map_free(&process->waiting);
}

static void process_retire(struct engine *engine, struct process *process)
{
    if (!process->has_ended || process->thread_count)
        return;
    handoff_forget(engine, process);
    map_remove(&engine->processes, (uint64_t)process->serial);
    process_free(process);
    free(process);
}

void process_end(struct engine *engine, int64_t serial)
{
    struct process *process = map_pointer(&engine->processes, (uint64_t)serial);
    if (process) {
        process->has_ended = true;
        process_retire(engine, process);
    }
}

struct thread *thread_get(struct engine *engine, int64_t serial, int64_t process)
{
    struct thread *thread = map_pointer(&engine->threads, (uint64_t)serial);
    if (thread)
        return thread;
    thread = calloc(1, sizeof(*thread));
    if (!engine_need(engine,
                     thread && map_put(&engine->threads, (uint64_t)serial, (uintptr_t)thread))) {
        free(thread);
        return NULL;
    }
    thread->serial = serial;
    thread->tid = catalog_thread(engine->catalog, serial).tid;
    thread->process = process_get(engine, process);
    thread->process->thread_count++;
    thread->keys = keys_get(engine, process);
    STAILQ_INIT(&thread->queue);
    return thread;
}

void thread_free(struct engine *engine, struct thread *thread)
{
    stack_break(engine, thread, OUTCOME_STILL_OPEN);
    stack_free(thread);
    for (struct queued *queued; (queued = STAILQ_FIRST(&thread->queue)); free(queued))
        STAILQ_REMOVE_HEAD(&thread->queue, link);
    block_free(&thread->block);
    free(thread->wide_rows.items);
    free(thread->os.events.items);
    thread->process->thread_count--;
    process_retire(engine, thread->process);
    free(thread);
}

void thread_queue(struct engine *engine, struct thread *thread, const struct record *record)
{
    const size_t bytes = record->type == RECORD_EVENTS ? record->blob_bytes : 0;
    struct queued *queued = thread ? malloc(sizeof(*queued) + bytes) : NULL;
    if (!engine_need(engine, queued && (thread->is_busy || ARRAY_PUSH(engine->busy, thread)))) {
        free(queued);
        return;
    }
    *queued = (struct queued){.pass = engine->pass,
                              .type = record->type,
                              .count = (uint32_t)record->events.count,
                              .bytes = (uint32_t)bytes};
    if (bytes)
        memcpy(queued->blob, record->blob, bytes);
    STAILQ_INSERT_TAIL(&thread->queue, queued, link);
    thread->is_busy = true;
    engine->queued_bytes += sizeof(*queued) + bytes;
}
