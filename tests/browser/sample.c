#include "tests/browser/sample.h"

#include <inttypes.h>

#include "tests/support/random.h"
#include "tests/support/script.h"

enum { READER = 1, ENGINE = 2, ORDER_PERIOD_NS = 500000 };

struct sample {
    struct script *script;
    uint64_t random;
    int64_t ticks, cycles, instructions;
};

static void fire(struct sample *sample, int thread, int64_t usual_ns, const char *probe)
{
    const int64_t ns = usual_ns + (int64_t)random_below(&sample->random, usual_ns / 8 + 1);
    sample->ticks += ns;
    sample->cycles += 3 * ns;
    sample->instructions += 6 * ns;
    script_add(sample->script, "%d %" PRId64 " %s | %" PRId64 " %" PRId64, thread, sample->ticks,
               probe, sample->cycles, sample->instructions);
}

static void order_add(struct sample *sample, int order, unsigned extra_ns)
{
    const bool cancels = order % 4 == 1;
    sample->ticks = (int64_t)order * ORDER_PERIOD_NS;
    fire(sample, READER, 0, "begin received");
    fire(sample, READER, 300, cancels ? "tag kind cancel" : "tag kind new");
    fire(sample, READER, 200, "data decoded 9007199254740993");
    fire(sample, READER, 100, "suspend queued 7");
    fire(sample, ENGINE, 900, "resume dequeued 7");
    fire(sample, ENGINE, 50, "scope match");
    if (!cancels) {
        fire(sample, ENGINE, 150, "scope risk");
        if (order % SAMPLE_STALL_PERIOD == 0) {
            script_add(sample->script, "%d %" PRId64 " os blocked", ENGINE, sample->ticks + 10);
            sample->ticks += 100000 + 50 * order;
            script_add(sample->script, "%d %" PRId64 " os running; %d %" PRId64 " os fault", ENGINE,
                       sample->ticks, ENGINE, sample->ticks + 5);
        }
        fire(sample, ENGINE, 1000 + extra_ns, "scope_end risk");
    }
    fire(sample, ENGINE, 600, "scope_end match");
    fire(sample, ENGINE, 400, "end sent");
    script_add(sample->script, "watermark %" PRId64, sample->ticks + 1);
}

void sample_write(const char *path, unsigned seed, unsigned extra_ns)
{
    struct sample sample = {.script = script_open(path), .random = seed};
    script_add(sample.script, "counter cycles; counter instructions; info host sample; "
                              "info os_events on; 1 0 os watched; 2 0 os watched");
    for (int thread = READER; thread <= ENGINE; thread++)
        script_record(sample.script,
                      &(struct record){RECORD_THREAD, .thread = {thread, 1, thread},
                                       .name = thread == READER ? "reader" : "engine"});
    for (int order = 1; order <= SAMPLE_ORDERS; order++)
        order_add(&sample, order, extra_ns);
    script_close(sample.script);
}
