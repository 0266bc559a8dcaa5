/* Loops of two instructions a turn, in threads and in a child. Usage: loops COUNT THREADS PAUSE_US
 */
#include <nanolap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long count, pause_us;

/* Both calls run the same code, so their counts differ only by the turns. */
static __attribute__((noipa)) void loop(long turns)
{
    NANOLAP_BEGIN(start);
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#endif
    NANOLAP_END(looped);
}

static void *work(void *unused)
{
    NANOLAP_PROBE(ready); /* a first probe takes a longer way */
    for (long i = 0; i < count; i++) {
        loop(1000);
        loop(3000);
        usleep((useconds_t)pause_us);
    }
    return unused;
}

static int events_mapped(void)
{
    int events = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; maps && fgets(line, sizeof(line), maps);)
        events += strstr(line, "[perf_event]") != NULL;
    if (maps)
        fclose(maps);
    return events;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    count = strtol(argv[1], NULL, 10);
    pause_us = strtol(argv[3], NULL, 10);
    work(NULL);
    for (long threads = strtol(argv[2], NULL, 10); threads; threads--) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    int status = 0;
    if (fork() == 0)
        _exit(work(NULL) != NULL);
    wait(&status);
    printf("%d events are mapped\n", events_mapped());
    return status != 0;
}
