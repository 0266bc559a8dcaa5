/* Built with -finstrument-functions. Makes functions run for the first time in awkward places. */
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION(name) __attribute__((noinline)) static void name(void)

/* Many functions, so that each can be saved for its first run. */
#define FRESH(n)        \
    FUNCTION(fresh_##n) \
    {                   \
    }
#define LISTED(n) fresh_##n,
#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define ALL(each) SIXTEEN(each, 0) SIXTEEN(each, 1) SIXTEEN(each, 2) SIXTEEN(each, 3)
ALL(FRESH)
static void (*const fresh[])(void) = {ALL(LISTED)};
enum { FRESH_COUNT = sizeof(fresh) / sizeof(*fresh) };

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static atomic_int turns;
static _Thread_local void (*volatile inside_heap)(void);

FUNCTION(heap_visit)
{
    pthread_mutex_lock(&heap);
    if (inside_heap)
        inside_heap();
    pthread_mutex_unlock(&heap);
}

void *malloc(size_t bytes)
{
    heap_visit();
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    heap_visit();
    return __libc_calloc(count, bytes);
}

static void on_signal(int number)
{
    (void)number;
    fresh[turns++]();
}

FUNCTION(interrupt)
{
    raise(SIGUSR1);
}

/* Each signal comes while the heap is locked, on a stack that has little to spare. */
FUNCTION(signals)
{
    const stack_t stack = {malloc(MINSIGSTKSZ), 0, MINSIGSTKSZ};
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    inside_heap = interrupt;
    while (turns < FRESH_COUNT) {
        void *volatile block = malloc(1);
        free(block);
    }
    inside_heap = NULL;
}

FUNCTION(rest)
{
    turns = 1;
    while (turns == 1)
        usleep(1000);
    fresh[0]();
}

static void *rest_in_heap(void *unused)
{
    inside_heap = rest;
    heap_visit();
    inside_heap = NULL;
    return unused;
}

/* An allocator's handler for fork() waits for the heap, after the runtime's has taken its lock. */
FUNCTION(heap_lock)
{
    turns = 2;
    pthread_mutex_lock(&heap);
}

FUNCTION(heap_unlock)
{
    pthread_mutex_unlock(&heap);
}

__attribute__((no_instrument_function)) static void heap_start(void)
{
    pthread_atfork(heap_lock, heap_unlock, heap_unlock);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = heap_start;

FUNCTION(forks)
{
    pthread_t thread;
    pthread_create(&thread, NULL, rest_in_heap, NULL);
    while (!turns)
        usleep(1000);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    pthread_join(thread, NULL);
}

static jmp_buf landing;

FUNCTION(leap)
{
    fresh[0]();
    longjmp(landing, 1);
}

FUNCTION(jumps)
{
    if (!setjmp(landing))
        leap();
}

/* Calls a function for each digit that it reads, and echoes it. */
FUNCTION(serves)
{
    for (char digit; read(STDIN_FILENO, &digit, 1) == 1;) {
        fresh[(digit - '0') & 3]();
        if (write(STDOUT_FILENO, &digit, 1) != 1)
            return;
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "C.UTF-8");
    const char *mode = argc > 1 ? argv[1] : "";
    (!strcmp(mode, "signals") ? signals
     : !strcmp(mode, "forks") ? forks
     : !strcmp(mode, "jumps") ? jumps
                              : serves)();
    return 0;
}
