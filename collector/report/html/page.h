/* One self-contained HTML page. Every figure is worked out here, by the code that the text reports
 * use, and put in the page as JSON; the scripts in page/ only draw. */
#pragma once

#include "report/compare/compare.h"
#include "report/report.h"

/* Traces that have been read once. They are read again, so none can be a pipe. */
struct page_traces {
    const struct report *report;
    const struct query *query; /* that the report is of, with its summary */
    struct summary *summary;
    char *const *paths; /* with a baseline among them, the page has only statistics */
    size_t count;
};

/* `comparison` may be NULL. With one, `traces` are its new side. */
int page_write(const char *path, const struct page_traces *traces,
               const struct comparison *comparison, struct error *error);
