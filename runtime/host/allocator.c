#include "runtime/host/allocator.h"

#include <stdlib.h>

#include "runtime/macros.h"

/* Thread-local storage that is laid out at start-up lies this near the thread pointer. */
enum { STATIC_STORAGE_BYTES_MAX = 64 << 20 };

typedef int control(const char *name, void *old, size_t *old_bytes, void *new, size_t new_bytes);

/* Programs that carry their own jemalloc, as Redis does, give it a prefix. */
__attribute__((weak, visibility("default"))) control mallctl, je_mallctl;
#pragma weak nanolap_allocator_counts_

static const uint64_t *find_in_jemalloc(enum counter_source source)
{
    control *const controls[] = {je_mallctl, mallctl};
    const char *name = source == COUNTER_FREED_BYTES ? "thread.deallocatedp" : "thread.allocatedp";
    for (size_t i = 0; i < COUNT_OF(controls) && source != COUNTER_ALLOCATIONS; i++) {
        const uint64_t *count = NULL;
        if (controls[i] && controls[i](name, &count, &(size_t){sizeof(count)}, NULL, 0) == 0)
            return count;
    }
    return NULL;
}

ptrdiff_t allocator_find(enum counter_source source)
{
    const uint64_t *count = find_in_jemalloc(source);
    /* The library would not see what a prefixed jemalloc hands out. */
    if (!count && !je_mallctl && nanolap_allocator_counts_ && (count = nanolap_allocator_counts_()))
        count += source - COUNTER_ALLOCATED_BYTES;
    const ptrdiff_t offset = (ptrdiff_t)((uintptr_t)count - (uintptr_t)__builtin_thread_pointer());
    return count && labs(offset) < STATIC_STORAGE_BYTES_MAX ? offset : 0;
}
