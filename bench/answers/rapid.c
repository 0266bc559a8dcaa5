/* Millions of short transactions with a hand-off each, for a long real trace with OS events. */
#include <nanolap.h>

#include "bench/answers/work.h"

enum { TRANSACTIONS = 2000000, STEPS = 40 };

int main(void)
{
    for (int i = 0; i < TRANSACTIONS; i++) {
        NANOLAP_BEGIN(received);
        work(STEPS);
        NANOLAP_PROBE(parsed);
        work(STEPS);
        NANOLAP_SUSPEND(queued, i);
        NANOLAP_RESUME(dequeued, i);
        work(STEPS);
        NANOLAP_END(sent);
    }
    return 0;
}
