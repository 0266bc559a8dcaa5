/* Small histograms of times, on a logarithmic scale, so that the body and the tail both show. */
#pragma once

#include "timeline/distribution.h"

/* A row for each range, with its count. Prints nothing if there would be only one. */
void histogram_print(const struct distribution *ns);
/* One line, from the shortest to the longest. Prints nothing if they are equal. */
void histogram_print_line(const struct distribution *ns);
