/* Quantities as people type and read them. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `printf("%s", units_duration(ns).text)` needs no buffer. */
struct label {
    char text[32];
};

/* Three significant digits in the unit that suits: "812 ns", "1.25 us", "3.40 s". "-" for NaN. */
struct label units_duration(double ns);
/* "1,234,567" */
struct label units_count(uint64_t count);
/* "12.5 MiB" */
struct label units_bytes(uint64_t bytes);

/* "250ms", "1.5 s", "2m", "1h", "1d"; a bare number is seconds. -EINVAL unless it is above 0. */
int units_parse_duration(const char *text, int64_t *ns);
/* "4096", "64K", "32 MiB", "1GB": powers of 1024, in any case. -EINVAL unless it is above 0. */
int units_parse_bytes(const char *text, int64_t *bytes);
