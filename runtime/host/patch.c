/* There are two ways to write to code, and hosts forbid either: /proc/self/mem is refused after
 * setuid, and mprotect under MemoryDenyWriteExecute. Neither takes execute rights from a page.
 *
 * What a running thread may meet changes in one store: a byte on x86-64, an aligned word on
 * AArch64. Only our own store is sure to write a word whole, so AArch64 tries mprotect first.
 * x86-64 tries it last, since it splits the host's mappings. */
#include "runtime/host/patch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
enum { RUN_BYTES = 4096, MPROTECT_FIRST = false };
#else
enum { RUN_BYTES = 4, MPROTECT_FIRST = true };
#endif

void patch_prepare(void)
{
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
}

static int by_address(const void *a, const void *b)
{
    const uintptr_t first = ((const struct edit *)a)->address;
    const uintptr_t second = ((const struct edit *)b)->address;
    return (first > second) - (first < second);
}

/* How many of the edits fit in `bytes` from the first. */
static size_t run_length(const struct edit *edits, size_t count, size_t bytes)
{
    size_t length = 1;
    while (length < count && edits[length].address + edits[length].bytes <= edits->address + bytes)
        length++;
    return length;
}

static size_t run_bytes(const struct edit *edits, size_t count)
{
    return edits[count - 1].address + edits[count - 1].bytes - edits->address;
}

/* Neighbours go in one write, with the unchanged bytes between them. */
static bool write_through_file(const struct edit *edits, size_t count)
{
    const int fd = open("/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    bool done = fd >= 0;
    for (size_t length; done && count; edits += length, count -= length) {
        uint8_t code[RUN_BYTES];
        length = run_length(edits, count, sizeof(code));
        const size_t bytes = run_bytes(edits, length);
        memcpy(code, (const void *)edits->address, bytes);
        for (size_t i = 0; i < length; i++)
            memcpy(code + (edits[i].address - edits->address), &edits[i].value, edits[i].bytes);
        done = pwrite(fd, code, bytes, (off_t)edits->address) == (ssize_t)bytes;
    }
    if (fd >= 0)
        close(fd);
    return done;
}

__attribute__((no_sanitize("address", "thread"))) static void store(const struct edit *edit)
{
    char *const at = (char *)edit->address;
    if (MPROTECT_FIRST)
        *(volatile uint32_t *)at = (uint32_t)edit->value;
    else
        for (uint32_t i = 0; i < edit->bytes; i++)
            ((volatile char *)at)[i] = (char)(edit->value >> 8 * i);
    __builtin___clear_cache(at, at + edit->bytes);
}

static bool write_unprotected(const struct edit *edits, size_t count)
{
    const size_t page = (size_t)getpagesize();
    for (size_t length; count; edits += length, count -= length) {
        length = run_length(edits, count, page);
        void *const start = (void *)(edits->address & -page);
        const size_t bytes = edits->address % page + run_bytes(edits, length);
        if (mprotect(start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
            return false;
        for (size_t i = 0; i < length; i++)
            store(&edits[i]);
        mprotect(start, bytes, PROT_READ | PROT_EXEC);
    }
    return true;
}

int patch_apply(struct edit *edits, size_t count)
{
    if (!count)
        return 0;
    qsort(edits, count, sizeof(*edits), by_address);
    const bool done = (!MPROTECT_FIRST && write_through_file(edits, count)) ||
                      write_unprotected(edits, count) ||
                      (MPROTECT_FIRST && write_through_file(edits, count));
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
    return done ? 0 : -EPERM;
}
