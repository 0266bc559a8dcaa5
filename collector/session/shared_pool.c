#include "session/shared_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/units.h"
#include "session/leftovers.h"

enum { BUFFER_UNIT = 256 << 10, FIRST_FD = 100 /* clear of those that scripts redirect */ };

static void *create_file(size_t bytes, struct pool_source *source)
{
    const int low = memfd_create("nanolap", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    const int high = low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, FIRST_FD);
    if (high >= 0)
        close(low);
    source->fd = high >= 0 ? high : low;
    if (source->fd < 0 || ftruncate(source->fd, (off_t)bytes) != 0 ||
        fcntl(source->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return MAP_FAILED;
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, source->fd, 0);
}

/* Linux lets a removed segment be attached for as long as anyone has it. */
static void *create_segment(size_t bytes, struct pool_source *source)
{
    source->shm_id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
    if (source->shm_id < 0)
        return MAP_FAILED;
    void *memory = shmat(source->shm_id, NULL, 0);
    shmctl(source->shm_id, IPC_RMID, NULL);
    return memory;
}

static void *create_lasting(size_t bytes, struct pool_source *source)
{
    const int shm_id = leftover_create(bytes);
    void *memory = shm_id < 0 ? MAP_FAILED : shmat(shm_id, NULL, 0);
    if (memory != MAP_FAILED)
        source->shm_id = shm_id;
    else if (shm_id >= 0)
        shmctl(shm_id, IPC_RMID, NULL);
    return memory;
}

static void select_probes(const struct pool *pool, const struct session_options *options)
{
    pool->header->selection = options->selection;
    pool->header->pattern_bytes = (uint32_t)options->pattern_bytes;
    pool->header->choice_count = (uint32_t)options->choice_count;
    if (options->pattern_bytes)
        memcpy(pool->probes->patterns, options->patterns, options->pattern_bytes);
    if (options->choice_count)
        memcpy(pool->probes->choices, options->choices, options->choice_count * sizeof(uint64_t));
}

int shared_pool_create(struct pool *pool, struct pool_source *source,
                       const struct session_options *options, const struct pool_settings *settings,
                       struct error *error)
{
    const int64_t wanted = options->buffer_bytes ? options->buffer_bytes : POOL_BUFFER_USUAL;
    if (wanted < POOL_BUFFER_MIN || wanted > POOL_BUFFER_MAX)
        return error_set(error, EINVAL, "the buffer must be from %s to %s",
                         units_bytes(POOL_BUFFER_MIN).text, units_bytes(POOL_BUFFER_MAX).text);
    if (options->pattern_bytes > POOL_PATTERN_BYTES || options->choice_count > POOL_CHOICES)
        return error_set(error, E2BIG, "too many probes are named; use wider patterns");
    const uint64_t buffer_bytes = roundup((uint64_t)wanted, BUFFER_UNIT);
    const size_t bytes = pool_bytes(buffer_bytes);
    struct rlimit limit;
    const bool is_limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes;
    *source = (struct pool_source){-1, -1};
    void *memory = options->recoverable_path ? create_lasting(bytes, source) : MAP_FAILED;
    const bool is_lasting = memory != MAP_FAILED;
    if (!is_lasting)
        memory = is_limited ? create_segment(bytes, source) : create_file(bytes, source);
    if (memory == MAP_FAILED) {
        const int code = errno;
        if (source->fd >= 0)
            close(source->fd);
        return error_set(error, code, "cannot get %s of shared memory for the rings: %s",
                         units_bytes(bytes).text, strerror(code));
    }
    madvise(memory, bytes, MADV_DONTDUMP);
    pool_view(pool, memory, buffer_bytes);
    pool->is_lasting = is_lasting;
    pool_format(pool, settings);
    select_probes(pool, options);
    return 0;
}

void shared_pool_destroy(struct pool *pool, struct pool_source source)
{
    munmap(pool->header, pool->bytes);
    if (source.fd >= 0)
        close(source.fd);
}
