/* One figure of one row, with the run as the unit. */
#pragma once

#include "report/compare/work.h"

/* How far apart the sides are, in logarithms. */
struct shift {
    double mean, error;
    size_t degrees; /* of freedom; 0 if the noise is unknown */
};

/* Fills in a value for each run, NaN where there is none, or fewer than `least` transactions. */
void sample_read(const struct compare_work *work, const struct compare_row *row, size_t figure,
                 double least, double *values);
size_t sample_count(const struct compare_work *work, const double *values, enum compare_side side);
/* A side's largest value over its smallest. */
double sample_spread(const struct compare_work *work, const double *values, enum compare_side side);
/* Of the sides' medians. It has no interval or verdict. */
struct change sample_change(const struct compare_work *work, const double *values);
/* Takes logarithms, of `floor` at least, and leaves out a run that something clearly disturbed. */
void sample_to_logs(const struct compare_work *work, double floor, double *values);
/* No run is taken to be more precise than `deviation_min`. */
struct shift sample_shift(const struct compare_work *work, const double *logs,
                          double deviation_min);

/* Sorts them. `count` is at least 1. */
double values_median(double *values, size_t count);
