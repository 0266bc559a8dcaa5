/* The page's data. Each call adds to `page` what the script of the same name in page/ draws. */
#pragma once

#include "report/compare/compare.h"
#include "report/html/survey.h"

void answer_put(json_t *page, const struct report *report, const struct why *why);
void routes_put(json_t *page, const struct report *report, const struct why *why);
void transactions_put(json_t *page, const struct report *report, const struct survey *survey);
void tree_put(json_t *page, const struct profile *profile);
int advice_put(json_t *page, const struct survey *survey, struct error *error);
void machine_put(json_t *page, const struct report *report);
void comparison_put(json_t *page, const struct comparison *comparison);

/* Between the passes: saves explaining the routes that the page has no room for. */
void routes_skip_unshown(struct why *why);

enum { FINDINGS_MAX = 4 };

/* The answer for all routes together; NULL if there are no transactions. */
const struct why_group *answer_group(const struct why *why);
/* A string from `text`, which it frees; null for NULL. */
json_t *answer_sentence(char *text);
