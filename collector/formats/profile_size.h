/* The largest profile that is read from another tool's file. A cell is a call path on a thread. */
#pragma once

#include <errno.h>

#include "base/error.h"
#include "base/units.h"

enum { PROFILE_CELLS_MAX = 1 << 25, PROFILE_VALUES_MAX = 1 << 28 };

/* -EFBIG past the limits. */
static inline int profile_check_size(uint64_t cells, uint64_t metrics, struct error *error)
{
    if (cells > PROFILE_CELLS_MAX)
        return error_set(error, EFBIG, "call paths times threads come to %s, past the limit of %s",
                         units_count(cells).text, units_count(PROFILE_CELLS_MAX).text);
    if (cells * metrics > PROFILE_VALUES_MAX)
        return error_set(error, EFBIG,
                         "call paths times threads times metrics come to %s, past the limit of %s",
                         units_count(cells * metrics).text, units_count(PROFILE_VALUES_MAX).text);
    return 0;
}
