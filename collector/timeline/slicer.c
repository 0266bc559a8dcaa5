#include "timeline/slicer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "timeline/measure.h"
#include "timeline/reshape.h"

struct slicer {
    struct measure *where, *by;
    struct map category_of[VALUE_TEXT]; /* by type: a value's bits -> 1 + its category */
    struct guess {
        struct value text;
        int32_t category;
    } guesses[256];
    ARRAY(char *) route;
    ARRAY(int32_t) route_names; /* their numbers... */
    size_t name_count;          /* ...when the traces had this many */
    struct reshaper reshaper;
};

static int parse_route(struct slicer *slicer, const char *list, struct error *error)
{
    static const char separators[] = ", \t\r\n";
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        const size_t length = strcspn(list, separators);
        char *name = strndup(list, length);
        if (!name || !ARRAY_PUSH(slicer->route_names, -ENOENT) ||
            !ARRAY_PUSH(slicer->route, name)) {
            free(name);
            return error_set(error, ENOMEM, "out of memory");
        }
        list += length;
    }
    return slicer->route.count < 2
               ? error_set(error, EINVAL, "--route needs two points or more, as in 'received,sent'")
               : 0;
}

static int compile(const char *option, const char *source, enum measure_use use,
                   struct measure **measure, struct error *error)
{
    const int status = source ? measure_compile(source, use, measure, error) : 0;
    return status < 0 ? error_prefix(error, status, "%s", option) : 0;
}

int slicer_open(struct query *query, struct error *error)
{
    const struct query_options *options = &query->options;
    if (!options->begin != !options->end)
        return error_set(error, EINVAL, "--begin and --end go together: give both");
    if (query->slicer || !(options->where || options->by || options->route || options->fold))
        return 0;
    struct slicer *slicer = calloc(1, sizeof(*slicer));
    if (!slicer)
        return error_set(error, ENOMEM, "out of memory");
    int status = compile("--where", options->where, MEASURE_CONDITION, &slicer->where, error);
    if (!status)
        status = compile("--by", options->by, MEASURE_VALUE, &slicer->by, error);
    if (!status && options->route)
        status = parse_route(slicer, options->route, error);
    query->options.os |= measure_reads_os(slicer->where) || measure_reads_os(slicer->by);
    if (status)
        slicer_free(slicer);
    else
        query->slicer = slicer;
    return status;
}

static int32_t category_named(struct names *categories, const char *text, size_t length)
{
    if (LIKELY(categories->texts.count <= QUERY_CATEGORIES_MAX))
        return names_add(categories, text, length);
    char copy[RECORD_TEXT_BYTES_MAX + 1];
    snprintf(copy, sizeof(copy), "%.*s", (int)length, text);
    const int32_t known = names_find(categories, copy);
    return known >= 0 ? known : names_add(categories, "(other)", strlen("(other)"));
}

/* A few bytes tell most tags apart, and are quicker to look at than a hash of all. */
static int32_t category_of_text(struct query *query, struct value value)
{
    const uint8_t *bytes = (const uint8_t *)value.text;
    const uint32_t length = value.length;
    const uint32_t hint =
        length ? length * 47 + bytes[0] * 13u + bytes[length / 2] * 5u + bytes[length - 1] : 0;
    struct guess *guess = &query->slicer->guesses[hint % COUNT_OF(query->slicer->guesses)];
    if (LIKELY(length && guess->text.length == length &&
               memcmp(guess->text.text, bytes, length) == 0))
        return guess->category;
    const int32_t category = category_named(&query->categories, value.text, length);
    if (category >= 0) {
        const char *name = names_text(&query->categories, (uint32_t)category);
        *guess = (struct guess){value_text(name, strlen(name)), category};
    }
    return category;
}

static int32_t category_of(struct query *query, struct value value)
{
    if (value.type == VALUE_TEXT)
        return category_of_text(query, value);
    struct map *cache = &query->slicer->category_of[value.type];
    const uint64_t bits = (uint64_t)value.integer, known = map_get(cache, bits);
    if (LIKELY(known))
        return (int32_t)(known - 1);
    char text[32] = "(none)";
    if (value.type == VALUE_INTEGER)
        snprintf(text, sizeof(text), "%" PRId64, value.integer);
    else if (value.type == VALUE_REAL)
        snprintf(text, sizeof(text), "%.15g", value.real + 0.0);
    const int32_t category = category_named(&query->categories, text, strlen(text));
    if (category >= 0 && cache->count < QUERY_CATEGORIES_MAX &&
        !map_put(cache, bits, (uint64_t)category + 1))
        return -ENOMEM;
    return category;
}

static int conflate(struct slicer *slicer, const struct timeline *timeline)
{
    const struct names *names = timeline->catalog->names;
    if (UNLIKELY(slicer->name_count != names->texts.count)) {
        slicer->name_count = names->texts.count;
        for (size_t i = 0; i < slicer->route.count; i++)
            slicer->route_names.items[i] = names_find(names, slicer->route.items[i]);
    }
    return reshape_conflate(&slicer->reshaper, timeline, slicer->route_names.items,
                            (uint32_t)slicer->route.count);
}

int slicer_take(void *context, const struct timeline *timeline)
{
    struct query *query = context;
    struct slicer *slicer = query->slicer;
    if (slicer->where && !measure_holds(slicer->where, timeline))
        return 0;
    const struct timeline *shown = timeline;
    if (slicer->route.count || query->options.fold) {
        const int status = slicer->route.count ? conflate(slicer, timeline)
                                               : reshape_fold(&slicer->reshaper, timeline);
        if (status <= 0)
            return status;
        shown = &slicer->reshaper.timeline;
    }
    const int32_t category =
        slicer->by ? category_of(query, measure_evaluate(slicer->by, timeline)) : 0;
    if (category < 0)
        return category;
    query->selected++;
    return query->handler ? query->handler(query->context, shown, (uint32_t)category) : 0;
}

static int check_point(const struct names *names, const char *option, const char *name,
                       struct error *error)
{
    if (!name || names_find(names, name) >= 0)
        return 0;
    char near[256];
    names_suggest(name, (const char *const *)names->texts.items, names->texts.count, near,
                  sizeof(near));
    return error_set(error, ENOENT, "%s: no point is named '%.100s'.%s", option, name,
                     *near ? near : " 'nanolap probes TRACE' lists the probes.");
}

static int check_measure(const struct query *query, const char *option,
                         const struct measure *measure, struct error *error)
{
    const struct catalog *const *catalogs = (const struct catalog *const *)query->catalogs.items;
    const int status = measure ? measure_check(measure, catalogs, query->catalogs.count, error) : 0;
    return status < 0 ? error_prefix(error, status, "%s", option) : 0;
}

int query_check(const struct query *query, struct error *error)
{
    const struct slicer *slicer = query->slicer;
    int status = metric_sets_check(query->metric_sets.items, query->metric_sets.count,
                                   &query->options.metrics, error);
    if (!status)
        status = check_point(&query->names, "--begin", query->options.begin, error);
    if (!status)
        status = check_point(&query->names, "--end", query->options.end, error);
    if (status || !slicer)
        return status;
    status = check_measure(query, "--where", slicer->where, error);
    if (!status)
        status = check_measure(query, "--by", slicer->by, error);
    for (size_t i = 0; i < slicer->route.count && !status; i++)
        status = check_point(&query->names, "--route", slicer->route.items[i], error);
    return status;
}

void slicer_free(struct slicer *slicer)
{
    if (!slicer)
        return;
    measure_free(slicer->where);
    measure_free(slicer->by);
    for (size_t i = 0; i < COUNT_OF(slicer->category_of); i++)
        map_free(&slicer->category_of[i]);
    ARRAY_EACH (name, slicer->route)
        free(*name);
    free(slicer->route.items);
    free(slicer->route_names.items);
    reshaper_free(&slicer->reshaper);
    free(slicer);
}
