/* crash SIGNAL MICROSECONDS BUFFER_BYTES: records itself into t.lap, and dies in mid-flow. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "check.h"
#include "crash.h"

static struct crash_lane *lanes;

static void *burst(void *lane_word)
{
    const uintptr_t lane = (uintptr_t)lane_word;
    for (int i = 0; i < 300 << lane * 2; i++) {
        NANOLAP_BEGIN(received);
        NANOLAP_DATA2(counted, lane, lanes[lane].done);
        NANOLAP_END(sent);
        lanes[lane].done++;
    }
    return NULL;
}

/* Lane 0 passes from thread to thread, so that cells are used again. */
static void *run_lane(void *lane)
{
    for (pthread_t thread;; usleep(100)) {
        if (lane)
            burst(lane);
        else
            CHECK(pthread_create(&thread, NULL, burst, lane) == 0 &&
                  pthread_join(thread, NULL) == 0);
    }
}

int main(int argc, char **argv)
{
    const size_t bytes = CRASH_LANES * sizeof(*lanes);
    const int fd = open("fired", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(argc == 4 && ftruncate(fd, bytes) == 0 && !setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    lanes = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(START(.path = "t.lap", .buffer_bytes = strtol(argv[3], NULL, 10)) == 0);
    if (!statistics().is_recoverable)
        return 77;
    pthread_t thread;
    CHECK(*argv[3] != '0' || system("cp t.lap start.lap") == 0);
    burst(NULL);
    CHECK(*argv[3] != '0' || nanolap_flush() == 0);
    for (uintptr_t lane = 0; lane < CRASH_LANES; lane++)
        CHECK(pthread_create(&thread, NULL, run_lane, (void *)lane) == 0);
    usleep(strtol(argv[2], NULL, 10));
    const int number = (int)strtol(argv[1], NULL, 10);
    signal(number, SIG_DFL);
    raise(number);
}
