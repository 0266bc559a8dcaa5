/* A rule of --fail-if: FIGURE[(FROM, TO)] OPERATOR LIMIT, as in "p99(parsed, sent) > +10%". */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { RULE_NAME_BYTES = 256 };

enum rule_figure {
    RULE_PERCENTILE,
    RULE_MEAN,
    RULE_STDDEV,
    RULE_COLUMN /* a counter or a metric */
};

enum rule_limit {
    LIMIT_FRACTION,   /* "+10%": of the change */
    LIMIT_DIFFERENCE, /* "+200ns" */
    LIMIT_VALUE,      /* "5us": of the new side */
};

struct rule {
    const char *text;
    enum rule_figure figure;
    double percent;
    char name[RULE_NAME_BYTES]; /* of the figure, as it was typed */
    char from[RULE_NAME_BYTES]; /* "" for totals, and "*" for any point */
    char to[RULE_NAME_BYTES];
    bool below, or_equal;
    enum rule_limit kind;
    double limit;
};

/* `text` must outlast the rule. -EINVAL. */
int rule_parse(const char *text, struct rule *rule, struct error *error);
/* False if a value is NaN. */
bool rule_is_broken(const struct rule *rule, double base, double current);
