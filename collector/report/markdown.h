/* GitHub's Markdown, on standard output. All text stays text. */
#pragma once

#include "report/term.h"

/* Prints `prefix`, which is markup, and then `text` and a newline. */
void markdown_line(const char *prefix, const char *text);
/* Prints the table and releases it. Cells of STYLE_BAD or STYLE_GOOD are bold. */
void markdown_table(struct table *table);
