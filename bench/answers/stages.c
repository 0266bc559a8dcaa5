/* Five stages of equal length:
 *
 *     stages [STAGE]
 *
 * does 15% more work in STAGE, from 0. */
#include <nanolap.h>
#include <stdlib.h>

#include "bench/answers/work.h"

enum { TRANSACTIONS = 3000, STAGES = 5, STEPS = 1000 };

int main(int argc, char **argv)
{
    unsigned steps[STAGES];
    for (long i = 0; i < STAGES; i++)
        steps[i] = argc > 1 && strtol(argv[1], NULL, 10) == i ? STEPS * 115 / 100 : STEPS;
    for (int i = 0; i < TRANSACTIONS; i++) {
        NANOLAP_BEGIN(p0);
        work(steps[0]);
        NANOLAP_PROBE(p1);
        work(steps[1]);
        NANOLAP_PROBE(p2);
        work(steps[2]);
        NANOLAP_PROBE(p3);
        work(steps[3]);
        NANOLAP_PROBE(p4);
        work(steps[4]);
        NANOLAP_END(p5);
    }
    return 0;
}
