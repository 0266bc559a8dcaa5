#include "timeline/totals.h"

#include <errno.h>

/* The blob is a generation and then records of these types, whose numbers never change. */
enum totals_part {
    PART_PADDING,
    PART_COUNTS,  /* numbers: events, lost, threads, toggles, clock jumps, ticks, has OS events */
    PART_HITS,    /* numbers: probe id, hits */
    PART_OUTCOME, /* numbers: count. Texts: the outcome's key, the point */
    PART_SUMMARY, /* numbers: transactions, thinning width. Blob: the summary */
};

static bool put(struct summary_bytes *out, int type, struct record record)
{
    record.type = (enum record_type)type;
    return RECORD_APPEND(out->bytes, &record);
}

bool totals_put_tally(struct summary_bytes *out, int type, const struct tally *tally,
                      const struct names *names)
{
    bool is_sound = true;
    for (uint32_t name = 0; name < tally->by_name.count; name++) {
        const uint64_t *counts = tally->by_name.items[name].counts;
        const char *point = name < names->texts.count ? names_text(names, name) : "";
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            if (counts[outcome])
                is_sound &= put(out, type,
                                (struct record){.numbers = {(int64_t)counts[outcome]},
                                                .texts = {outcomes[outcome].key, point}});
    }
    return is_sound;
}

int totals_take_outcome(struct tally *tally, struct names *names, const struct record *record)
{
    const int32_t name = names_add(names, record->texts[1], SIZE_MAX / 2);
    enum outcome outcome = 0;
    while (outcome < OUTCOME_COUNT && strcmp(outcomes[outcome].key, record->texts[0]) != 0)
        outcome++;
    if (name < 0 || name > UINT16_MAX || outcome == OUTCOME_COUNT || record->numbers[0] < 0)
        return -EBADMSG;
    tally_add(tally, outcome, (uint16_t)name, (uint64_t)record->numbers[0]);
    return 0;
}

static bool put_counts(const struct totals *totals, struct summary_bytes *out)
{
    const struct catalog *catalog = totals->catalog;
    bool is_sound =
        put(out, PART_COUNTS,
            (struct record){.numbers = {(int64_t)catalog->events, (int64_t)catalog->lost_events,
                                        (int64_t)catalog->thread_count, (int64_t)catalog->toggles,
                                        (int64_t)catalog->clock_jumps, catalog->latest_ticks,
                                        catalog->has_os_events}});
    ARRAY_EACH (probe, catalog->probes)
        if (probe->hits)
            is_sound &= put(
                out, PART_HITS,
                (struct record){.numbers = {probe - catalog->probes.items, (int64_t)probe->hits}});
    return is_sound && totals_put_tally(out, PART_OUTCOME, totals->tally, catalog->names);
}

int totals_encode(const struct totals *totals, uint64_t generation, uint32_t width,
                  struct summary_bytes *out)
{
    if (!ARRAY_RESERVE(out->bytes, sizeof(generation)))
        return -ENOMEM;
    memcpy(out->bytes.items, &generation, sizeof(generation));
    out->bytes.count = sizeof(generation);
    const struct summary_thinning thinning = {width, totals->summary};
    struct summary_bytes summary = {0};
    const bool is_sound =
        put_counts(totals, out) &&
        summary_encode(totals->summary, totals->tables, width ? &thinning : NULL, &summary) == 0 &&
        put(out, PART_SUMMARY,
            (struct record){.numbers = {(int64_t)totals->tally->transactions, width},
                            .blob = summary.bytes.items,
                            .blob_bytes = summary.bytes.count});
    free(summary.bytes.items);
    return is_sound ? 0 : -ENOMEM;
}

static int take_counts(struct catalog *catalog, const int64_t *numbers)
{
    if (numbers[5] > TICKS_MAX)
        return -EBADMSG;
    catalog->events = (uint64_t)numbers[0];
    catalog->lost_events = (uint64_t)numbers[1];
    catalog->thread_count = (uint64_t)numbers[2];
    catalog->toggles = (uint64_t)numbers[3];
    catalog->clock_jumps = (uint64_t)numbers[4];
    catalog->latest_ticks = MAX(catalog->latest_ticks, numbers[5]);
    catalog->has_os_events |= numbers[6] != 0;
    return 0;
}

static int take_part(const struct totals *totals, const struct record *record)
{
    struct catalog *catalog = totals->catalog;
    for (size_t i = 0; i < RECORD_NUMBERS_MAX; i++)
        if (record->numbers[i] < 0)
            return -EBADMSG;
    const uint64_t first = (uint64_t)record->numbers[0];
    switch ((enum totals_part)record->type) {
    case PART_COUNTS:
        return take_counts(catalog, record->numbers);
    case PART_HITS:
        if (first < catalog->probes.count && catalog->probes.items[first].source.name)
            catalog->probes.items[first].hits = (uint64_t)record->numbers[1];
        return 0;
    case PART_OUTCOME:
        return totals->tally ? totals_take_outcome(totals->tally, catalog->names, record) : 0;
    case PART_SUMMARY:
        catalog->flight.transactions = first;
        if (!totals->summary)
            return 0;
        catalog->flight.is_thinned = record->numbers[1];
        return summary_decode(totals->summary, totals->tables, record->blob, record->blob_bytes);
    default:
        return 0;
    }
}

int totals_decode(const struct totals *totals)
{
    const struct catalog_flight *flight = &totals->catalog->flight;
    if (!flight->totals.count)
        return 0;
    const uint8_t *end = flight->totals.items + flight->totals.count;
    int status = 0;
    for (const uint8_t *at = flight->totals.items + sizeof(uint64_t);
         !status && at < end && *at != PART_PADDING;) {
        struct record record;
        at = record_decode(at, end, &record);
        status = at ? take_part(totals, &record) : -EBADMSG;
    }
    return status;
}
