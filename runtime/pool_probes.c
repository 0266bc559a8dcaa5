/* Probes' ids and definitions, shared by every process of a recording, so that running a program
 * again or reloading a plugin uses none up. */
#include <string.h>

#include "runtime/macros.h"
#include "runtime/pool.h"

/* An entry of `identities` is the identity, with the id in place of its low bits. */
static const uint64_t id_mask = UINT16_MAX;

static uint16_t take_ids(struct pool_header *header, uint32_t count, uint16_t wanted)
{
    if (wanted) {
        header->next_id = MAX(header->next_id, wanted + count);
        return wanted;
    }
    if (header->next_id > PROBE_ID_MAX)
        return 0;
    const uint32_t id = atomic_fetch_add(&header->next_id, count);
    return id < PROBE_ID_MAX ? (uint16_t)id : 0;
}

static uint16_t write_definition(const struct pool *pool, const struct probe *probe,
                                 uint16_t wanted)
{
    uint8_t packed[PROBE_PACKED_MAX];
    const uint32_t bytes = (uint32_t)probe_pack(probe, packed);
    const uint16_t id = take_ids(pool->header, 1 + kind_is_scope(probe->kind), wanted);
    const uint32_t place = id ? atomic_fetch_add(&pool->header->definition_bytes, bytes) : 0;
    if (!id || place > POOL_DEFINITION_BYTES - PROBE_PACKED_MAX)
        return 0;
    memcpy(pool->probes->definitions + place, packed, bytes);
    /* [definition] The bytes are visible before their place is. */
    atomic_store_explicit(&pool->probes->places[id], place + 1, memory_order_release);
    return id;
}

uint16_t pool_define(const struct pool *pool, const struct probe *probe, uint16_t wanted)
{
    const uint64_t key = probe_identity(probe) & ~id_mask;
    uint16_t id = 0;
    for (size_t i = 0; i < POOL_IDENTITIES; i++) {
        _Atomic uint64_t *entry = &pool->probes->identities[((key >> 16) + i) % POOL_IDENTITIES];
        uint64_t found = atomic_load(entry);
        if (!found) {
            id = id ? id : write_definition(pool, probe, wanted);
            if (!id || atomic_compare_exchange_strong(entry, &found, key | id))
                return id;
        }
        if ((found & ~id_mask) == key)
            return (found & id_mask) < PROBE_ID_MAX ? (uint16_t)found : 0;
    }
    return 0;
}

void pool_set_state(const struct pool *pool, uint16_t id, bool enabled)
{
    const uint8_t state = enabled ? ID_ON : ID_OFF;
    if (atomic_exchange(&pool->probes->states[id], state) != state)
        pool->header->state_changes++;
}

bool pool_definition(const struct pool *pool, uint16_t id, uint8_t packed[PROBE_PACKED_MAX],
                     struct probe *probe)
{
    if (!id || id >= PROBE_ID_MAX)
        return false;
    /* [definition] */
    const uint32_t place = atomic_load_explicit(&pool->probes->places[id], memory_order_acquire);
    if (place - 1 > POOL_DEFINITION_BYTES - PROBE_PACKED_MAX)
        return false;
    memcpy(packed, pool->probes->definitions + place - 1, PROBE_PACKED_MAX);
    return probe_unpack(packed, PROBE_PACKED_MAX, probe) != 0;
}
