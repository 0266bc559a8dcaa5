/* Probes from a binary, a trace, a process or a baseline: one for each macro in the source. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "runtime/probe.h"

enum probe_state { STATE_UNKNOWN /* as in a binary */, STATE_OFF, STATE_ON };

struct listed_probe {
    struct probe source; /* a baseline may leave out all but the name: "", 0 or KIND_UNKNOWN */
    enum probe_state state;
};

/* All zeros is an empty one. */
struct probe_list {
    ARRAY(struct listed_probe) probes;
    struct names strings;
    struct map by_identity; /* 1 + its place */
};

/* Copies the probe and returns its entry, which lasts until the next call. Copies of one macro
 * share an entry, which is on if any of them is. */
struct listed_probe *probe_list_add(struct probe_list *list, const struct probe *probe,
                                    enum probe_state state);
/* By name, then by place. Call it after the last add. */
void probe_list_sort(struct probe_list *list);
void probe_list_free(struct probe_list *list);

/* Adds a trace's probes, in their last state. If it is damaged, `damage` says how; else it is "".
 */
int probe_list_read_trace(struct probe_list *list, const char *path, struct error *damage,
                          struct error *error);
