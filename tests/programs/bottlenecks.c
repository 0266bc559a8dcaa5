/* Work with one known bottleneck, nearly all of it inside transactions. Usage: bottlenecks MODE */
#include <nanolap.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 400, STEPS = 200000, LINES = 1 << 22 };

static struct line {
    _Alignas(64) struct line *next;
} * lines, *place;

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

/* One cycle through 256 MiB, in an order that nothing can predict. */
static void link_lines(void)
{
    place = lines = aligned_alloc(sizeof(*lines), LINES * sizeof(*lines));
    for (size_t i = 0; i < LINES; i++)
        lines[i].next = &lines[i];
    for (size_t i = LINES - 1; i; i--) {
        struct line *other = &lines[next_random() % i], *next = lines[i].next;
        lines[i].next = other->next;
        other->next = next;
    }
}

static void chase(void)
{
    for (int i = 0; i < STEPS / 4; i++)
        place = place->next;
}

static void guess(void)
{
    for (int i = 0; i < STEPS; i++)
        if (next_random() & 1)
            __asm__ volatile("nop");
}

static void add(void)
{
    for (long i = 0, a = 0, b = 0, c = 0, d = 0; i < STEPS; i++) {
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            a += i, b ^= i, c -= i, d |= i;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        }
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    void (*work)(void) = !strcmp(mode, "chase") ? chase : !strcmp(mode, "guess") ? guess : add;
    if (work == chase)
        link_lines();
    for (int round = 0; round < ROUNDS; round++) {
        NANOLAP_BEGIN(start);
        work();
        NANOLAP_DATA(at, place);
        NANOLAP_END(done);
    }
    return 0;
}
