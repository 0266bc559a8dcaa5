/* Opens and closes files on two threads, beside a session that has descriptors of its own. */
#include <fcntl.h>
#include <nanolap.h>
#include <nanolap_session.h>
#include <pthread.h>
#include <unistd.h>

static void *work(void *unused)
{
    for (int turn = 0; turn < 100; turn++) {
        NANOLAP_BEGIN(opening);
        const int fd = open("/dev/null", O_WRONLY);
        if (write(fd, "", 0) < 0 || write(STDOUT_FILENO, "", 0) < 0 || close(fd) != 0)
            _exit(2);
        usleep(200);
        NANOLAP_END(closed);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1 && argv[1])
        return 0;
    if (nanolap_listen() != 0 || nanolap_start(NULL) != 0)
        return 3;
    work(NULL);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    return nanolap_stop() != 0;
}
