/* Programs that are linked with the library. */
#pragma once

#include "tests/support/shell.h"

/* build_program(), with -lnanolap. */
void build_linked(const char *name);
/* The trace must have been ended in good order, with this many transactions and nothing lost. */
void assert_whole_trace(const char *path, double transactions);
