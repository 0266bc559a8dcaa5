/* The third pass: what the resuming threads did while slow transactions waited for them.
 *
 * The waits for one thread add up to a step function: how many were waiting at each moment. Each
 * stretch of that thread's time is weighed by the area under it. */
#include <math.h>

#include "base/must.h"
#include "report/why/work.h"
#include "trace/block.h"
#include "trace/os.h"

static const double share_min = 0.1; /* of the excess, for a queue to be looked into */

struct activity {
    int32_t from, to; /* names, or negative */
    bool idle;
    double area;
};

/* One queued segment. */
struct queue {
    struct why_segment *segment;
    const struct stretch *stretch;
    ARRAY(struct activity) activities;
    struct map by_names; /* to 1 + a place in `activities` */
    double area, largest_area, watched_area, blocked_area, preempted_area;
};

struct step {
    int64_t ticks;
    int64_t waiting; /* from here on */
    double area;     /* up to here */
};

/* One thread that served a queue, in the trace being read. */
struct server {
    struct queue *queue;
    uint32_t tid;
    struct server *next; /* of the same thread, for another queue */
    ARRAY(struct step) steps;
    size_t point_cursor, os_cursor;
    double point_area, os_area;
    int32_t last_name;
    bool busy;
    enum os_kind state;
};

struct pass {
    const struct why *why;
    ARRAY(struct queue) queues;
    ARRAY(struct server *) servers;
    struct map by_tid;
    int64_t last_ticks;
    struct names names;
    struct catalog catalog;
    struct block_codec *codec;
    struct block block;
};

/* `ticks` only grows from call to call on one cursor. */
static double area_until(const struct server *server, size_t *cursor, int64_t ticks)
{
    while (*cursor < server->steps.count && server->steps.items[*cursor].ticks <= ticks)
        ++*cursor;
    if (!*cursor)
        return 0;
    const struct step *step = &server->steps.items[*cursor - 1];
    return step->area + (double)step->waiting * (double)MAX(ticks - step->ticks, 0);
}

static void activity_add(struct queue *queue, struct activity activity)
{
    const uint64_t key = (uint64_t)(uint32_t)activity.from << 32 | (uint32_t)activity.to;
    const uint64_t place = map_get(&queue->by_names, key);
    if (place)
        queue->activities.items[place - 1].area += activity.area;
    else
        MUST(ARRAY_PUSH(queue->activities, activity) &&
             map_put(&queue->by_names, key, queue->activities.count));
}

/* Whether the thread has a transaction open after `point`, if it had `before` at `first`. */
static bool busy_after(const struct point *point, const struct point *first, bool before)
{
    for (size_t i = (size_t)(point - first) + 1; i--;) {
        if (kind_is_begin(first[i].kind) || first[i].kind == KIND_RESUME)
            return true;
        if (first[i].kind >= KIND_END && first[i].kind <= KIND_PARK)
            return false;
    }
    return before;
}

/* The last point, from `point` on, that comes before anything waits again. */
static const struct point *skip_quiet(const struct server *server, const struct point *point,
                                      const struct point *end)
{
    const size_t cursor = server->point_cursor;
    if (cursor && server->steps.items[cursor - 1].waiting)
        return point;
    const int64_t until =
        cursor < server->steps.count ? server->steps.items[cursor].ticks : INT64_MAX;
    while (point + 1 < end && point[1].ticks < until)
        point++;
    return point;
}

static void server_take_points(struct server *server, const struct block *block)
{
    const struct point *end = block->points.items + block->points.count;
    for (const struct point *point = block->points.items; point < end;) {
        const double area = area_until(server, &server->point_cursor, point->ticks);
        if (area > server->point_area)
            activity_add(server->queue,
                         (struct activity){server->last_name, point->name, !server->busy,
                                           area - server->point_area});
        const struct point *last = skip_quiet(server, point, end);
        server->point_area = area;
        server->last_name = last->name;
        server->busy = busy_after(last, point, server->busy);
        point = last + 1;
    }
}

static void server_leave_state(struct server *server, int64_t ticks)
{
    struct queue *queue = server->queue;
    const double area = area_until(server, &server->os_cursor, ticks) - server->os_area;
    server->os_area += area;
    queue->watched_area += server->state != OS_UNWATCHED ? area : 0;
    queue->blocked_area += server->state == OS_BLOCKED ? area : 0;
    queue->preempted_area += server->state == OS_PREEMPTED ? area : 0;
}

static void server_take_os(struct server *server, struct record record)
{
    for (struct os_event event = {0}; os_next(&record, &event);) {
        if (event.kind == OS_FAULT || (server->state == OS_UNWATCHED && event.kind != OS_WATCHED))
            continue;
        server_leave_state(server, event.ticks);
        server->state = event.kind;
    }
}

static int take_record(void *context, const struct record *record)
{
    struct pass *pass = context;
    if (record->type == RECORD_WATERMARK)
        return record->ticks > pass->last_ticks;
    if (record->type != RECORD_EVENTS && record->type != RECORD_OS)
        return 0;
    const struct catalog_thread thread = catalog_thread(&pass->catalog, record->events.thread);
    struct server *server = map_pointer(&pass->by_tid, thread.tid);
    if (server && record->type == RECORD_EVENTS) {
        const int status =
            block_decode(pass->codec, record, thread.tid, &pass->catalog, &pass->block);
        if (status)
            return status;
    }
    for (; server; server = server->next) {
        struct why_meanwhile *meanwhile = server->queue->segment->meanwhile;
        if (meanwhile->tid == thread.tid)
            memcpy(meanwhile->thread_name, thread.name, sizeof(thread.name));
        if (record->type == RECORD_EVENTS)
            server_take_points(server, &pass->block);
        else
            server_take_os(server, *record);
    }
    return 0;
}

static struct server *server_get(struct pass *pass, struct queue *queue, uint32_t tid)
{
    struct server *first = map_pointer(&pass->by_tid, tid);
    if (first && first->queue == queue)
        return first;
    struct server *server = MUST(malloc(sizeof(*server)));
    *server = (struct server){queue, tid, first, .last_name = -1, .state = OS_UNWATCHED};
    MUST(ARRAY_PUSH(pass->servers, server) && map_put(&pass->by_tid, tid, (uintptr_t)server));
    return server;
}

static int by_ticks(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

/* Turns the steps' changes into running totals. */
static void server_accumulate(struct server *server)
{
    struct step *steps = server->steps.items;
    qsort(steps, server->steps.count, sizeof(*steps), by_ticks);
    for (size_t i = 1; i < server->steps.count; i++) {
        steps[i].waiting += steps[i - 1].waiting;
        steps[i].area = steps[i - 1].area + (double)steps[i - 1].waiting *
                                                (double)(steps[i].ticks - steps[i - 1].ticks);
    }
    struct queue *queue = server->queue;
    const double area = steps[server->steps.count - 1].area;
    queue->area += area;
    if (area > queue->largest_area) {
        queue->largest_area = area;
        queue->segment->meanwhile->tid = server->tid;
    }
}

static void servers_list(struct pass *pass, uint32_t trace)
{
    ARRAY_EACH (queue, pass->queues) {
        ARRAY_EACH (wait, queue->stretch->waits) {
            if (wait->trace != trace)
                continue;
            struct server *server = server_get(pass, queue, wait->tid);
            MUST(ARRAY_PUSH(server->steps, (struct step){wait->from_ticks, 1, 0}) &&
                 ARRAY_PUSH(server->steps, (struct step){wait->to_ticks, -1, 0}));
            pass->last_ticks = MAX(pass->last_ticks, wait->to_ticks);
        }
    }
    ARRAY_EACH (server, pass->servers)
        server_accumulate(*server);
}

static int trace_scan(struct pass *pass, uint32_t trace, const char *path, struct error *error)
{
    pass->last_ticks = 0;
    servers_list(pass, trace);
    catalog_init(&pass->catalog, &pass->names);
    const int status =
        pass->servers.count ? trace_read_file(path, &pass->catalog, take_record, pass, error) : 0;
    catalog_free(&pass->catalog);
    ARRAY_EACH (server, pass->servers) {
        server_leave_state(*server, pass->last_ticks);
        free((*server)->steps.items);
        free(*server);
    }
    pass->servers.count = 0;
    map_free(&pass->by_tid);
    return MIN(status, 0);
}

static int by_area(const void *left, const void *right)
{
    const struct activity *a = left, *b = right;
    return (a->area < b->area) - (a->area > b->area);
}

/* The first pass's copy of a name, which outlasts this one. */
static const char *name_kept(const struct pass *pass, int32_t name)
{
    const struct names *kept = &pass->why->query->names;
    const int32_t number = name < 0 ? name : names_find(kept, names_text(&pass->names, name));
    return number < 0 ? NULL : names_text(kept, (uint32_t)number);
}

static void queue_conclude(const struct pass *pass, struct queue *queue)
{
    struct why_meanwhile *meanwhile = queue->segment->meanwhile;
    const double watched = queue->watched_area > queue->area / 2 ? queue->watched_area : NAN;
    meanwhile->blocked_share = queue->blocked_area / watched;
    meanwhile->preempted_share = queue->preempted_area / watched;
    if (queue->activities.count)
        qsort(queue->activities.items, queue->activities.count, sizeof(struct activity), by_area);
    ARRAY_EACH (activity, queue->activities) {
        const struct why_activity shown = {name_kept(pass, activity->from),
                                           name_kept(pass, activity->to), activity->idle,
                                           activity->area / queue->area};
        if (shown.to && meanwhile->activity_count < WHY_ACTIVITIES)
            meanwhile->activities[meanwhile->activity_count++] = shown;
    }
    free(queue->activities.items);
    map_free(&queue->by_names);
}

static void queues_list(struct pass *pass, struct why_group *group)
{
    for (size_t i = 0; i < group->segments.count && group->verdict != WHY_NO_TAIL; i++) {
        struct why_segment *segment = &group->segments.items[i];
        const struct stretch *stretch = group_work(group)->stretches.items[i];
        if (segment->share >= share_min && stretch->waits.count &&
            (stretch->waited || segment->cause == CAUSE_QUEUED)) {
            segment->meanwhile = NEW_ARRAY(struct why_meanwhile, 0);
            MUST(ARRAY_PUSH(pass->queues, (struct queue){.segment = segment, .stretch = stretch}));
        }
    }
}

int why_read_queues(struct why *why, char *const *paths, size_t count, struct error *error)
{
    struct pass pass = {.why = why, .codec = MUST(block_codec_new())};
    if (why->overall)
        queues_list(&pass, why->overall);
    ARRAY_EACH (group, why->routes)
        queues_list(&pass, *group);
    int status = 0;
    for (uint32_t trace = 0; trace < count && !status; trace++)
        status = trace_scan(&pass, trace, paths[trace], error);
    ARRAY_EACH (queue, pass.queues)
        queue_conclude(&pass, queue);
    block_free(&pass.block);
    names_free(&pass.names);
    free(pass.codec);
    free(pass.servers.items);
    free(pass.queues.items);
    return status;
}
