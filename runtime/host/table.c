#include "runtime/host/table.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 13 };

CDS_LIST_HEAD(table);
static struct table_entry *buckets[BUCKETS];

struct table_entry *table_intern(const struct probe *probe)
{
    const uint64_t identity = probe_identity(probe);
    struct table_entry **bucket = &buckets[identity % BUCKETS];
    for (struct table_entry *entry = *bucket; entry; entry = entry->next_in_bucket)
        if (entry->identity == identity)
            return entry;
    uint8_t packed[PROBE_PACKED_MAX];
    const size_t bytes = probe_pack(probe, packed);
    struct table_entry *entry = calloc(1, sizeof(*entry) + bytes);
    if (!entry)
        return NULL;
    probe_unpack(memcpy(entry->strings, packed, bytes), bytes, &entry->probe);
    entry->identity = identity;
    entry->next_in_bucket = *bucket;
    *bucket = entry;
    cds_list_add_tail_rcu(&entry->list, &table);
    return entry;
}
