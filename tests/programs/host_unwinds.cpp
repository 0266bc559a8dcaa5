// Leaves regions by other ways than their end, and fires probes before main and during exits. Its
// argument is throw, longjmp, recurse, fibers or lifetime.
#include <csetjmp>
#include <pthread.h>
#include <ucontext.h>

#include "host.h"

namespace
{
constexpr int rounds = 100, depth = 50, fiber_stack_bytes = 256 << 10;
bool watches_lifetime;
std::jmp_buf escape;
ucontext_t fiber, scheduler;

void milestone()
{
    if (!watches_lifetime)
        return;
    transact(0);
    tell("fired", EVENTS_PER_TRANSACTION);
}

struct Object {
    Object()
    {
        milestone();
    }
    ~Object()
    {
        milestone();
    }
};

// It has the highest priority that there is, which the header's own constructor cannot beat.
__attribute__((constructor(1))) void earliest(int argc, char **argv)
{
    watches_lifetime = argc > 1 && strcmp(argv[1], "lifetime") == 0;
    milestone();
}

__attribute__((destructor(1))) void latest()
{
    milestone();
}

Object global;

// Setting the key again has it called in each round of destructors, up to the very last.
pthread_key_t key;
void key_destructor(void *value)
{
    milestone();
    pthread_setspecific(key, value);
}

void *leave_destructors(void *is_silent)
{
    pthread_setspecific(key, &key);
    if (!is_silent) {
        thread_local Object local;
    }
    return nullptr;
}

void in_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, run, argument) == 0);
    pthread_join(thread, nullptr);
}

void lifetime()
{
    pthread_key_create(&key, key_destructor);
    in_thread(leave_destructors, nullptr);
    in_thread(leave_destructors, &key);
    atexit(milestone);
}

__attribute__((noinline)) void thrower(int value)
{
    NANOLAP_SCOPE(inner);
    throw value;
}

void throwing()
{
    long sum = 0;
    for (int i = 0; i < rounds; i++) {
        try {
            NANOLAP_TXN_SCOPE(outer);
            thrower(i);
        } catch (int value) {
            sum += value;
        }
    }
    printf("caught %ld\n", sum);
    tell("fired", 4 * rounds);
}

__attribute__((noinline)) void jumper()
{
    NANOLAP_SCOPE(inner);
    std::longjmp(escape, 1);
}

__attribute__((noinline)) void jump_once()
{
    NANOLAP_TXN_SCOPE(outer);
    if (!setjmp(escape))
        jumper();
}

void jumping()
{
    for (int i = 0; i < rounds; i++)
        jump_once();
    tell("fired", 3 * rounds);
}

void recurse(int levels)
{
    NANOLAP_SCOPE(level);
    if (levels > 1)
        recurse(levels - 1);
    else
        usleep(1000);
}

// Each region opens on one thread and closes on the next.
void run_fiber()
{
    for (;;) {
        {
            NANOLAP_SCOPE(travelling);
            swapcontext(&fiber, &scheduler);
        }
        transact(0);
    }
}

void *resume_fiber(void *)
{
    swapcontext(&scheduler, &fiber);
    return nullptr;
}

void fibers()
{
    static char stack[fiber_stack_bytes];
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, sizeof(stack)};
    makecontext(&fiber, run_fiber, 0);
    for (int i = 0; i <= rounds; i++)
        in_thread(resume_fiber, nullptr);
    tell("fired", 1 + rounds * (2 + EVENTS_PER_TRANSACTION));
}

void recursing()
{
    recurse(depth);
    tell("fired", 2 * depth);
}
} // namespace

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } modes[] = {{"throw", throwing},
                 {"longjmp", jumping},
                 {"recurse", recursing},
                 {"fibers", fibers},
                 {"lifetime", lifetime}};
    for (const auto &mode : modes)
        if (argc == 2 && strcmp(argv[1], mode.name) == 0)
            mode.run();
    puts("finished");
    return 0;
}
