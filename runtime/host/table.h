/* Every probe that this process has had. Entries own their strings and are never removed, so an id
 * outlives its plugin, and the list is read with no lock and needs no grace period. */
#pragma once

#define URCU_INLINE_SMALL_FUNCTIONS
#include <stdatomic.h>
#include <urcu/rculist.h>

#include "runtime/probe.h"

/* Written under the runtime's lock. */
struct table_entry {
    struct cds_list_head list;
    struct table_entry *next_in_bucket;
    uint64_t identity;
    struct probe probe;
    uint16_t id;        /* 0 if there was none left */
    bool is_known;      /* it has been given its id, and the rules have been applied to it */
    bool is_new;        /* it became known in the latest change */
    bool wanted;        /* by the rules */
    bool wanted_before; /* outside the current recording */
    bool is_due;        /* its sites are to be on */
    bool is_dynamic;    /* it has no site: its owner reads `token` */
    _Atomic bool is_on;
    _Atomic bool is_loaded;
    _Atomic uint64_t token; /* if it is dynamic: 0 while it is off */
    uint8_t strings[];
};

extern struct cds_list_head table;

#define TABLE_EACH(entry)                                                  \
    for (struct table_entry * entry, *once = (void *)1; once; once = NULL) \
        cds_list_for_each_entry_rcu (entry, &table, list)

/* Finds or adds it. NULL when memory is short. */
struct table_entry *table_intern(const struct probe *probe);
