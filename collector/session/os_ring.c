/* One software event gives all that is needed, to ordinary users too: a sample at each page fault,
 * and beside those a record of each switch, birth and exit. */
#include "session/os_ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/macros.h"
#include "runtime/system.h"

enum { RECORD_BYTES_MAX = 128 }; /* with the report of a loss that may come before it */

/* The kernel stamps records with the machine's clock, whatever namespace reads them. */
static int64_t namespace_offset_ns(void)
{
    char text[128], *rest;
    system_read(text, sizeof(text), "/proc/self/timens_offsets");
    const int64_t seconds = strtoll(text + strcspn(text, " "), &rest, 10);
    return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

static int ring_open(struct os_ring *ring, uint32_t tid, int cpu, size_t pages)
{
    const bool is_inherited = cpu >= 0;
    const struct perf_event_attr attr = {.size = sizeof(attr),
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_PAGE_FAULTS,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                        (is_inherited ? 0 : PERF_SAMPLE_CPU),
                                         .disabled = is_inherited,
                                         .inherit = is_inherited,
                                         .enable_on_exec = is_inherited,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .task = 1,
                                         .sample_id_all = 1,
                                         .context_switch = 1,
                                         .use_clockid = 1,
                                         .clockid = CLOCK_MONOTONIC_RAW};
    const int fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return -errno;
    const size_t page_bytes = (size_t)getpagesize(), bytes = pages * page_bytes;
    void *memory = mmap(NULL, page_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory == MAP_FAILED)
        return -ENOBUFS;
    *ring = (struct os_ring){.page = memory,
                             .bytes = bytes,
                             .whole_ns = clock_ns(CLOCK_MONOTONIC_RAW),
                             .offset_ns = namespace_offset_ns(),
                             .cpu = cpu};
    return 0;
}

int os_ring_open_thread(struct os_ring *ring, uint32_t tid, size_t pages)
{
    return ring_open(ring, tid, -1, pages);
}

int os_ring_open_children(struct os_ring *ring, int cpu, size_t pages)
{
    return ring_open(ring, 0, cpu, pages);
}

void os_ring_close(struct os_ring *ring)
{
    if (ring->page)
        munmap(ring->page, (size_t)getpagesize() + ring->bytes);
    ring->page = NULL;
}

bool os_ring_begin(struct os_ring *ring, int64_t now_ns)
{
    ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    ring->read_from = ring->tail;
    ring->reading_ns = now_ns;
    if (ring->head == ring->tail)
        ring->whole_ns = now_ns;
    return ring->head != ring->tail;
}

/* Records are whole words, so no word is split by the ring's end. */
static void read_word(const struct os_ring *ring, uint64_t at, void *word)
{
    const uint8_t *data = (const uint8_t *)ring->page + ring->page->data_offset;
    memcpy(word, data + (at & (ring->bytes - 1)), sizeof(uint64_t));
}

static int kind_of(struct perf_event_header header)
{
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return OS_FAULT;
    case PERF_RECORD_FORK:
        return NOTE_BORN;
    case PERF_RECORD_EXIT:
        return NOTE_EXITED;
    case PERF_RECORD_SWITCH:
        return !(header.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? OS_RUNNING
               : header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? OS_PREEMPTED
                                                                   : OS_BLOCKED;
    default:
        return -1;
    }
}

/* Every record ends with a word of ids, the time and, in a thread's ring, the CPU. */
bool os_ring_next(struct os_ring *ring, struct os_note *note)
{
    const uint64_t word = sizeof(uint64_t);
    while (ring->tail < ring->head) {
        struct perf_event_header header;
        const uint64_t start = ring->tail;
        read_word(ring, start, &header);
        ring->tail += MAX(header.size, word);
        const int kind = kind_of(header);
        /* A thread's ring tells of its children's births, but of nothing that they do. */
        if (kind < 0 || (kind == NOTE_BORN && ring->cpu < 0))
            continue;
        const uint64_t ids_at = ring->tail - (ring->cpu < 0 ? 3 : 2) * word;
        uint32_t ids[2], cpu[2] = {(uint32_t)ring->cpu};
        int64_t ns;
        read_word(ring, kind >= NOTE_BORN ? start + 2 * word : ids_at, ids);
        read_word(ring, ids_at + word, &ns);
        if (ring->cpu < 0)
            read_word(ring, ids_at + 2 * word, cpu);
        *note = (struct os_note){ns + ring->offset_ns, ids[kind < NOTE_BORN], (uint16_t)*cpu,
                                 (uint8_t)kind};
        ring->whole_ns = MAX(ring->whole_ns, note->ns);
        return true;
    }
    return false;
}

/* The kernel reports a loss only with the next record that fits, which may be long after. So a ring
 * that has been full is taken to have lost something. */
int64_t os_ring_end(struct os_ring *ring)
{
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_SEQ_CST);
    const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST);
    const int64_t whole_ns = ring->whole_ns;
    ring->whole_ns = MAX(whole_ns, ring->reading_ns);
    return head - ring->read_from + RECORD_BYTES_MAX > ring->bytes ? whole_ns : INT64_MAX;
}
