#include "report/txns/listing.h"

/* From "data" to the brace that opens the counters. */
static void payload_write(struct stream *out, const struct point *point)
{
    const uint32_t values = kinds[point->kind].data_values;
    if (values) {
        stream_text(out, ",\"data\":[");
        stream_integer(out, point->data[0]);
        if (values == 2) {
            stream_char(out, ',');
            stream_integer(out, point->data[1]);
        }
        stream_text(out, "],\"tag\":null,\"counters\":{");
    } else if (point->kind == KIND_TAG) {
        stream_text(out, ",\"data\":[],\"tag\":");
        stream_json_string(out, point->tag, point_tag_bytes(point));
        stream_text(out, ",\"counters\":{");
    } else {
        if (kind_is_handoff(point->kind)) {
            stream_text(out, ",\"key\":");
            stream_integer(out, point->data[0]);
        }
        stream_text(out, ",\"data\":[],\"tag\":null,\"counters\":{");
    }
}

static void point_write(struct listing *listing, const struct timeline *timeline, uint32_t index)
{
    struct stream *out = &listing->out;
    const struct point *point = &timeline->points[index];
    snippet_write(out, listing->names.items[point->name]);
    stream_text(out, ",\"tid\":");
    stream_integer(out, point->tid);
    stream_text(out, ",\"at_ns\":");
    stream_fixed(out, timeline_ns(timeline, 0, index), LISTING_DECIMALS);
    payload_write(out, point);
    if (listing->leads.count)
        listing_counts_write(listing, timeline, index);
    stream_char(out, '}');
}

void listing_json_add(struct listing *listing, const struct timeline *timeline, uint32_t category)
{
    struct stream *out = &listing->out;
    stream_text(out, "{\"id\":");
    stream_integer(out, (int64_t)timeline->id);
    stream_text(out, ",\"pid\":");
    stream_integer(out, timeline->pid);
    stream_text(out, ",\"start_ns\":");
    stream_fixed(out, timeline_start_ns(timeline), LISTING_DECIMALS);
    stream_text(out, ",\"total_ns\":");
    stream_fixed(out, timeline_total_ns(timeline), LISTING_DECIMALS);
    if (listing->categories) {
        const char *name = names_text(listing->categories, category);
        stream_text(out, ",\"category\":");
        stream_json_string(out, name, strlen(name));
    }
    if (listing->leads.count) {
        stream_text(out, ",\"counters\":{");
        listing_counts_write_total(listing);
        stream_char(out, '}');
    }
    stream_text(out, ",\"points\":[{\"probe\":");
    for (uint32_t i = 0; i < timeline->count; i++) {
        if (i)
            stream_text(out, "},{\"probe\":");
        point_write(listing, timeline, i);
    }
    stream_text(out, "}]}\n");
}
