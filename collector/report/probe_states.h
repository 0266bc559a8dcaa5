/* What `nanolap probes` prints. */
#pragma once

#include "formats/probe_match.h"

struct probe_check {
    const char *baseline; /* its path */
    size_t probe_count;
    struct probe_changes changes;
    bool strict;
};

/* The changes that make the check fail. */
size_t probe_check_failures(const struct probe_check *check);

void probe_list_print_text(const struct probe_list *list);
void probe_check_print_text(const struct probe_check *check);
void probe_check_print_json(const struct probe_check *check);
