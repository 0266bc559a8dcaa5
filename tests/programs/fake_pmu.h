/* What a program can do to the PMU of fake_pmu.c. Each acts on the calling thread's events. */
#pragma once

#include <stdbool.h>

/* An event counts 1 + the low byte of its config for each unit. */
void fake_pmu_work(long units);
/* In the middle of the next reading, the events move to other counters. */
void fake_pmu_move(void);
/* Takes the events off the PMU, or puts them back. */
void fake_pmu_schedule(bool is_on);
/* In the whole process. */
int fake_pmu_events(void);
