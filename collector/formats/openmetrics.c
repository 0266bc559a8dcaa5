#include "formats/openmetrics.h"

#include <inttypes.h>
#include <math.h>

#include "base/must.h"
#include "formats/text.h"
#include "runtime/hash.h"

enum { VALUE_BYTES_MAX = 256, DECADES = 9, STEPS = 6, BOUNDS = DECADES * STEPS };

/* The same for all series and hosts, so that they can be summed: from 15 ns to 10 s. */
static double bound_ns(size_t index)
{
    static const double steps[STEPS] = {15, 20, 30, 50, 70, 100};
    const size_t decade = index / STEPS;
    return steps[index % STEPS] * pow(10, (double)decade);
}

/* Only printable UTF-8 gets through, and what is too long ends in a hash of the whole. */
static void put_label(FILE *out, const char *name, const char *text)
{
    const size_t length = strlen(text);
    size_t at = 0;
    fprintf(out, ",%s=\"", name);
    while (at < MIN(length, VALUE_BYTES_MAX)) {
        const struct character character = text_character(text + at, length - at);
        for (const size_t end = at + character.bytes; at < end; at++) {
            if (text[at] == '\n')
                fputs("\\n", out);
            else if (character.width < 0)
                fprintf(out, "\\\\x%02x", (uint8_t)text[at]);
            else
                fprintf(out, "%s%c", text[at] == '"' || text[at] == '\\' ? "\\" : "", text[at]);
        }
    }
    if (at < length)
        fprintf(out, "...%08" PRIx32, (uint32_t)hash_bytes(text, length, 0));
    fputc('"', out);
}

/* For free(). It has the pairs of names and values, up to a NULL, after `before`. */
static char *labels_make(const char *before, const char *const *pairs)
{
    char *text;
    size_t bytes;
    FILE *out = MUST(open_memstream(&text, &bytes));
    fputs(before, out);
    for (; *pairs; pairs += 2)
        put_label(out, pairs[0], pairs[1]);
    MUST(fclose(out) == 0);
    if (!*before)
        memmove(text, text + 1, bytes);
    return text;
}

static char *route_labels(const char *common, const struct query *query, const struct route *route)
{
    char *points;
    size_t bytes;
    FILE *out = MUST(open_memstream(&points, &bytes));
    for (uint32_t i = 0; i < route->count; i++)
        fprintf(out, "%s%s", i ? "," : "", names_text(&query->names, route->names[i]));
    MUST(fclose(out) == 0);
    char *labels = labels_make(
        common, (const char *const[]){"route", points, query->options.by ? "category" : NULL,
                                      names_text(&query->categories, route->category), NULL});
    free(points);
    return labels;
}

static bool is_exported(const struct openmetrics *metrics, const struct route *route)
{
    for (size_t i = 0; i < metrics->labels.texts.count; i++)
        if (metrics->routes[i].route == route)
            return true;
    return false;
}

static void admit(struct openmetrics *metrics, const char *common, const struct query *query,
                  const struct route *route)
{
    const size_t count = metrics->labels.texts.count;
    if (count == OPENMETRICS_ROUTES_MAX || !route->count || is_exported(metrics, route))
        return;
    char *labels = route_labels(common, query, route);
    MUST(names_add(&metrics->labels, labels, SIZE_MAX / 2) >= 0);
    free(labels);
    /* Two series with the same labels would spoil the whole file. */
    if (metrics->labels.texts.count == count)
        return;
    const bool fits = metrics->segment_count + route->count - 1 <= OPENMETRICS_SEGMENTS_MAX;
    metrics->routes[count] = (struct exported_route){route, fits};
    metrics->segment_count += fits ? route->count - 1 : 0;
}

struct bins {
    uint64_t counts[BOUNDS + 1];
    double sum_ns;
    size_t at;
    double at_ns; /* its bound */
};

/* By the start of the value's bucket, which does not depend on the extremes so far. */
static void bins_take(void *context, double ns, uint64_t count)
{
    struct bins *bins = context;
    uint64_t bits;
    memcpy(&bits, &ns, sizeof(bits));
    bits = bits >> BUCKET_SHIFT << BUCKET_SHIFT;
    memcpy(&ns, &bits, sizeof(bits));
    while (bins->at < BOUNDS && ns > bins->at_ns)
        bins->at_ns = bound_ns(++bins->at);
    bins->counts[bins->at] += count;
}

static void bins_add(struct bins *bins, const struct distribution *ns)
{
    bins->at = 0;
    bins->at_ns = bound_ns(0);
    bins->sum_ns += distribution_sum(ns);
    distribution_each(ns, bins_take, bins);
}

static void put_bins(FILE *out, const char *name, const char *labels, const struct bins *bins)
{
    uint64_t count = 0;
    for (size_t i = 0; i <= BOUNDS; i++) {
        char bound[32] = "+Inf";
        const double seconds = bound_ns(i) / 1e9;
        if (i < BOUNDS)
            snprintf(bound, sizeof(bound), seconds < 1 ? "%g" : "%.1f", seconds);
        count += bins->counts[i];
        fprintf(out, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, labels, bound, count);
    }
    fprintf(out, "%s_count{%s} %" PRIu64 "\n", name, labels, count);
    fprintf(out, "%s_sum{%s} %.15g\n", name, labels, bins->sum_ns / 1e9);
}

static void put_histogram(FILE *out, const char *name, const char *labels,
                          const struct distribution *ns)
{
    struct bins bins = {0};
    bins_add(&bins, ns);
    put_bins(out, name, labels, &bins);
}

static void put_family(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# TYPE %s %s\n# HELP %s %s\n", name, type, name, help);
    if (strcmp(type, "histogram") == 0)
        fprintf(out, "# UNIT %s seconds\n", name);
}

static void put_routes(const struct openmetrics *metrics, const char *common,
                       const struct summary *summary, FILE *out)
{
    const char *name = "nanolap_transaction_seconds";
    put_family(out, name, "histogram", "Time from the begin of a transaction to its end.");
    for (uint32_t i = 0; i < metrics->labels.texts.count; i++)
        put_histogram(out, name, names_text(&metrics->labels, i),
                      &metrics->routes[i].route->total.ns);
    if (summary->routes.count == metrics->labels.texts.count)
        return;
    struct bins others = {0};
    ARRAY_EACH (route, summary->routes)
        if (!is_exported(metrics, *route))
            bins_add(&others, &(*route)->total.ns);
    char *labels = labels_make(common, (const char *const[]){"route", "(other)", NULL});
    put_bins(out, name, labels, &others);
    free(labels);
}

static void put_segments(const struct openmetrics *metrics, const struct names *names, FILE *out)
{
    const char *name = "nanolap_segment_seconds";
    put_family(out, name, "histogram", "Time between two neighbouring points of a route.");
    for (uint32_t i = 0; i < metrics->labels.texts.count; i++) {
        const struct route *route = metrics->routes[i].route;
        for (uint32_t to = 1; metrics->routes[i].has_segments && to < route->count; to++) {
            char place[16];
            snprintf(place, sizeof(place), "%" PRIu32, to);
            char *labels =
                labels_make(names_text(&metrics->labels, i),
                            (const char *const[]){"segment", place, "from",
                                                  names_text(names, route->names[to - 1]), "to",
                                                  names_text(names, route->names[to]), NULL});
            put_histogram(out, name, labels, &route->segments[to - 1].ns);
            free(labels);
        }
    }
}

static void put_counters(const char *common, const struct query *query, FILE *out)
{
    const struct catalog *catalog = query->catalogs.items[0];
    put_family(out, "nanolap_events", "counter", "Probe hits that were collected.");
    fprintf(out, "nanolap_events_total{%s} %" PRIu64 "\n", common, catalog->events);
    put_family(out, "nanolap_lost_events", "counter", "Probe hits that found their ring full.");
    fprintf(out, "nanolap_lost_events_total{%s} %" PRIu64 "\n", common, catalog->lost_events);
    put_family(out, "nanolap_left_out", "counter",
               "Transactions that were cancelled, abandoned or incomplete.");
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        fprintf(out, "nanolap_left_out_total{%s,reason=\"%s\"} %" PRIu64 "\n", common,
                outcomes[outcome].key, query->tally.counts[outcome]);
}

void openmetrics_write(struct openmetrics *metrics, const struct query *query,
                       const struct summary *summary, FILE *out)
{
    char *common = labels_make("", (const char *const[]){"recorder", metrics->recorder, NULL});
    ARRAY_EACH (route, summary->routes)
        admit(metrics, common, query, *route);
    put_routes(metrics, common, summary, out);
    put_segments(metrics, &query->names, out);
    put_counters(common, query, out);
    fputs("# EOF\n", out);
    free(common);
}

void openmetrics_free(struct openmetrics *metrics)
{
    names_free(&metrics->labels);
}
