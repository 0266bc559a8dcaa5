#include "report/txns/picks.h"

#include <ctype.h>
#include <errno.h>

#include "base/must.h"

int picks_add_ids(struct picks *picks, const char *list, struct error *error)
{
    for (const char *at = list;; at++) {
        at += strspn(at, " #");
        char *rest;
        errno = 0;
        const uint64_t id = strtoull(at, &rest, 10);
        const bool valid = isdigit((unsigned char)*at) && id && !errno;
        at = rest + strspn(rest, " ");
        if (!valid || (*at && *at != ','))
            return error_set(error, EINVAL,
                             "ids are whole numbers from 1, such as 12 or 12,40, not '%s'", list);
        if (!map_get(&picks->by_id, id)) {
            MUST(ARRAY_PUSH(picks->list, (struct pick){.id = id}));
            MUST(map_put(&picks->by_id, id, picks->list.count));
        }
        if (!*at)
            return 0;
    }
}

static int slowest_first(const void *left, const void *right)
{
    const struct pick *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns < b->total_ns ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

void picks_finish(struct picks *picks)
{
    if (!picks->slowest || !picks->list.count)
        return;
    qsort(picks->list.items, picks->list.count, sizeof(*picks->list.items), slowest_first);
    while (picks->list.count > picks->slowest) {
        free(picks->list.items[--picks->list.count].timeline);
        picks->has_floor = true;
        picks->floor_ns = picks->list.items[picks->list.count - 1].total_ns;
    }
}

int picks_offer(void *context, const struct timeline *timeline, uint32_t category)
{
    struct picks *picks = context;
    struct pick pick = {NULL, timeline->id, category, timeline_total_ns(timeline)};
    const uint64_t place = map_get(&picks->by_id, pick.id);
    if (place) {
        pick.timeline = MUST(timeline_copy(timeline));
        picks->list.items[place - 1] = pick;
    } else if (picks->slowest && (!picks->has_floor || pick.total_ns > picks->floor_ns)) {
        pick.timeline = MUST(timeline_copy(timeline));
        MUST(ARRAY_PUSH(picks->list, pick));
        if (picks->list.count == 2 * picks->slowest)
            picks_finish(picks);
    }
    return 0;
}

void picks_free(struct picks *picks)
{
    ARRAY_EACH (pick, picks->list)
        free(pick->timeline);
    free(picks->list.items);
    map_free(&picks->by_id);
}
