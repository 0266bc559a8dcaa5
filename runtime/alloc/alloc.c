/* libnanolap-alloc.so, which `record` preloads only when allocations are to be counted. It stands
 * before the host's allocator, and counts for each thread as jemalloc does: by usable size. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "runtime/host/allocator.h"
#include "runtime/macros.h"

#define COUNT(source) counts[(source)-COUNTER_ALLOCATED_BYTES]

static __thread __attribute__((tls_model("initial-exec"))) uint64_t counts[ALLOCATOR_COUNTS];

static struct {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(free) *free;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(aligned_alloc) *aligned_alloc;
    __typeof__(memalign) *memalign;
    __typeof__(valloc) *valloc;
    __typeof__(malloc_usable_size) *malloc_usable_size;
} next;

static bool is_ready, is_counting;

__attribute__((weak)) void __lsan_ignore_object(const void *block);

#define FIND(function) (next.function = (__typeof__(next.function))dlsym(RTLD_NEXT, #function))

static const void *module_of(const void *address)
{
    Dl_info module;
    return dladdr(address, &module) ? module.dli_fbase : NULL;
}

/* The first call comes before there is a second thread. False while dlsym() itself allocates, as
 * it does in older C libraries, which then manage without. */
static NO_INLINE bool find_next(void)
{
    static bool is_finding;
    if (is_finding)
        return false;
    is_finding = true;
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(free);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(malloc_usable_size);
    return is_ready = true;
}

ALWAYS_INLINE bool ready(void)
{
    return LIKELY(is_ready) || find_next();
}

/* One allocator's blocks must not be shown to another's malloc_usable_size(). A leak checker judges
 * a block by who called for it, so calls then pass through, and leave no frame. */
__attribute__((constructor)) static void check_allocator(void)
{
    is_counting = ready() && !__lsan_ignore_object &&
                  module_of(next.malloc) == module_of(next.malloc_usable_size) &&
                  module_of(dlsym(RTLD_DEFAULT, "free")) == module_of(&next);
}

ALWAYS_INLINE size_t size_of(void *block)
{
    return block ? next.malloc_usable_size(block) : 0;
}

ALWAYS_INLINE void *taken(void *block)
{
    COUNT(COUNTER_ALLOCATED_BYTES) += size_of(block);
    COUNT(COUNTER_ALLOCATIONS) += block != NULL;
    return block;
}

#define TAKE(call) (LIKELY(is_counting) ? taken(next.call) : ready() ? next.call : NULL)

EXPORT void *malloc(size_t size)
{
    return TAKE(malloc(size));
}

EXPORT void *calloc(size_t nmemb, size_t size)
{
    return TAKE(calloc(nmemb, size));
}

EXPORT void *realloc(void *ptr, size_t size)
{
    if (!is_counting)
        return TAKE(realloc(ptr, size));
    const size_t before = size_of(ptr);
    void *block = next.realloc(ptr, size);
    if (block || !size)
        COUNT(COUNTER_FREED_BYTES) += before;
    return taken(block);
}

EXPORT void free(void *ptr)
{
    if (LIKELY(is_counting))
        COUNT(COUNTER_FREED_BYTES) += size_of(ptr);
    if (ready())
        next.free(ptr);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!is_counting)
        return ready() ? next.posix_memalign(memptr, alignment, size) : ENOMEM;
    const int code = next.posix_memalign(memptr, alignment, size);
    if (!code)
        taken(*memptr);
    return code;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return TAKE(aligned_alloc(alignment, size));
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return TAKE(memalign(alignment, size));
}

EXPORT void *valloc(size_t size)
{
    return TAKE(valloc(size));
}

EXPORT const uint64_t *nanolap_allocator_counts_(void)
{
    check_allocator();
    return is_counting ? counts : NULL;
}
