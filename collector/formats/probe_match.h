/* Which probe of a baseline is which of today's, though lines, functions and files have changed.
 * Probes of one name are paired closest first, so that a new one does not make the rest "move". */
#pragma once

#include "formats/probe_list.h"

enum probe_change_flag {
    CHANGE_ADDED = 1,
    CHANGE_REMOVED = 2,
    CHANGE_KIND = 4,
    CHANGE_STATE = 8,
    CHANGE_MOVED = 16, /* to another line, function or file name; folders and modules may differ */
};

struct probe_change {
    uint32_t flags;
    const struct listed_probe *before, *now; /* NULL if added, or removed */
};

static inline const struct probe *probe_change_subject(const struct probe_change *change)
{
    return change->flags & CHANGE_REMOVED ? &change->before->source : &change->now->source;
}

struct probe_changes {
    ARRAY(struct probe_change) list; /* by name, if the lists were sorted; for free() */
};

struct probe_changes probe_changes_find(const struct probe_list *before,
                                        const struct probe_list *now);
