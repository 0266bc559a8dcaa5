/* Saved probe states: a JSON array like that of `probes --json`, sorted, with a probe on each line.
 * "enabled" is null where it is not known, as for a binary. */
#pragma once

#include "formats/json.h"
#include "formats/probe_list.h"

enum { PROBE_BASELINE_BYTES_MAX = 64 << 20 };

/* `unknown` is the value of "enabled" for a probe with no known state. */
json_t *listed_probe_json(const struct listed_probe *probe, json_t *unknown);
void probe_list_print_json(const struct probe_list *list, json_t *unknown, FILE *file);

int probe_baseline_save(const struct probe_list *list, const char *path, struct error *error);
/* Fills an empty list, and sorts it. Messages name the path, the line and the cause. */
int probe_baseline_load(struct probe_list *list, const char *path, struct error *error);
/* The same for `size` bytes and a NUL, which it may change. Messages start with the line. */
int probe_baseline_parse(struct probe_list *list, char *text, size_t size, struct error *error);
