/* A comparison, on standard output. Text and Markdown show at most `top` routes, and any that got
 * worse. */
#pragma once

#include "formats/json.h"
#include "report/compare/compare.h"

enum compare_style { COMPARE_TEXT, COMPARE_MARKDOWN };

void comparison_print(const struct comparison *comparison, enum compare_style style, size_t top);

/* The JSON document is the overview with "routes" added. */
json_t *comparison_overview_json(const struct comparison *comparison);
json_t *comparison_route_json(const struct compare_route *route);
void comparison_print_json(const struct comparison *comparison);
