/* Pools that outlast a crash. They are System V segments: unlike a file in /dev/shm, one needs no
 * descriptor, cannot run out of room under a probe, and tells whether anyone still has it. */
#pragma once

#include "base/array.h"
#include "runtime/pool.h"

enum { LEFTOVERS_KEPT = 16 }; /* for each user */

struct leftover {
    int shm_id;
    struct pool pool;
    bool is_abandoned; /* it is this user's, and no other process has it */
};

struct leftovers {
    ARRAY(struct leftover) list; /* the newest first */
};

/* The id of a new segment that can be found again, or -1. */
int leftover_create(size_t bytes);
/* Maps one. -ENOENT if it is not there, -EACCES, or -EPROTO if it is of another release. */
int leftover_open(struct leftover *leftover, int shm_id);
void leftover_close(struct leftover *leftover);
void leftover_remove(const struct pool *pool, int shm_id);

/* Opens all that this user may, and whose collector has gone. */
void leftovers_find(struct leftovers *found);
void leftovers_free(struct leftovers *found);
/* Removes this user's oldest, and frees the memory that holds nothing in the rest. */
void leftovers_sweep(void);
