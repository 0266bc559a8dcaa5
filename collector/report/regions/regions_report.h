/* What `nanolap regions` has worked out. Text and JSON only print it. */
#pragma once

#include "profile/clusters.h"
#include "profile/regions.h"

struct regions_options {
    const char *region;     /* show only this one; or NULL */
    const char *same_level; /* show only those to time together with this one; or NULL */
    double target;          /* of coverage, from 0 to 1 */
    size_t top;
};

struct region_row {
    const struct region *region;
    struct clustering clustering; /* empty unless the input is a trace */
};

struct regions_report {
    const struct regions_options *options;
    struct regions regions;
    ARRAY(struct region_row) rows;
    size_t hidden; /* rows left out by `top` */
    struct cover cover;
};

/* The report borrows the profile and the options. Free it even on failure. */
int regions_report_build(struct regions_report *report, const struct profile *profile,
                         const struct invocations *invocations,
                         const struct regions_options *options, struct error *error);
void regions_report_free(struct regions_report *report);

void regions_print_text(const struct regions_report *report);
void regions_print_json(const struct regions_report *report);
