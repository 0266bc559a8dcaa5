/* Has its own malloc, which it locks across a fork. Its handlers are registered after the
 * runtime's, so in a child the runtime's run while the lock is still held. */
#include <pthread.h>
#include <sys/wait.h>

#include "host.h"

enum { HEAP_BYTES = 16 << 20, ALIGNMENT = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(ALIGNMENT) char heap[HEAP_BYTES];
static size_t used;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Nothing is ever used again, so a block is zeroed, and a later one lies after it. */
static void *take(size_t bytes)
{
    lock();
    char *block = heap + used;
    used += (bytes / ALIGNMENT + 1) * ALIGNMENT;
    REQUIRE(used < HEAP_BYTES);
    unlock();
    return block;
}

void *malloc(size_t bytes)
{
    return take(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return take(count * bytes);
}

void *realloc(void *block, size_t bytes)
{
    return block ? memmove(take(bytes), block, bytes) : take(bytes);
}

void free(void *block)
{
    if (block)
        take(0);
}

int main(void)
{
    pthread_atfork(lock, unlock, unlock);
    REQUIRE(fork() >= 0 && fork() >= 0);
    work(100);
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
    return 0;
}
