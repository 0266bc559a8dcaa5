/* What the commands that write a page share. */
#pragma once

#include "cli/command.h"
#include "report/html/page.h"

extern const struct option_spec html_options[]; /* --html */

/* These print any error, and return an exit status. */

/* Before any work: refuses a FILE whose loss would be a mistake. */
int html_check(const struct arguments *arguments);
/* Writes the page, if it was asked for. Call it before printing, so that `| head` cannot end the
 * command first. */
int html_write(const struct arguments *arguments, const struct page_traces *traces,
               const struct comparison *comparison);
/* The same, with the new side as the traces. */
int html_write_comparison(const struct arguments *arguments, const struct comparison *comparison);

/* After the text: says where the page was written. */
void html_tell(const struct arguments *arguments);
/* True if the page goes to standard output, where nothing else then may. */
bool html_takes_output(const struct arguments *arguments);
