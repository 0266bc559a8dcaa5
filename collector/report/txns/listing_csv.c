/* A row for each point, so that transactions of any route share one set of columns. */
#include "report/txns/listing.h"

void listing_csv_start(struct listing *listing, const struct catalog *catalog)
{
    struct stream *out = &listing->out;
    stream_text(out, "id,pid,start_ns,total_ns,probe,tid,at_ns,segment_ns,data0,data1,key,tag");
    if (listing->categories)
        stream_text(out, ",category");
    listing_counts_start(listing, catalog);
    stream_char(out, '\n');
}

static void cell_write(struct stream *out, bool present, int64_t value)
{
    stream_char(out, ',');
    if (present)
        stream_integer(out, value);
}

static void point_write(struct listing *listing, const struct timeline *timeline, uint32_t index)
{
    struct stream *out = &listing->out;
    const struct point *point = &timeline->points[index];
    snippet_write(out, listing->names.items[point->name]);
    cell_write(out, true, point->tid);
    stream_char(out, ',');
    stream_fixed(out, timeline_ns(timeline, 0, index), LISTING_DECIMALS);
    stream_char(out, ',');
    if (index)
        stream_fixed(out, timeline_ns(timeline, index - 1, index), LISTING_DECIMALS);
    cell_write(out, kinds[point->kind].data_values > 0, point->data[0]);
    cell_write(out, kinds[point->kind].data_values > 1, point->data[1]);
    cell_write(out, kind_is_handoff(point->kind), point->data[0]);
    stream_char(out, ',');
    if (point->kind == KIND_TAG)
        stream_csv_cell(out, point->tag, point_tag_bytes(point));
}

void listing_csv_add(struct listing *listing, const struct timeline *timeline, uint32_t category)
{
    struct stream *out = &listing->out, *start = &listing->row_start;
    start->used = 0;
    stream_integer(start, (int64_t)timeline->id);
    cell_write(start, true, timeline->pid);
    stream_char(start, ',');
    stream_fixed(start, timeline_start_ns(timeline), LISTING_DECIMALS);
    stream_char(start, ',');
    stream_fixed(start, timeline_total_ns(timeline), LISTING_DECIMALS);
    stream_char(start, ',');
    for (uint32_t i = 0; i < timeline->count; i++) {
        stream_bytes(out, start->buffer, start->used);
        point_write(listing, timeline, i);
        if (listing->categories) {
            const char *name = names_text(listing->categories, category);
            stream_char(out, ',');
            stream_csv_cell(out, name, strlen(name));
        }
        if (listing->leads.count)
            listing_counts_write(listing, timeline, i);
        stream_char(out, '\n');
    }
}
