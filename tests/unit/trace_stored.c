/* tests/traces/ holds a trace of each format version. They are never written again. */
#include <stdio.h>

#include "runtime/hash.h"
#include "tests/support/outcome.h"
#include "tests/support/shell.h"
#include "trace/block.h"

static struct {
    struct catalog catalog;
    bool types[RECORD_TYPE_COUNT];
    uint64_t digest; /* of every event's time, values and readings */
} seen;

static int note(void *codec, const struct record *record)
{
    static struct block block;
    cr_assert_lt(record->type, RECORD_TYPE_COUNT);
    seen.types[record->type] = true;
    if (record->type != RECORD_EVENTS)
        return 0;
    cr_assert_eq(block_decode(codec, record, 0, &seen.catalog, &block), 0);
    ARRAY_EACH (point, block.points) {
        seen.digest = hash_bytes(&point->ticks, sizeof(int64_t), seen.digest);
        seen.digest =
            hash_bytes(point->data, kinds[point->kind].words * sizeof(int64_t), seen.digest);
    }
    seen.digest =
        hash_bytes(block.counters.items, block.counters.count * sizeof(int64_t), seen.digest);
    return 0;
}

static void fetch_version_1(void)
{
    sh_ok("cp \"$NANOLAP_SOURCE/tests/traces/version1.lap\" t.lap");
}

TestSuite(trace_stored, .init = fetch_version_1);

Test(trace_stored, version_1_has_every_record_and_reads_the_same)
{
    struct names names = {0};
    struct block_codec *codec = block_codec_new();
    struct error error;
    catalog_init(&seen.catalog, &names);
    cr_assert_eq(trace_read_file("t.lap", &seen.catalog, note, codec, &error), 0, "%s", error.text);
    for (int type = RECORD_INFO; type <= RECORD_STOP; type++)
        cr_assert(seen.types[type], "no record of type %d", type);
    cr_assert_not(catalog_damage(&seen.catalog, &error));
    cr_assert(seen.catalog.events == 74 && seen.catalog.lost_events == 6, "%d",
              (int)seen.catalog.events);
    cr_assert_str_eq(catalog_info(&seen.catalog, "meta.build"), "7");
    cr_assert_str_eq(seen.catalog.counters[1], "faults");
    cr_assert_eq(seen.digest, 0x7d1c0cd79afcdb7e, "%#llx", (unsigned long long)seen.digest);
    catalog_free(&seen.catalog);
    names_free(&names);
    free(codec);
}

Test(trace_stored, version_1_gives_the_same_timelines)
{
    cr_assert_str_eq(
        outcome_of_file("t.lap", (struct query_options){0}),
        "batch.begin@70 read@71[-,-] ~one@73[-,-] replied@74[-,-] ~write@75[-,-] sent@76[-,-] / "
        "received.arrived@4 ~received@10[-,-] priced@20[30,0] command@30[20,1] queued@40[40,0] "
        "~dequeued@50[-,-] send.begin@55[10,-] send.end@58[3,-] sent@60[6,-]"
        " | cancelled=1 | lost_events=1 | toggled=1 | clock=1");
    assert_contains(outcome_of_file("t.lap", (struct query_options){.os = true}),
                    "command@30[20,1,5,0,1,1,0]");
}

Test(trace_stored, version_1_repeats_what_its_first_chunk_says)
{
    sh_ok("printf XXXX | dd of=t.lap bs=1 seek=40 conv=notrunc");
    assert_contains(outcome_of_file("t.lap", (struct query_options){0}), "cancelled=1");
}
