/* A line for each transaction, never wrapped, so that grep and less -S work on it. */
#include <math.h>

#include "base/must.h"
#include "report/term.h"
#include "report/txns/listing.h"

enum { ID_COLUMNS = 9, START_COLUMNS = 13, TOTAL_COLUMNS = 9, DECADES = 20, MANTISSAS = 1000 };

void listing_text_start(struct listing *listing)
{
    listing->durations = NEW_ARRAY(struct label, DECADES * MANTISSAS);
    printf("%s%*s%*s%*s  points, and the time to each from the one before%s\n",
           term_style(STYLE_DIM), ID_COLUMNS, "id", START_COLUMNS, "start", TOTAL_COLUMNS, "total",
           term_style(STYLE_PLAIN));
}

/* A label has three digits, so there are few enough of them to format each only once. */
static const char *duration_text(struct listing *listing, double ns)
{
    double unit = 1;
    size_t decade = 0;
    for (; ns >= (MANTISSAS - 0.5) * unit && decade + 1 < DECADES; decade++)
        unit *= 10;
    const size_t digits = (size_t)MIN(rint(ns / unit), MANTISSAS - 1);
    struct label *label = &listing->durations[decade * MANTISSAS + digits];
    if (UNLIKELY(!label->text[0]))
        *label = units_duration((double)digits * unit);
    return label->text;
}

static void padding_write(struct stream *out, int columns, int used)
{
    static const char spaces[] = "                ";
    stream_bytes(out, spaces, (size_t)MAX(columns - used, 1));
}

static int digit_count(uint64_t value)
{
    int count = 1;
    for (; value >= 10; value /= 10)
        count++;
    return count;
}

/* In seconds, to the microsecond. An arrival can be before the recording began. */
static void start_write(struct stream *out, double ns)
{
    const uint64_t us = (uint64_t)fmin(rint(fabs(ns) / 1e3), 1e18), million = 1000000;
    padding_write(out, START_COLUMNS,
                  (ns < 0) + digit_count(us / million) + (int)strlen(".000000 s"));
    stream_bytes(out, "-", ns < 0);
    stream_integer(out, (int64_t)(us / million));
    stream_bytes(out, ".00000", 7 - digit_count(us % million));
    stream_integer(out, (int64_t)(us % million));
    stream_text(out, " s");
}

static void quoted_write(struct stream *out, const char *text)
{
    const char *plain = text;
    while (*plain >= ' ' && *plain <= '~')
        plain++;
    stream_char(out, '"');
    stream_text(out, *plain ? term_text(text, TERM_COLUMNS).text : text);
    stream_char(out, '"');
}

static void point_write(struct listing *listing, const struct point *point)
{
    struct stream *out = &listing->out;
    snippet_write(out, listing->names.items[point->name]);
    for (uint32_t i = 0; i < kinds[point->kind].data_values; i++) {
        stream_char(out, i ? ',' : '=');
        stream_integer(out, point->data[i]);
    }
    if (point->kind == KIND_TAG) {
        char tag[TAG_BYTES + 1] = "";
        memcpy(tag, point->tag, TAG_BYTES);
        stream_char(out, '=');
        quoted_write(out, tag);
    }
}

void listing_text_add(struct listing *listing, const struct timeline *timeline, uint32_t category)
{
    struct stream *out = &listing->out;
    padding_write(out, ID_COLUMNS, digit_count(timeline->id));
    stream_integer(out, (int64_t)timeline->id);
    start_write(out, timeline_start_ns(timeline));
    const char *total = duration_text(listing, timeline_total_ns(timeline));
    padding_write(out, TOTAL_COLUMNS, (int)strlen(total));
    stream_text(out, total);
    stream_text(out, "  ");
    if (listing->categories) {
        quoted_write(out, names_text(listing->categories, category));
        stream_text(out, ": ");
    }
    point_write(listing, &timeline->points[0]);
    for (uint32_t i = 1; i < timeline->count; i++) {
        stream_text(out, ", +");
        stream_text(out, duration_text(listing, timeline_ns(timeline, i - 1, i)));
        stream_char(out, ' ');
        point_write(listing, &timeline->points[i]);
    }
    stream_char(out, '\n');
}
