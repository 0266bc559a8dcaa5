#include "report/txns/contrast.h"

#include <math.h>

#include "base/must.h"
#include "formats/json.h"

/* Past this, what differs between two routes is left as one stretch. */
enum { ALIGNMENT_CELLS_MAX = 1 << 24 };

struct contrast contrast_with_route(const struct timeline *subject, const struct route *route)
{
    const bool known = route->count == subject->count;
    struct contrast contrast = {.subject = subject,
                                .route = route,
                                .reference_total_ns =
                                    known ? distribution_percentile(&route->total.ns, 50) : NAN};
    for (uint32_t i = 1; i < subject->count; i++) {
        const struct contrast_row row = {
            .subject = {i - 1, i},
            .ns = timeline_ns(subject, i - 1, i),
            .reference_ns = known ? distribution_percentile(&route->segments[i - 1].ns, 50) : NAN};
        MUST(ARRAY_PUSH(contrast.rows, row));
    }
    return contrast;
}

/* Ends a row at these two points. */
static void anchor(struct contrast *contrast, uint32_t at, uint32_t other_at)
{
    const struct contrast_row last = contrast->rows.count
                                         ? contrast->rows.items[contrast->rows.count - 1]
                                         : (struct contrast_row){0};
    const struct contrast_row row = {{last.subject.to, at},
                                     {last.other.to, other_at},
                                     timeline_ns(contrast->subject, last.subject.to, at),
                                     timeline_ns(contrast->other, last.other.to, other_at)};
    MUST(ARRAY_PUSH(contrast->rows, row));
}

static bool alike(const struct contrast *contrast, uint32_t at, uint32_t other_at)
{
    return contrast->subject->points[at].name == contrast->other->points[other_at].name;
}

/* Anchors a longest common subsequence of the next `rows` and `columns` points from `first`. */
static void anchor_common(struct contrast *contrast, uint32_t first, size_t rows, size_t columns)
{
    if (rows * columns > ALIGNMENT_CELLS_MAX)
        return;
    const size_t width = columns + 1;
    uint16_t *common = NEW_ARRAY(uint16_t, (rows + 1) * width); /* of what is left of both */
    for (size_t i = rows; i-- > 0;) {
        for (size_t k = columns; k-- > 0;) {
            uint16_t *cell = &common[i * width + k];
            *cell = alike(contrast, first + i, first + k) ? cell[width + 1] + 1
                                                          : MAX(cell[width], cell[1]);
        }
    }
    for (size_t i = 0, k = 0; i < rows && k < columns;) {
        if (alike(contrast, first + i, first + k))
            anchor(contrast, first + i++, first + k++);
        else if (common[(i + 1) * width + k] >= common[i * width + k + 1])
            i++;
        else
            k++;
    }
    free(common);
}

struct contrast contrast_with_other(const struct timeline *subject, const struct timeline *other)
{
    struct contrast contrast = {
        .subject = subject, .other = other, .reference_total_ns = timeline_total_ns(other)};
    uint32_t first = 1, end = subject->count - 1, other_end = other->count - 1;
    for (; first < MIN(end, other_end) && alike(&contrast, first, first); first++)
        anchor(&contrast, first, first);
    for (; first < MIN(end, other_end) && alike(&contrast, end - 1, other_end - 1); other_end--)
        end--;
    anchor_common(&contrast, first, end - first, other_end - first);
    while (end < subject->count)
        anchor(&contrast, end++, other_end++);
    return contrast;
}

static json_t *stretch_json(const struct timeline *timeline, struct stretch stretch, double ns)
{
    json_t *object = MUST(json_object());
    json_t *probes = json_put(object, "probes", json_array());
    for (uint32_t i = stretch.from; i <= stretch.to; i++)
        json_push(probes,
                  json_text(names_text(timeline->catalog->names, timeline->points[i].name)));
    json_put(object, "ns", json_number(ns));
    return object;
}

static json_t *side_json(const struct timeline *timeline)
{
    json_t *object = MUST(json_object());
    json_put(object, "id", json_count(timeline->id));
    json_put(object, "total_ns", json_number(timeline_total_ns(timeline)));
    return object;
}

void contrast_print_json(const struct contrast *contrast)
{
    json_t *document = MUST(json_object());
    json_put(document, "a", side_json(contrast->other));
    json_put(document, "b", side_json(contrast->subject));
    json_put(document, "difference_ns",
             json_number(timeline_total_ns(contrast->subject) - contrast->reference_total_ns));
    json_t *stretches = json_put(document, "stretches", json_array());
    ARRAY_EACH (row, contrast->rows) {
        json_t *object = json_push(stretches, json_object());
        json_put(object, "a", stretch_json(contrast->other, row->other, row->reference_ns));
        json_put(object, "b", stretch_json(contrast->subject, row->subject, row->ns));
        json_put(object, "difference_ns", json_number(row->ns - row->reference_ns));
    }
    json_print(document, stdout);
}
