/* The pool's layout and mapping. */
#include "runtime/pool.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "runtime/pool_list.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    ALIGNMENT = 64 << 10, /* the largest page */
    WARM_STEP_BYTES = 512 << 10,
    WARM_THREADS = 1024,
};

static uintptr_t place(uintptr_t *end, size_t bytes)
{
    const uintptr_t start = *end;
    *end += roundup(bytes, ALIGNMENT);
    return start;
}

void pool_view(struct pool *pool, void *memory, uint64_t buffer_bytes)
{
    const uint32_t counts[CELL_KIND_COUNT] = {
        POOL_PROCESSES, POOL_THREADS, buffer_bytes / 4 / (SMALL_CHUNK_WORDS * sizeof(uint64_t)),
        buffer_bytes / 4 * 3 / (LARGE_CHUNK_WORDS * sizeof(uint64_t))};
    *pool = (struct pool){.header = memory, .first = {1}};
    for (size_t kind = 0; kind < CELL_KIND_COUNT; kind++)
        pool->first[kind + 1] = pool->first[kind] + counts[kind];
    const size_t smalls = counts[CELL_SMALL], larges = counts[CELL_LARGE];
    uintptr_t end = (uintptr_t)memory;
    pool->links = (void *)(place(&end, sizeof(struct pool_header) +
                                           pool->first[CELL_KIND_COUNT] * sizeof(uint32_t)) +
                           sizeof(struct pool_header));
    pool->chunks = (void *)place(&end, (smalls + larges) * sizeof(struct pool_chunk));
    pool->threads = (void *)place(&end, POOL_THREADS * sizeof(struct pool_thread));
    pool->smalls = (void *)place(&end, smalls * SMALL_CHUNK_WORDS * sizeof(uint64_t));
    pool->larges = (void *)place(&end, larges * LARGE_CHUNK_WORDS * sizeof(uint64_t));
    pool->processes = (void *)place(&end, POOL_PROCESSES * sizeof(struct pool_process));
    pool->probes = (void *)place(&end, sizeof(struct pool_probes));
    pool->journal = (void *)place(&end, POOL_JOURNAL_BYTES);
    pool->bytes = end - (uintptr_t)memory;
}

size_t pool_bytes(uint64_t buffer_bytes)
{
    struct pool pool;
    pool_view(&pool, NULL, buffer_bytes);
    return pool.bytes;
}

void pool_format(struct pool *pool, const struct pool_settings *settings)
{
    struct pool_header *header = pool->header;
    header->magic = POOL_MAGIC;
    header->buffer_bytes =
        (uint64_t)cell_count(pool, CELL_SMALL) * 4 * SMALL_CHUNK_WORDS * sizeof(uint64_t);
    header->settings = pool->settings = *settings;
    header->next_id = 1;
    for (enum cell_kind kind = 0; kind < CELL_KIND_COUNT; kind++) {
        for (uint32_t cell = pool->first[kind]; cell + 1 < pool->first[kind + 1]; cell++)
            atomic_store_explicit(&pool->links[cell], cell + 1, memory_order_relaxed);
        header->free[kind].head = head_after(0, cell_count(pool, kind), pool->first[kind]);
    }
}

static void *map_source(struct pool_source source, size_t *bytes)
{
    struct stat file;
    struct shmid_ds segment;
    if (source.fd >= 0 ? fstat(source.fd, &file) : shmctl(source.shm_id, IPC_STAT, &segment))
        return MAP_FAILED;
    *bytes = source.fd >= 0 ? (size_t)file.st_size : segment.shm_segsz;
    return source.fd >= 0 ? mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_SHARED, source.fd, 0)
                          : shmat(source.shm_id, NULL, 0);
}

static bool counters_are_sound(const struct pool_settings *settings)
{
    const struct counter_setup *setup = &settings->counters;
    const uint64_t columns =
        setup->pmu_mask | setup->usage_mask | setup->clock_mask | setup->allocator_mask;
    bool sound = settings->counter_count <= COUNTERS_MAX && !(columns >> settings->counter_count) &&
                 setup->group_count <= COUNTER_GROUPS_MAX &&
                 (setup->pmu_mask ? setup->group_count && setup->turn_ticks : !setup->group_count);
    for (uint32_t i = 0; sound && i < setup->group_count; i++)
        sound = setup->groups[i] && !(setup->groups[i] & ~setup->pmu_mask);
    EACH_COLUMN (column, setup->allocator_mask)
        sound &= setup->sources[column] >= COUNTER_ALLOCATED_BYTES &&
                 setup->sources[column] < COUNTER_SOURCE_COUNT;
    return sound;
}

int pool_map(struct pool *pool, struct pool_source source)
{
    size_t bytes = 0;
    struct pool_header *header = map_source(source, &bytes);
    if (header == MAP_FAILED)
        return -errno;
    const uint64_t buffer_bytes = header->buffer_bytes;
    if (header->magic == POOL_MAGIC && buffer_bytes >= POOL_BUFFER_MIN &&
        buffer_bytes <= POOL_BUFFER_MAX && pool_bytes(buffer_bytes) == bytes) {
        pool_view(pool, header, buffer_bytes);
        pool->settings = header->settings;
        madvise(header, bytes, MADV_DONTDUMP);
        if (counters_are_sound(&pool->settings))
            return 0;
    }
    munmap(header, bytes);
    return -EPROTO;
}

/* Up to `bytes`, from `offset` into what runs from `start` to `end`. */
static bool populate(void *start, const void *end, size_t offset, size_t bytes)
{
    const size_t size = (size_t)((const char *)end - (char *)start);
    if (offset < size)
        madvise((char *)start + offset, MIN(bytes, size - offset), MADV_POPULATE_WRITE);
    return offset < size;
}

bool pool_warm(const struct pool *pool, uint32_t step)
{
    const size_t offset = (size_t)step * WARM_STEP_BYTES;
    if (!step)
        populate(pool->header, pool->threads + WARM_THREADS, 0, SIZE_MAX);
    else
        populate(pool->threads, pool->smalls, offset - WARM_STEP_BYTES, WARM_STEP_BYTES);
    populate(pool->smalls, pool->larges, offset / 2, WARM_STEP_BYTES / 2);
    return populate(pool->larges, pool->processes, offset, WARM_STEP_BYTES);
}
