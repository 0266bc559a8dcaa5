/* The answers of `why`, on standard output. */
#pragma once

#include "report/why/why.h"

/* Explains at most `top` routes, with their tables if `details`. `path`, unless NULL, goes into the
 * command that shows an example. */
void why_print_text(const struct why *why, size_t top, bool details, const char *path);
void why_print_json(const struct why *why);
