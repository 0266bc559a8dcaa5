/* Rows as CSV. */
#pragma once

#include "formats/rows.h"

/* A row_handler whose sink is a struct stream, and the `prepare` that goes with it. */
int csv_row(void *stream, const struct field *fields, size_t count);
struct phrase csv_prepare(const char *text);

void csv_titles(struct stream *stream, const struct rows *rows, enum row_kind kind);
