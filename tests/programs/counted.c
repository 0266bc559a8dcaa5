/* Transactions with known counts that need no PMU. Usage: counted COUNT */
#include <errno.h>
#include <nanolap.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 7, BLOCKS = 3, BLOCK_BYTES = 4096, SPIN_NS = 200000 };

static long count;

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void transact(volatile char *pages, size_t page_bytes)
{
    void *volatile blocks[BLOCKS];
    errno = EDOM;
    NANOLAP_BEGIN(start);
    if (errno != EDOM)
        abort();
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page_bytes] = 1;
    NANOLAP_DATA(touched, PAGES);
    blocks[0] = malloc(BLOCK_BYTES);
    blocks[1] = calloc(1, BLOCK_BYTES);
    blocks[2] = aligned_alloc(64, BLOCK_BYTES);
    NANOLAP_DATA2(allocated, BLOCKS, BLOCK_BYTES);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    NANOLAP_TAG(freed, "all", 3);
    for (const long until = cpu_ns() + SPIN_NS; cpu_ns() < until;) {
    }
    NANOLAP_PROBE(spun);
    usleep(2000);
    NANOLAP_END(slept);
}

static void *work(void *unused)
{
    const size_t page_bytes = (size_t)getpagesize(), bytes = PAGES * page_bytes;
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < count; i++) {
        transact(pages, page_bytes);
        madvise(pages, bytes, MADV_DONTNEED);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;
    count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    return pthread_join(other, NULL);
}
