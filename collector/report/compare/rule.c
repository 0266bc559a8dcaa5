#include "report/compare/rule.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "expr/value.h"
#include "runtime/macros.h"

#define SPACES " \t\r\n"

static const struct {
    const char *name;
    enum rule_figure figure;
    double percent;
} figures[] = {{"min", RULE_PERCENTILE, 0},    {"median", RULE_PERCENTILE, 50},
               {"p100", RULE_PERCENTILE, 100}, {"max", RULE_PERCENTILE, 100},
               {"mean", RULE_MEAN, 0},         {"stddev", RULE_STDDEV, 0}};

static const struct {
    const char *name;
    double ns;
} units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3}, {"ms", 1e6}, {"s", 1e9}};

static bool skip(const char **at, const char *word)
{
    const char *start = *at + strspn(*at, SPACES);
    const bool found = strncasecmp(start, word, strlen(word)) == 0;
    *at = found ? start + strlen(word) : start;
    return found;
}

static bool take_name(const char **at, char name[RULE_NAME_BYTES])
{
    *at += strspn(*at, SPACES);
    size_t length = strcspn(*at, SPACES "(),<>");
    length -= length && (*at)[length] == '>' && (*at)[length - 1] == '-';
    if (!length || length >= RULE_NAME_BYTES)
        return false;
    memcpy(name, *at, length);
    *at += length;
    return true;
}

/* p99, p99.9, and p999 for the same. */
static bool read_percentile(const char *name, double *percent)
{
    if (tolower((unsigned char)*name) != 'p' || !isdigit((unsigned char)name[1]))
        return false;
    const char *end;
    *percent = value_number(value_scan(name + 1, &end));
    while (isfinite(*percent) && *percent >= 100 && !strchr(name, '.'))
        *percent /= 10;
    return !*end && *percent <= 100;
}

static void name_figure(struct rule *rule)
{
    rule->figure = read_percentile(rule->name, &rule->percent) ? RULE_PERCENTILE : RULE_COLUMN;
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (strcasecmp(rule->name, figures[i].name) == 0) {
            rule->figure = figures[i].figure;
            rule->percent = figures[i].percent;
        }
    }
}

static bool take_segment(const char **at, struct rule *rule)
{
    if (!take_name(at, rule->from))
        return false;
    if (strcmp(rule->from, "*") == 0 && skip(at, ")")) {
        *rule->to = '*';
        return true;
    }
    return (skip(at, ",") || skip(at, "->")) && take_name(at, rule->to) && skip(at, ")");
}

/* Returns what was expected, or NULL. */
static const char *take_limit(const char **at, struct rule *rule)
{
    const bool falls = skip(at, "-"), is_signed = falls || skip(at, "+");
    *at += strspn(*at, SPACES);
    const double number = value_number(value_scan(*at, at));
    if (isnan(number))
        return "a limit, such as +10%, +200ns or 5us";
    rule->kind = is_signed ? LIMIT_DIFFERENCE : LIMIT_VALUE;
    rule->limit = falls ? -number : number;
    if (skip(at, "%")) {
        rule->kind = LIMIT_FRACTION;
        rule->limit /= 100;
        return NULL;
    }
    if (rule->figure == RULE_COLUMN)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (skip(at, units[i].name)) {
            rule->limit *= units[i].ns;
            return NULL;
        }
    }
    return "%, or a unit of time (ns, us, ms, s)";
}

static const char *take_rule(const char **at, struct rule *rule)
{
    if (!take_name(at, rule->name))
        return "a figure, such as p99, mean or a counter";
    name_figure(rule);
    if (skip(at, "(") && !take_segment(at, rule))
        return "a segment, as in p99(parsed, sent) or p99(*)";
    rule->below = skip(at, "<");
    if (!rule->below && !skip(at, ">"))
        return "> or <";
    rule->or_equal = skip(at, "=");
    const char *expected = take_limit(at, rule);
    *at += strspn(*at, SPACES);
    return expected ?: **at ? "the end. Give each rule a --fail-if of its own" : NULL;
}

int rule_parse(const char *text, struct rule *rule, struct error *error)
{
    *rule = (struct rule){.text = text};
    const char *at = text, *expected = take_rule(&at, rule);
    return expected ? error_set(error, EINVAL,
                                "--fail-if '%.200s': at column %td, expected %s. A rule reads "
                                "like 'p999 > +10%%'.",
                                text, at - text + 1, expected)
                    : 0;
}

bool rule_is_broken(const struct rule *rule, double base, double current)
{
    const double limit = rule->kind == LIMIT_FRACTION     ? base + fabs(base) * rule->limit
                         : rule->kind == LIMIT_DIFFERENCE ? base + rule->limit
                                                          : rule->limit;
    if (fabs(current - limit) <= fabs(limit) * 1e-12)
        return rule->or_equal && (current != base || rule->kind == LIMIT_VALUE || !rule->limit);
    return rule->below ? current < limit : current > limit;
}
