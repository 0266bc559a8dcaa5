#include "formats/stacks.h"

#include <math.h>

#include "formats/profile_size.h"

void stacks_begin(struct profile *profile, const char *metric)
{
    profile_add_thread(profile, (struct profile_thread){.name = "all"});
    profile_add_metric(profile, (struct profile_metric){.name = metric, .whole = true});
}

int stacks_add(struct profile *profile, uint32_t node, double samples, const struct source *source,
               struct error *error)
{
    if (samples < 0 || samples > 0x1p64)
        return source_fail(source, error, "the count %g is not from 0 to 2^64", samples);
    if (node == NODE_NONE)
        node = profile_child(profile, NODE_NONE, profile_name(profile, "(no frames)", SIZE_MAX));
    profile->metrics.items[0].whole &= samples == floor(samples);
    profile_add(profile, profile_cell(profile, node, 0), 0, samples);
    return profile_check_size(profile->nodes.count, 1, error);
}
