/* Transactions that branch at random, with stages of widely varying length. */
#include <nanolap.h>

enum { TRANSACTIONS = 1000000 };

static uint64_t state = 1;

static uint32_t draw(uint32_t below)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % below;
}

static void work(uint32_t most)
{
    for (uint32_t turns = draw(draw(100) ? most : 50 * most); turns; turns--)
        __asm__ volatile("");
}

int main(void)
{
    for (int i = 0; i < TRANSACTIONS; i++) {
        NANOLAP_BEGIN(received);
        work(200);
        NANOLAP_PROBE(parsed);
        if (!draw(3)) {
            work(1000);
            NANOLAP_PROBE(missed);
        }
        for (uint32_t fills = draw(3); fills; fills--) {
            work(100);
            NANOLAP_PROBE(filled);
        }
        work(400);
        NANOLAP_END(sent);
        work(500);
    }
    return 0;
}
