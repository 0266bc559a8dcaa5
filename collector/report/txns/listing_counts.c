/* The counters and metrics of a listing in JSON or CSV, which are most of its bytes. */
#include "base/must.h"
#include "formats/digits.h"
#include "metrics/set.h"
#include "report/txns/listing.h"

enum { METRIC_DECIMALS = 6, FIELD_ROOM = PHRASE_SHORT_BYTES + DIGITS_ROOM };

static void lead_add(struct listing *listing, const char *opening, const char *name)
{
    const struct snippet quoted = listing_snippet(listing, name);
    char *lead;
    MUST(asprintf(&lead, "%s%s:", opening, quoted.text) >= 0);
    const char *text = listing->format == LISTING_JSON ? lead : ",";
    MUST(ARRAY_PUSH(listing->leads, phrase_of(text, strlen(text))));
    if (listing->format == LISTING_CSV) {
        stream_char(&listing->out, ',');
        snippet_write(&listing->out, quoted);
    }
    free(quoted.text);
    free(lead);
}

void listing_counts_start(struct listing *listing, const struct catalog *catalog)
{
    for (uint32_t i = 0; i < catalog->counter_count; i++)
        lead_add(listing, i ? "," : "", catalog->counters[i]);
    listing->counter_count = catalog->counter_count;
    listing->metric_count = metric_set_count(catalog->metrics);
    for (size_t i = 0; i < listing->metric_count; i++)
        lead_add(listing, i ? "," : "},\"metrics\":{", catalog->metrics->metrics.items[i].name);
}

void listing_counts_prepare(struct listing *listing, const struct timeline *timeline)
{
    MUST(ARRAY_RESERVE(listing->values, timeline->count * listing->metric_count));
    timeline_work_out(timeline, listing->totals, listing->values.items);
}

ALWAYS_INLINE char *lead_write(struct stream *out, struct phrase lead)
{
    return stream_phrase(out, stream_room(out, FIELD_ROOM), FIELD_ROOM, lead);
}

/* Either row may be NULL, for one in which nothing is available. */
static void row_write(struct listing *listing, const int64_t *deltas, const double *values)
{
    struct stream *out = &listing->out;
    const struct phrase *lead = listing->leads.items;
    const size_t null_bytes = listing->format == LISTING_JSON ? 4 : 0;
    for (size_t i = 0, count = listing->counter_count; i < count; i++) {
        char *at = lead_write(out, *lead++);
        stream_commit(out, deltas && deltas[i] != COUNTER_NONE
                               ? digits_integer(at, deltas[i])
                               : (char *)memcpy(at, "null", sizeof("null")) + null_bytes);
    }
    for (size_t i = 0, count = listing->metric_count; i < count; i++) {
        char *at = lead_write(out, *lead++);
        const double value = values ? values[i] : NAN;
        if (LIKELY(fabs(value) < 0x1p63)) {
            stream_commit(out, digits_fixed(at, value, METRIC_DECIMALS));
        } else if (isfinite(value)) {
            stream_commit(out, at);
            stream_real(out, value);
        } else {
            stream_commit(out, (char *)memcpy(at, "null", sizeof("null")) + null_bytes);
        }
    }
}

void listing_counts_write(struct listing *listing, const struct timeline *timeline, uint32_t point)
{
    row_write(listing, point && timeline->columns ? timeline_row(timeline, point) : NULL,
              point && listing->metric_count ? listing->values.items + point * listing->metric_count
                                             : NULL);
}

void listing_counts_write_total(struct listing *listing)
{
    row_write(listing, listing->totals, listing->values.items);
}
