/* What hosts do to a session of their own. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "check.h"

static _Atomic int64_t seen;

static void call_back_in(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    if (seen++ % 50000)
        return;
    if (timeline->id == 1)
        usleep(200000); /* so that the collector comes to wait for us */
    const int status = nanolap_flush();
    CHECK(status == 0 || status == -ESRCH);
    CHECK(statistics().events > 0 && nanolap_prepare_thread() == 0 && nanolap_listen() == 0);
    CHECK(nanolap_stop() == -EDEADLK && nanolap_start(NULL) == -EBUSY);
    CHECK(nanolap_enable("decoded") == 0);
}

static void reentering(void)
{
    CHECK(START(.callback = call_back_in) == 0);
    transact(0, 500000);
    CHECK(nanolap_flush() == 0 && seen == 500000);
    transact(0, 500000);
    CHECK(nanolap_stop() == 0 && seen == 1000000);
}

static void transact_once(void)
{
    transact(0, 1);
}

static void stall(const struct nanolap_timeline *timeline, void *unused)
{
    (void)timeline, (void)unused;
    for (seen = 1;;)
        pause();
}

static void exiting(void)
{
    CHECK(atexit(transact_once) == 0 && START(.path = "t.lap", .callback = stall) == 0);
    transact(0, 999999);
    while (!seen)
        usleep(100);
}

static void leave(const struct nanolap_timeline *timeline, void *unused)
{
    (void)timeline, (void)unused;
    exit(0);
}

static void exiting_in_callback(void)
{
    CHECK(START(.path = "t.lap", .callback = leave, .where = "data(decoded) == 9") == 0);
    transact(0, 10);
    nanolap_stop();
    pause();
}

static void *outlive_main(void *unused)
{
    usleep(300000);
    transact(0, 10);
    printf("flushed");
    return unused;
}

static void leaving_main(void)
{
    pthread_t thread;
    CHECK(START(.path = "t.lap") == 0 && pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static void forking(void)
{
    CHECK(START(.path = "t.lap", .callback = count_timeline, .context = &seen) == 0);
    for (int i = 0; i < 20; i++) {
        transact(0, 10);
        const pid_t child = i % 2 ? fork() : _Fork();
        if (child == 0) {
            transact(0, 5);
            CHECK(i % 2 == 0 || (nanolap_stop() == -ESRCH && nanolap_flush() == -ESRCH));
            CHECK(i % 2 == 0 || START(.path = "child.lap") == -EBUSY);
            exit(0);
        }
        reap(child);
    }
    CHECK(nanolap_stop() == 0 && seen == 300 && statistics().processes == 21);
}

static void outliving(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && START(.path = "parent.lap") == 0);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(read(ends[0], &(char){0}, 1) == 1 && START(.path = "t.lap") == 0);
        transact(0, 10);
        exit(0);
    }
    CHECK(nanolap_stop() == 0 && write(ends[1], "", 1) == 1);
    reap(child);
}

static void reusing_descriptors(void)
{
    CHECK(START(.path = "t.lap") == 0);
    closefrom(3);
    const int own = open("own", O_CREAT | O_WRONLY, 0600);
    for (int fd = 4; fd < 200; fd++)
        CHECK(dup2(own, fd) == fd);
    for (int i = 0; i < 100; i++, fflush(NULL))
        transact(0, 1000);
    CHECK(nanolap_stop() == 0 && lseek(own, 0, SEEK_END) == 0);
    for (int fd = 3; fd < 200; fd++)
        CHECK(close(fd) == 0);
}

static void refuse_call(uint32_t number)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
}

static void sandboxed(void)
{
    refuse_call(SYS_shmget);
    CHECK(START(.path = "t.lap") == 0 && !statistics().is_recoverable);
    transact(0, 10);
    CHECK(nanolap_stop() == 0);
    refuse_call(SYS_close_range);
    refuse_call(SYS_unshare);
    const int own = open("own", O_CREAT | O_WRONLY, 0600), next = dup(own);
    CHECK(close(next) == 0 && START(.path = "shared.lap", .delay_ns = 10000000000) == 0);
    CHECK(dup2(own, next) == next);
    transact(0, 10);
    CHECK(nanolap_stop() == -EBADF && lseek(next, 0, SEEK_END) == 0);
}

static void exit_now(int number)
{
    (void)number;
    exit(0); /* NOLINT(bugprone-signal-handler): programs do */
}

static void interrupted(void)
{
    CHECK(START(.path = "t.lap", .callback = count_timeline, .context = &seen) == 0);
    transact(0, 10);
    signal(SIGALRM, exit_now);
    for (ualarm(5000, 0);; nanolap_enable("*"))
        nanolap_flush();
}

static void filling_the_disk(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, 50000}) == 0);
    CHECK(START(.path = "t.lap") == 0);
    transact(0, 200000);
    CHECK(nanolap_flush() == -EFBIG && !statistics().is_recording);
    CHECK(nanolap_stop() == -EFBIG && strstr(nanolap_error(), "t.lap"));
    CHECK(START(.callback = count_timeline, .context = &seen) == 0);
    transact(0, 10);
    CHECK(nanolap_stop() == 0 && seen == 10);
}

static int64_t count_entries(const char *path)
{
    int64_t count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    CHECK(folder && closedir(folder) == 0);
    return count;
}

static int64_t mapped_pages(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof(text), file) && fclose(file) == 0);
    return strtoll(text, NULL, 10);
}

static void cycle(int64_t count)
{
    for (seen = 0; seen < count;) {
        const int64_t before = seen;
        CHECK(START(.path = before % 2 ? "t.lap" : NULL, .callback = count_timeline,
                    .context = &seen, .buffer_bytes = 1 << 20) == 0);
        transact(0, 1);
        CHECK(nanolap_stop() == 0 && seen == before + 1);
    }
}

/* Run with one arena and no thread cache, so that the heap's figure is exact. */
static void cycling(void)
{
    const char *count = getenv("CYCLES");
    cycle(12);
    const int64_t files = count_entries("/proc/self/fd"), pages = mapped_pages();
    const size_t heap_bytes = mallinfo2().uordblks;
    cycle(count ? strtol(count, NULL, 10) : 60);
    CHECK(mallinfo2().uordblks <= heap_bytes + 512 && mapped_pages() <= pages + 512);
    CHECK(count_entries("/proc/self/fd") == files);
    while (count_entries("/proc/self/task") > 3)
        usleep(100);
}

static void *call_at_random(void *seed_word)
{
    unsigned seed = (unsigned)(uintptr_t)seed_word;
    for (int i = 0; i < 150; i++, usleep(200)) {
        const int choice = rand_r(&seed) % 5;
        struct nanolap_statistics counted = {.size = sizeof(counted)};
        const int status = choice == 0   ? START(.path = "t.lap", .callback = count_timeline,
                                                 .context = &seen, .buffer_bytes = 1 << 20)
                           : choice == 1 ? nanolap_stop()
                           : choice == 2 ? nanolap_flush()
                           : choice == 3 ? nanolap_statistics(&counted)
                                         : nanolap_enable("*");
        CHECK(status == 0 || status == -EBUSY || status == -ESRCH);
        transact(0, 100);
    }
    return NULL;
}

static void racing(void)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, call_at_random, (void *)i) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(reentering),
                                             CASE(exiting),
                                             CASE(exiting_in_callback),
                                             CASE(leaving_main),
                                             CASE(forking),
                                             CASE(outliving),
                                             CASE(reusing_descriptors),
                                             CASE(filling_the_disk),
                                             CASE(cycling),
                                             CASE(racing),
                                             CASE(sandboxed),
                                             CASE(interrupted),
                                             {0}};
    return run_case(cases, argv[argc - 1]);
}
