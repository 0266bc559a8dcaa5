/* Fills the registers and the red zone, fires a probe, and checks that all is as it was: at a
 * thread's first hit, across many chunks, and in forked children. The flags and the scratch
 * registers that a probe declares are the compiler's to keep, so those are checked through C.
 *
 * Build it with -mgeneral-regs-only, so that the compiler leaves the vector registers alone. */
#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "host.h"

enum { ROUNDS = 3000, EVENTS_PER_ROUND = 6, RUNS = 4 };

struct state {
    uint64_t vectors[32][8], masks[16], red_zone[16], general[16];
};

#define TO_7 "0,1,2,3,4,5,6,7"
#define TO_15 TO_7 ",8,9,10,11,12,13,14,15"
#define TO_31 TO_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define EACH(list, line, base, ...) \
    __asm__ volatile(".irp n," list "\n" line "\n.endr" : : "r"(base) : "memory", ##__VA_ARGS__)
#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
/* Those that a call may change, and that a stub's slow path must therefore save. */
#define GENERAL(X) X(0, rcx) X(1, rsi) X(2, rdi) X(3, r8) X(4, r9) X(5, r10)
#define RENEW_TEXT_SCRATCH r10 = before->general[5]

INLINE int vector_bits(void)
{
    return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
}

INLINE void load(const struct state *state)
{
    if (vector_bits() == 512) {
        EACH(TO_31, "vmovdqu64 64*\\n(%0),%%zmm\\n", state->vectors);
        EACH(TO_7, "kmovw 8*\\n(%0),%%k\\n", state->masks);
    } else if (vector_bits() == 256) {
        EACH(TO_15, "vmovdqu 64*\\n(%0),%%ymm\\n", state->vectors);
    } else {
        EACH(TO_15, "movdqu 64*\\n(%0),%%xmm\\n", state->vectors);
    }
    EACH(TO_15, "mov 8*\\n(%0),%%rax; mov %%rax,8*\\n-128(%%rsp)", state->red_zone, "rax");
}

INLINE void store(struct state *state)
{
    EACH(TO_15, "mov 8*\\n-128(%%rsp),%%rax; mov %%rax,8*\\n(%0)", state->red_zone, "rax");
    if (vector_bits() == 512) {
        EACH(TO_31, "vmovdqu64 %%zmm\\n,64*\\n(%0)", state->vectors);
        EACH(TO_7, "kmovw %%k\\n,8*\\n(%0)", state->masks);
    } else if (vector_bits() == 256) {
        EACH(TO_15, "vmovdqu %%ymm\\n,64*\\n(%0)", state->vectors);
    } else {
        EACH(TO_15, "movdqu %%xmm\\n,64*\\n(%0)", state->vectors);
    }
}
#else
/* clang-format off */
#define GENERAL(X) X(0, x0) X(1, x1) X(2, x2) X(3, x3) X(4, x4) X(5, x5) X(6, x6) X(7, x7) \
    X(8, x8) X(9, x9) X(10, x10) X(11, x11) X(12, x12) X(13, x18)
/* clang-format on */
#define RENEW_TEXT_SCRATCH

static int sve_bits; /* 0 without SVE, or if its vectors are longer than the state's */

__attribute__((constructor)) static void measure_sve(void)
{
    const int bytes = getauxval(AT_HWCAP) & HWCAP_SVE ? prctl(PR_SVE_GET_VL) & 0xffff : 0;
    sve_bits = bytes <= 64 ? 8 * bytes : 0;
}

INLINE int vector_bits(void)
{
    return sve_bits ? sve_bits : 128;
}

INLINE void load(const struct state *state)
{
    EACH(TO_31, ".arch_extension fp\nldr q\\n,[%0,#64*\\n]", state->vectors);
    if (sve_bits) {
        EACH(TO_31, ".arch_extension sve\nldr z\\n,[%0,#\\n,mul vl]", state->vectors);
        EACH(TO_15, "ldr p\\n,[%0,#\\n,mul vl]", state->masks);
    }
}

INLINE void store(struct state *state)
{
    if (sve_bits) {
        EACH(TO_31, ".arch_extension sve\nstr z\\n,[%0,#\\n,mul vl]", state->vectors);
        EACH(TO_15, "str p\\n,[%0,#\\n,mul vl]", state->masks);
    } else {
        EACH(TO_31, ".arch_extension fp\nstr q\\n,[%0,#64*\\n]", state->vectors);
    }
}
#endif

#define BIND(at, name)                                           \
    register uint64_t name __asm__(#name) = before->general[at]; \
    __asm__ volatile("" : "+r"(name));
#define READ(at, name)                 \
    __asm__ volatile("" : "+r"(name)); \
    after->general[at] = name;

/* The call at its end keeps the compiler out of the red zone. */
#define WATCH(function, probe)                                                      \
    __attribute__((noinline)) static void function(const struct state *before,      \
                                                   struct state *after, long value) \
    {                                                                               \
        load(before);                                                               \
        GENERAL(BIND)                                                               \
        const int is_less = (long)before->general[0] < value;                       \
        probe;                                                                      \
        GENERAL(READ)                                                               \
        store(after);                                                               \
        REQUIRE(is_less == ((long)after->general[0] < value) &&                     \
                memcmp(before, after, sizeof(*after)) == 0);                        \
    }

WATCH(watch_point, NANOLAP_PROBE(point))
WATCH(watch_values, NANOLAP_DATA2(values, value, after))
WATCH(watch_text, NANOLAP_TAG(text, "some text to copy", value % 17); RENEW_TEXT_SCRATCH)
WATCH(watch_resume, NANOLAP_RESUME(resumed, value))
WATCH(watch_region, { NANOLAP_SCOPE(region); })

static void *run(void *unused)
{
    void (*const watches[])(const struct state *, struct state *, long) = {
        watch_point, watch_values, watch_text, watch_resume, watch_region};
    struct state before, after;
    uint64_t *const words = (uint64_t *)&before;
    for (long round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sizeof(before) / sizeof(*words); i++)
            words[i] = (round + i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        after = before;
        errno = EDOM;
        for (size_t i = 0; i < sizeof(watches) / sizeof(*watches); i++)
            watches[i](&before, &after, round);
        REQUIRE(errno == EDOM);
    }
    return unused;
}

static void run_in_child(pid_t child)
{
    if (child == 0) {
        run(NULL);
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    pthread_t thread;
    run(NULL);
    run_in_child(fork());
    run_in_child(_Fork());
    REQUIRE(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
    printf("vectors of %d bits\n", vector_bits());
    tell("fired", RUNS * ROUNDS * EVENTS_PER_ROUND);
    return 0;
}
