#include "runtime/host/table.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/macros.h"

enum { BUCKETS = 1 << 13, SLAB_BYTES = 64 << 10 };

CDS_LIST_HEAD(table);
static struct table_entry *buckets[BUCKETS];

/* Zeroed. A function may be defined from inside the host's allocator, so that is not used. */
static void *allocate(size_t bytes)
{
    static char *slab;
    static size_t left;
    bytes = roundup(bytes, _Alignof(struct table_entry));
    if (left < bytes) {
        slab = mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        left = slab == MAP_FAILED ? 0 : SLAB_BYTES;
    }
    return left ? slab + (left -= bytes) : NULL;
}

struct table_entry *table_intern(const struct probe *probe)
{
    const uint64_t identity = probe_identity(probe);
    struct table_entry **bucket = &buckets[identity % BUCKETS];
    for (struct table_entry *entry = *bucket; entry; entry = entry->next_in_bucket)
        if (entry->identity == identity)
            return entry;
    uint8_t packed[PROBE_PACKED_MAX];
    const size_t bytes = probe_pack(probe, packed);
    struct table_entry *entry = allocate(sizeof(*entry) + bytes);
    if (!entry)
        return NULL;
    probe_unpack(memcpy(entry->strings, packed, bytes), bytes, &entry->probe);
    entry->identity = identity;
    entry->next_in_bucket = *bucket;
    *bucket = entry;
    cds_list_add_tail_rcu(&entry->list, &table);
    return entry;
}
