#include "timeline/tally.h"

const struct outcome_info outcomes[OUTCOME_COUNT] = {
    [OUTCOME_CANCELLED] = {"cancelled", "cancelled"},
    [OUTCOME_ABANDONED] = {"abandoned", "abandoned before their end"},
    [OUTCOME_NO_BEGIN] = {"no_begin", "had no begin"},
    [OUTCOME_NO_SUSPEND] = {"no_suspend", "resumed a key on which nothing waited"},
    [OUTCOME_NEVER_RESUMED] = {"never_resumed", "handed off and never resumed"},
    [OUTCOME_KEY_REUSED] = {"key_reused", "shared a hand-off key with another"},
    [OUTCOME_STILL_OPEN] = {"still_open", "still open when their thread or the recording ended"},
    [OUTCOME_LOST] = {"lost_events", "overlapped lost events or an interrupted probe"},
    [OUTCOME_DAMAGED] = {"damaged", "overlapped a damaged part of the trace"},
    [OUTCOME_TOGGLED] = {"toggled", "overlapped a toggle"},
    [OUTCOME_CLOCK] = {"clock", "had time that ran backwards or jumped"},
    [OUTCOME_LIMIT] = {"limit", "passed a limit on points, nesting or waiting"},
};

void tally_add(struct tally *tally, enum outcome outcome, uint16_t name, uint64_t count)
{
    tally->counts[outcome] += count;
    while (tally->by_name.count <= name)
        if (!ARRAY_PUSH(tally->by_name, (struct tally_row){0}))
            return;
    tally->by_name.items[name].counts[outcome] += count;
}

void tally_merge(struct tally *into, const struct tally *from)
{
    into->transactions += from->transactions;
    for (size_t name = 0; name < from->by_name.count; name++)
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            tally_add(into, outcome, (uint16_t)name, from->by_name.items[name].counts[outcome]);
}

uint64_t tally_incomplete(const struct tally *tally)
{
    uint64_t sum = 0;
    for (int outcome = OUTCOME_NO_BEGIN; outcome < OUTCOME_COUNT; outcome++)
        sum += tally->counts[outcome];
    return sum;
}

void tally_free(struct tally *tally)
{
    free(tally->by_name.items);
    *tally = (struct tally){0};
}
