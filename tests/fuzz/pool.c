/* The collector, on a pool that a host has scribbled on. The input is a list of acts: those of an
 * honest host, which give the garbage something to land in; garbage; and passes. Every pass must
 * end, and the trace must be sound and hold the counts that the collector reported. A recovery
 * from whatever the journal holds must end too. */
#include <string.h>
#include <sys/mman.h>

#include "runtime/pool_list.h"
#include "session/collector.h"
#include "session/replay.h"
#include "tests/support/random.h"
#include "timeline/query.h"

enum { ACTS_MAX = 400, PASSES_MAX = 8, THREADS = 4, SPRAY_WORDS_MAX = 4096 };

struct act {
    uint8_t verb, which;
    uint16_t where;
    uint32_t amount;
    uint64_t value;
};

static struct host {
    const struct pool *pool;
    uint32_t process, dead_ids;
    uint16_t ids[KIND_COUNT];
    struct writer {
        uint32_t cell, chunk, at;
    } writers[THREADS];
} host;

/* The pids are garbage too, so the machine's real processes are kept out of it (mk/proofs.mk). */
bool __wrap_identity_exists(uint32_t pid, uint32_t tid)
{
    return !(host.dead_ids >> (tid ? tid : pid) % 32 & 1);
}

uint32_t __wrap_identity_find_process(uint64_t pid_namespace, uint32_t own_pid)
{
    return pid_namespace % 2 ? own_pid : 0;
}

uint32_t __wrap_identity_find_thread(uint32_t pid, uint32_t own_tid)
{
    return pid ^ own_tid;
}

bool __wrap_system_read(char *text, size_t size, const char *format, ...)
{
    (void)size, (void)format;
    return *text = 0;
}

static uint32_t enrol(enum cell_kind kind)
{
    const uint32_t cell = pool_pop(host.pool, kind);
    if (cell)
        pool_push(host.pool, &host.pool->header->announced, cell);
    return cell;
}

static void host_start(const struct collector *collector)
{
    host = (struct host){.pool = &collector->pool};
    host.process = enrol(CELL_PROCESS);
    *cell_process(host.pool, host.process) =
        (struct pool_process){.pid = 31, .pid_namespace = collector->pid_namespace};
    for (enum probe_kind kind = KIND_PROBE; kind < KIND_COUNT; kind++) {
        const struct probe probe = {kinds[kind].name, "f.c", "f", "app", kind, kind};
        host.ids[kind] =
            kind_has_site(kind) ? pool_define(host.pool, &probe, 0) : host.ids[kind - 1] + 1;
        pool_set_state(host.pool, host.ids[kind], true);
    }
}

static bool writer_has_room(struct writer *writer, bool must_switch)
{
    if (!writer->cell && (writer->cell = enrol(CELL_THREAD)))
        *cell_thread(host.pool, writer->cell) =
            (struct pool_thread){.process = host.process, .tid = 1 + writer - host.writers};
    if (must_switch || !writer->chunk || writer->at >= chunk_room(host.pool, writer->chunk)) {
        writer->at = 0;
        if ((writer->chunk = enrol(must_switch ? CELL_LARGE : CELL_SMALL)))
            *cell_chunk(host.pool, writer->chunk) = (struct pool_chunk){.thread = writer->cell};
    }
    return writer->chunk;
}

/* Some of these hits are interrupted before they write anything, and some after their marker. */
static void fire(const struct act *act, int64_t now_ticks)
{
    struct writer *writer = &host.writers[act->which % THREADS];
    const enum probe_kind kind = act->where % KIND_COUNT;
    const uint32_t words = kinds[kind].words, hits = 1 + (act->which >> 4) * (act->which >> 4);
    for (uint32_t hit = 0; hit < hits && writer_has_room(writer, !hit && act->which & 8); hit++) {
        uint64_t *record = chunk_words(host.pool, writer->chunk) + writer->at;
        const uint32_t size = 1 + words + host.pool->settings.counter_count;
        writer->at += size;
        for (uint32_t i = 1; kind && i < size; i++)
            record[i] = act->value;
        if (kind)
            *record = act->which & 4 ? words << 16 | WORD_MARKER
                                     : (uint64_t)(now_ticks - act->amount) << 16 | host.ids[kind];
    }
}

static uint8_t *target(const struct act *act)
{
    const struct pool *pool = host.pool;
    struct checkpoint *saved = ((struct journal *)pool->journal)->checkpoints + act->which / 128;
    void *const starts[] = {pool->header,
                            pool->links,
                            pool->links + POOL_PROCESSES,
                            pool->links + pool->first[CELL_SMALL],
                            pool->chunks,
                            pool->threads,
                            pool->processes,
                            pool->smalls,
                            pool->larges,
                            pool->probes->states,
                            pool->probes->places,
                            pool->probes->definitions,
                            saved,
                            saved->holes,
                            saved->streams};
    return (uint8_t *)starts[act->which % COUNT_OF(starts)] + act->where % 1024 * 4;
}

static void spray(const struct act *act)
{
    uint64_t state = act->value;
    for (uint32_t i = 0; i < act->amount % SPRAY_WORDS_MAX; i++) {
        const uint32_t word = (uint32_t)random_next(&state) >> act->amount / SPRAY_WORDS_MAX % 32;
        memcpy(target(act) + i * sizeof(word), &word, sizeof(word));
    }
}

static int discard(void *context, const uint8_t *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
    return 0;
}

static void perform(struct collector *collector, const uint8_t *data, size_t count)
{
    for (size_t i = 0, passes = 0; i < MIN(count, ACTS_MAX); i++) {
        struct act act;
        memcpy(&act, data + i * sizeof(act), sizeof(act));
        switch (act.verb % 8) {
        case 0:
            memcpy(target(&act), &act.value, sizeof(act.value));
            break;
        case 1:
            memcpy(target(&act), &act.amount, sizeof(act.amount));
            break;
        case 2:
            spray(&act);
            break;
        case 3:
            host.dead_ids = act.which & 1 ? act.amount : 0;
            collector->timebase.ticks_per_ns = act.which & 2 ? 1e-6 : 1; /* no hole is waited for */
            if (passes++ < PASSES_MAX)
                collector_pass(collector, false);
            journal_commit(collector);
            break;
        default:
            fire(&act, collector->now_ticks);
        }
    }
    replay_run(&collector->pool, discard, NULL, &(struct session_totals){0});
    collector_pass(collector, true);
}

static int read_back(void *query, const uint8_t *bytes, size_t size)
{
    return query_feed(query, bytes, size);
}

static int ignore(void *context, const struct timeline *timeline, uint32_t category)
{
    (void)context, (void)timeline, (void)category;
    return 0;
}

static void record(struct collector *collector, const uint8_t *data, size_t size)
{
    const int64_t origin_ticks = collector->timebase.origin.ticks;
    collector_write(collector, &(struct record){RECORD_CLOCK, .clock = {1e12, origin_ticks}});
    for (uint32_t i = 0; i < collector->pool.settings.counter_count; i++)
        collector_write(collector,
                        &(struct record){RECORD_COUNTER, .counter = {i}, .name = i ? "b" : "a"});
    if (size % 2)
        journal_open(collector, -1, "");
    host_start(collector);
    perform(collector, data, size / sizeof(struct act));
    collector_write(collector, &(struct record){RECORD_STOP, .ticks = collector->now_ticks});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t bytes = pool_bytes(POOL_BUFFER_MIN);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static struct collector collector;
    struct query query = {.handler = ignore};
    struct error error;
    memset(&collector, 0, offsetof(struct collector, block.probe));
    collector.writer = (struct trace_writer){.output = read_back, .context = &query};
    pool_view(&collector.pool, memory, POOL_BUFFER_MIN);
    pool_format(&collector.pool,
                &(struct pool_settings){CLOCK_SOURCE_KERNEL, .counter_count = size % 3});
    timebase_start(&collector.timebase, CLOCK_SOURCE_KERNEL);
    if (query_open(&query, &error) < 0 || collector_open(&collector) < 0)
        abort();
    record(&collector, data, size);
    if (trace_flush(&collector.writer) < 0 || query_close(&query) < 0)
        abort();
    const struct catalog *catalog = query.catalogs.items[0];
    if (catalog_damage(catalog, &error) || catalog->events != collector.totals.events ||
        catalog->lost_events != collector.totals.lost_events)
        abort();
    collector_close(&collector);
    query_free(&query);
    munmap(memory, bytes);
    return 0;
}
