/* Sampled call stacks as text: folded stacks, and the paths and names files of prof2calltree.
 * Each reader fills in and finishes an empty profile. */
#pragma once

#include "formats/source.h"
#include "profile/profile.h"

/* True if some line at the start of a file could be a stack and its count. */
bool folded_recognise(const char *head);
int folded_read(struct profile *profile, struct source *source, struct error *error);

/* What a names file says. All zeros is an empty one. */
struct function_table {
    struct map name_by_id; /* 1 + a name in the profile */
    double leaf_ticks;     /* of all the functions */
};

/* These look at a file's first line that is not blank, which ends at any line end. */
bool paths_recognise(const char *line);
bool function_names_recognise(const char *line);

/* First the names, then the paths. */
int function_names_read(struct profile *profile, struct function_table *table,
                        struct source *source, struct error *error);
int paths_read(struct profile *profile, const struct function_table *table, struct source *source,
               struct error *error);

/* For both readers: a profile of one thread and one metric, a count of samples. */
void stacks_begin(struct profile *profile, const char *metric);
/* Adds a line's samples to the node of its innermost frame, or NODE_NONE. */
int stacks_add(struct profile *profile, uint32_t node, double samples, const struct source *source,
               struct error *error);
