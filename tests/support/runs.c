#include "tests/support/runs.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/support/random.h"
#include "tests/support/script.h"

enum { STAGE_NS = 10000 };

struct run {
    struct script *script;
    const struct runs_shape *shape;
    uint64_t *random;
    double slowness;
    int64_t at, stages;
};

static double uniform(uint64_t *random)
{
    return (double)random_below(random, 1 << 20) / (1 << 20);
}

static void point_add(struct run *run, const char *kind, int number)
{
    script_add(run->script, "1 %" PRId64 " %s p%d | %" PRId64 " %" PRId64, run->at, kind, number,
               run->stages * run->shape->readings[0], run->stages * run->shape->readings[1]);
}

static void transaction_add(struct run *run, int index)
{
    const struct runs_shape *shape = run->shape;
    point_add(run, "begin", 0);
    for (int stage = 0; stage < RUN_STAGES; stage++) {
        const double tail = stage == 2 && index % 25 == 0 ? shape->tail_more : 0;
        const int64_t ns = (int64_t)(STAGE_NS * (1 + shape->more[stage] + tail) * run->slowness *
                                     (0.98 + 0.04 * uniform(run->random)));
        if (shape->split && stage == 1)
            script_add(run->script, "1 %" PRId64 " probe mid", run->at + ns / 2);
        run->at += ns;
        run->stages++;
        if (!(shape->detour && stage == 2 && index % 10 == 0))
            point_add(run, stage + 1 == RUN_STAGES ? "end" : "probe", stage + 1);
    }
}

void runs_write(const char *name, int count, struct runs_shape shape, uint64_t seed)
{
    for (int number = 1; number <= count; number++) {
        char path[64];
        snprintf(path, sizeof(path), "%s-%d.lap", name, number);
        struct run run = {script_open(path), &shape, &seed, 1 + shape.noise * uniform(&seed)};
        script_add(run.script, "%s", shape.head ?: "");
        for (int i = 0; i < (shape.transactions ?: 300); i++)
            transaction_add(&run, i);
        for (int i = 0; i < shape.incomplete; i++)
            point_add(&run, "end", RUN_STAGES);
        script_close(run.script);
    }
}
