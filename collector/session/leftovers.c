#include "session/leftovers.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "session/journal.h"

enum { KEY_PREFIX = 0x6e6c /* "nl" */, KEY_ATTEMPTS = 100 };

int leftover_create(size_t bytes)
{
    for (int attempt = 0; attempt < KEY_ATTEMPTS; attempt++) {
        const key_t key = KEY_PREFIX << 16 | (uint16_t)(getpid() + clock_ns(CLOCK_MONOTONIC));
        const int shm_id = shmget(key, bytes, IPC_CREAT | IPC_EXCL | SHM_NORESERVE | 0600);
        if (shm_id >= 0 || errno != EEXIST)
            return shm_id;
    }
    return -1;
}

static const struct journal *journal_of(const struct leftover *leftover)
{
    return leftover->pool.journal;
}

int leftover_open(struct leftover *leftover, int shm_id)
{
    struct shmid_ds about;
    if (shmctl(shm_id, IPC_STAT, &about) != 0)
        return errno == EACCES ? -EACCES : -ENOENT;
    if (about.shm_perm.__key >> 16 != KEY_PREFIX)
        return -ENOENT;
    const int status = pool_map(&leftover->pool, (struct pool_source){-1, shm_id});
    if (status < 0)
        return status;
    if (journal_of(leftover)->layout != JOURNAL_LAYOUT) {
        leftover_close(leftover);
        return -EPROTO;
    }
    /* Asked after the journal was seen, since a segment that is being made has no holder either. */
    leftover->is_abandoned = shmctl(shm_id, IPC_STAT, &about) == 0 && about.shm_nattch == 1 &&
                             about.shm_perm.uid == geteuid();
    leftover->shm_id = shm_id;
    return 0;
}

void leftover_close(struct leftover *leftover)
{
    munmap(leftover->pool.header, leftover->pool.bytes);
}

static void punch(void *from, void *to)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    const uintptr_t start = roundup((uintptr_t)from, page), end = (uintptr_t)to / page * page;
    if (start < end)
        madvise((void *)start, end - start, MADV_REMOVE);
}

/* A host that has given up its privileges may no longer remove it. The next sweep does. */
void leftover_remove(const struct pool *pool, int shm_id)
{
    ((struct journal *)pool->journal)->is_finished = true;
    if (shmctl(shm_id, IPC_RMID, NULL) != 0)
        punch(pool->smalls, pool->processes);
}

static int by_age(const void *a, const void *b)
{
    const int64_t first = journal_of(a)->origin_realtime_ns,
                  second = journal_of(b)->origin_realtime_ns;
    return (first < second) - (first > second);
}

static void consider(struct leftovers *found, int shm_id)
{
    struct leftover leftover;
    if (leftover_open(&leftover, shm_id) < 0)
        return;
    const bool is_finished = journal_of(&leftover)->is_finished;
    if (is_finished && leftover.is_abandoned)
        leftover_remove(&leftover.pool, shm_id);
    if (is_finished || pool_is_collected(&leftover.pool) || !ARRAY_PUSH(found->list, leftover))
        leftover_close(&leftover);
}

static void find(struct leftovers *found, bool only_unheld)
{
    *found = (struct leftovers){0};
    struct shm_info summary;
    const int last = shmctl(0, SHM_INFO, (void *)&summary);
    for (int index = 0; index <= last; index++) {
        struct shmid_ds about;
        const int shm_id = shmctl(index, SHM_STAT, &about);
        if (shm_id >= 0 && !(only_unheld && (about.shm_nattch || about.shm_perm.uid != geteuid())))
            consider(found, shm_id);
    }
    if (found->list.count)
        qsort(found->list.items, found->list.count, sizeof(struct leftover), by_age);
}

void leftovers_find(struct leftovers *found)
{
    find(found, false);
}

void leftovers_free(struct leftovers *found)
{
    ARRAY_EACH (leftover, found->list)
        leftover_close(leftover);
    free(found->list.items);
}

static void trim(const struct pool *pool)
{
    uint64_t *unused = pool->smalls;
    for (uint32_t cell = pool->first[CELL_SMALL]; cell < pool->first[CELL_KIND_COUNT]; cell++) {
        if (!cell_chunk(pool, cell)->thread)
            continue;
        punch(unused, chunk_words(pool, cell));
        unused = chunk_words(pool, cell) + chunk_size(pool, cell);
    }
    punch(unused, pool->processes);
    ((struct journal *)pool->journal)->is_trimmed = true;
}

void leftovers_sweep(void)
{
    struct leftovers found;
    find(&found, true);
    size_t kept = 0;
    ARRAY_EACH (leftover, found.list) {
        if (leftover->is_abandoned && ++kept > LEFTOVERS_KEPT)
            leftover_remove(&leftover->pool, leftover->shm_id);
        else if (leftover->is_abandoned && !journal_of(leftover)->is_trimmed)
            trim(&leftover->pool);
    }
    leftovers_free(&found);
}
