/* Made-up traces that fill every part of the page. */
#pragma once

enum { SAMPLE_ORDERS = 2000, SAMPLE_STALL_PERIOD = 200 };

/* Orders cross from a thread named "reader" to one named "engine", in two routes, with counters,
 * tags, regions and OS events. Every SAMPLE_STALL_PERIOD-th is blocked, each longer than the last,
 * between risk.begin and risk.end. Each has `extra_ns` more there. */
void sample_write(const char *path, unsigned seed, unsigned extra_ns);
