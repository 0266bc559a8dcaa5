/* One pass over all the rings. Its order is what makes the trace sound:
 *
 *   1. read the clock: this is the watermark, since all that was committed before will be read;
 *   2. find who has ended, and count the losses so far;
 *   3. take the announcements, which therefore hold every chunk of the dead, and every chunk that
 *      was begun before those losses;
 *   4. drain. */
#include "session/collector.h"

#include "runtime/control.h"

enum { QUIET_WATERMARK_NS = 1000000000 };
/* A count above this is garbage, and sums of those below cannot overflow in a trace of any use. */
#define LOSS_MAX (UINT64_C(1) << 48)

int collector_open(struct collector *collector)
{
    const uint32_t cells = collector->pool.first[CELL_KIND_COUNT];
    collector->cells = calloc(cells, sizeof(*collector->cells));
    collector->announced = calloc(cells, sizeof(*collector->announced));
    collector->codec = block_codec_new();
    collector->block.counter_count = collector->pool.settings.counter_count;
    collector->pid_namespace = control_namespace("self");
    collector->now_ticks = collector->previous_ticks = collector->timebase.origin.ticks;
    collector->now_ns = collector->timebase.origin.raw_ns;
    return collector->cells && collector->announced && collector->codec ? 0 : -ENOMEM;
}

void collector_close(struct collector *collector)
{
    os_watch_close(collector);
    journal_close(collector);
    ARRAY_EACH (stream, collector->streams)
        free(*stream);
    ARRAY_EACH (process, collector->processes)
        free(*process);
    free(collector->streams.items);
    free(collector->processes.items);
    map_free(&collector->by_pid);
    map_free(&collector->by_tid);
    map_free(&collector->namespaces_seen);
    free(collector->cells);
    free(collector->announced);
    free(collector->codec);
    trace_writer_free(&collector->writer);
}

void collector_write_gap(struct collector *collector, const struct stream *stream, uint64_t events,
                         uint64_t handoffs, int64_t from_ticks, int64_t to_ticks)
{
    events = events < LOSS_MAX ? events : 1;
    collector->totals.lost_events += events;
    collector_write(
        collector,
        &(struct record){RECORD_GAP,
                         .gap = {stream ? stream->serial : 0, stream ? stream->process->serial : 0,
                                 (int64_t)events, (int64_t)MIN(handoffs, LOSS_MAX), from_ticks,
                                 MIN(MAX(to_ticks, from_ticks), TICKS_MAX)}});
}

void collector_count_losses(struct collector *collector, int64_t ticks)
{
    ARRAY_EACH (stream, collector->streams) {
        struct pool_losses *lost = &cell_thread(&collector->pool, (*stream)->cell)->lost;
        /* [loss] */
        (*stream)->due_events = lost->events;
        (*stream)->due_handoffs = lost->handoffs;
    }
    struct pool_losses *unowned = &collector->pool.header->unowned;
    const uint64_t events = unowned->events, handoffs = unowned->handoffs;
    collector->counted_ticks = ticks ? ticks : clock_read(collector->timebase.source);
    if (events != collector->unowned_events || handoffs != collector->unowned_handoffs)
        collector_write_gap(collector, NULL, events - collector->unowned_events,
                            handoffs - collector->unowned_handoffs, collector->previous_ticks,
                            collector->counted_ticks);
    collector->unowned_events = events;
    collector->unowned_handoffs = handoffs;
    const uint64_t undefined = collector->pool.header->undefined;
    const uint64_t blameless = MIN(events, collector->totals.lost_events);
    collector->totals.undefined_events = MIN(undefined, blameless);
    collector->totals.ringless_events = blameless - collector->totals.undefined_events;
}

/* A pass that found nothing is left out, unless events are still waiting for a watermark. */
static void end_pass(struct collector *collector, bool has_jumped)
{
    const struct moment *now = &collector->timebase.last;
    if (has_jumped) {
        collector_write(collector, &(struct record){RECORD_JUMP, .ticks = now->ticks});
        collector->written_watermark = collector->latest_ticks = 0;
    }
    if (!collector->has_news && collector->latest_ticks < collector->written_watermark &&
        now->raw_ns - collector->written_ns < QUIET_WATERMARK_NS)
        return;
    collector->written_watermark = MAX(collector->written_watermark, collector->watermark);
    collector->written_ns = now->raw_ns;
    collector_write(collector, &(struct record){RECORD_SYNC, .sync = {now->ticks, now->monotonic_ns,
                                                                      now->realtime_ns}});
    collector_write(collector,
                    &(struct record){RECORD_WATERMARK, .ticks = collector->written_watermark});
    collector->has_news = false;
}

void collector_pass(struct collector *collector, bool is_last)
{
    const bool has_jumped = timebase_advance(&collector->timebase);
    collector->previous_ticks = collector->now_ticks;
    collector->watermark = collector->now_ticks = collector->timebase.last.ticks;
    collector->now_ns = collector->timebase.last.raw_ns;
    roster_admit(collector);
    roster_review(collector, is_last);
    collector_count_losses(collector, 0);
    roster_admit(collector);
    os_watch_collect(collector);
    collector->waiting_words = 0;
    definitions_write_states(collector);
    ARRAY_EACH (process, collector->processes)
        definitions_write_toggles(collector, *process);
    ARRAY_EACH (stream, collector->streams)
        drain_stream(collector, *stream, is_last);
    os_watch_write(collector, is_last);
    roster_dismiss(collector);
    end_pass(collector, has_jumped);
}
