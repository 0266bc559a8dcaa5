/* The page's markup, styles and scripts, which are in page/, around its data. */
#pragma once

#include "base/error.h"
#include "formats/json.h"

/* Writes the page to `path`, whole or not at all. */
int document_write(const json_t *data, const char *path, struct error *error);
