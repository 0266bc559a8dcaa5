/* Records the programs of tests/programs/host_*, and checks that they came to no harm. */
#pragma once

#include "tests/support/shell.h"

struct recorded {
    struct result run;
    json_t *report; /* of nanolap.lap */
    double fired, lost;
};

/* Runs `command` alone and under `nanolap record OPTIONS`. Its status and its lines of output must
 * be the same, and each event that it fired must be stored or counted as lost. */
struct recorded host_record(const char *options, const char *command);
/* The same, with `prefix` before `nanolap record`. */
struct recorded host_record_under(const char *prefix, const char *options, const char *command);
/* The same with no options. Nothing may be lost, and no transaction be other than whole. */
struct recorded host_record_whole(const char *command);

/* The sum of the numbers on the lines that a host told as "WHAT NUMBER". */
double host_told(struct result run, const char *what);
/* How many processes have transactions in nanolap.lap. */
long host_count_processes(void);
/* Skips the test, visibly, unless this machine lets `command` succeed. */
void need_ability(const char *command);
