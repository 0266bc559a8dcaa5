/* An output file that appears whole or not at all: it is written beside its place, as
 * PATH.PID.part, and renamed. "-" is standard output; pipes and devices are written directly. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

struct outfile {
    FILE *stream;
    char *path;
    char *part; /* the file being written; NULL when writing directly */
};

/* True if writing `path` would replace `other`, by whatever name. `other` may be NULL. */
bool outfile_would_replace(const char *path, const char *other);

int outfile_open(struct outfile *file, const char *path, struct error *error);
/* Puts the file in its place while it is still being written. */
int outfile_publish(struct outfile *file, struct error *error);
/* Closes it and puts it in its place. After any write error, removes it instead. */
int outfile_commit(struct outfile *file, struct error *error);
/* Closes it and, unless it was published, leaves what was in its place untouched. */
void outfile_discard(struct outfile *file);
