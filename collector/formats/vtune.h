/* VTune's hw-events report as CSV: a root for each function, and a metric for each event. */
#pragma once

#include "formats/source.h"
#include "profile/profile.h"

enum { VTUNE_COLUMNS_MAX = 4096 };

/* True if the start of a file holds the report's header. */
bool vtune_recognise(const char *head);
/* Fills in and finishes an empty profile. */
int vtune_read(struct profile *profile, struct source *source, struct error *error);
