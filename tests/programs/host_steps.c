/* Does what its arguments say, in order: `work=100 fork setuid work=100 exit=3`. After a fork, both
 * processes go on with the rest. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "host.h"

enum { NOBODY = 65534, REUSED_DESCRIPTORS = 200, PATIENCE_MS = 20000 };

static char *program, **rest;
static void *run_steps(void *unused);

/* ---- Processes ---- */

static void await_child(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void step_fork(void)
{
    REQUIRE(fork() >= 0);
}

static void step_bare_fork(void)
{
    REQUIRE(_Fork() >= 0);
}

static void step_clone(void)
{
    REQUIRE(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) >= 0);
}

/* The child borrows its parent's memory, thread-local state included. */
static void step_vfork(void)
{
    /* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    const pid_t child = vfork();
    if (child == 0) {
        transact(0);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
    await_child(child);
    tell("fired", EVENTS_PER_TRANSACTION);
}

static void step_children(long count)
{
    for (long i = 0; i < count; i++) {
        const pid_t child = fork();
        if (child == 0) {
            transact(i);
            _exit(0);
        }
        await_child(child);
    }
    tell("fired", count * EVENTS_PER_TRANSACTION);
}

static void step_daemon(void)
{
    REQUIRE(daemon(0, 1) == 0);
}

static void step_exec(void)
{
    rest[-1] = program;
    REQUIRE(execv(program, rest - 1) == 0);
}

/* Another thread does the rest, once this one has gone. */
static void *succeed(void *thread)
{
    pthread_join((pthread_t)thread, NULL);
    return run_steps(NULL);
}

static void step_pthread_exit(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, succeed, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

static void step_open_transaction(void)
{
    NANOLAP_BEGIN(opened);
    tell("fired", 1);
}

static void step_close_transaction(void)
{
    NANOLAP_END(closed);
    tell("fired", 1);
}

static void step_plugin(long loads)
{
    for (long i = 0; i < loads; i++) {
        void *plugin = dlopen("./host_plugin", RTLD_NOW);
        long (*call)(void) = plugin ? (long (*)(void))dlsym(plugin, "plugin_call") : NULL;
        REQUIRE(call);
        const long fired = call();
        REQUIRE(dlclose(plugin) == 0);
        tell("fired", fired);
    }
}

/* ---- Confinement ---- */

/* Whatever number we used before now leads to the file `reused`. */
static void step_close(void)
{
    closefrom(STDERR_FILENO + 1);
    for (int i = 0; i < REUSED_DESCRIPTORS; i++)
        REQUIRE(open("reused", O_RDWR | O_CREAT, 0600) == STDERR_FILENO + 1 + i);
}

static void step_chdir(void)
{
    REQUIRE(chdir("/") == 0);
}

static void step_chroot(void)
{
    REQUIRE(chroot(".") == 0);
}

static void step_setuid(void)
{
    REQUIRE(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

/* The kernel refuses this to a process with two threads. */
static void step_unshare_user(void)
{
    REQUIRE(unshare(CLONE_NEWUSER) == 0);
}

static void step_file_limit(long bytes)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) == 0);
}

/* Makes a system call end in `verdict` on every thread, if its third argument has all the `bits`.
 */
static void filter_call(int number, unsigned bits, unsigned verdict)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                    &(struct sock_fprog){sizeof(filter) / sizeof(*filter), filter}) == 0);
}

/* As systemd's MemoryDenyWriteExecute does. */
static void step_deny_write_execute(void)
{
    filter_call(SYS_mprotect, PROT_EXEC, SECCOMP_RET_ERRNO | EPERM);
}

/* As a kernel with proc_mem.force_override=never does. */
static void step_deny_proc_mem(void)
{
    filter_call(SYS_pwrite64, 0, SECCOMP_RET_ERRNO | EIO);
}

/* The calls that interrupt a process's other cores become fatal. */
static void step_forbid_interrupts(void)
{
    const int calls[] = {SYS_membarrier, SYS_madvise, SYS_mprotect, SYS_munmap, SYS_mremap};
    for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
        filter_call(calls[i], 0, SECCOMP_RET_KILL_PROCESS);
}

/* ---- Looking at itself, and at the recorder ---- */

static void step_count_threads(void)
{
    tell("threads", status_number("/proc/self/status", "Threads:"));
}

static void step_count_core_sharers(void)
{
    DIR *threads = opendir("/proc/self/task");
    long sharers = 0;
    REQUIRE(threads);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_set_t cpus;
        sharers += tid && tid != gettid() && sched_getaffinity(tid, sizeof(cpus), &cpus) == 0 &&
                   CPU_ISSET(sched_getcpu(), &cpus);
    }
    closedir(threads);
    tell("sharers", sharers);
}

static void step_migrate(long hops)
{
    cpu_set_t allowed, one;
    REQUIRE(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    for (long hop = 0, cpu = 0; hop < hops; hop++) {
        do
            cpu = (cpu + 1) % CPU_SETSIZE;
        while (!CPU_ISSET(cpu, &allowed));
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        NANOLAP_TXN_SCOPE(hop);
        REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
    }
    tell("fired", 2 * hops);
}

static void step_tell_clock(void)
{
    struct timespec now;
    REQUIRE(clock_gettime(CLOCK_MONOTONIC_RAW, &now) == 0);
    tell("clock_ms", now.tv_sec * 1000 + now.tv_nsec / 1000000);
}

static bool is_stopped(pid_t pid)
{
    char path[64], state = 0;
    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    REQUIRE(file && fscanf(file, "%*s %*s %c", &state) == 1 && fclose(file) == 0);
    return state == 'T';
}

static void step_signal_recorder(long number)
{
    REQUIRE(!recorder() || kill(recorder(), (int)number) == 0);
    /* Its collector goes on until its main thread has had a CPU and taken the signal. */
    while (recorder() && number == SIGSTOP && !is_stopped(recorder()))
        usleep(1000);
}

static bool has_pool(void)
{
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    bool found = false;
    REQUIRE(maps);
    for (char line[512]; fgets(line, sizeof(line), maps);)
        found |= strstr(line, "/memfd:nanolap") || strstr(line, "/SYSV");
    fclose(maps);
    return found;
}

static void step_await_release(void)
{
    for (int ms = 0; has_pool(); ms++) {
        REQUIRE(ms < PATIENCE_MS);
        usleep(1000);
    }
}

static void step_sleep(long ms)
{
    usleep((useconds_t)ms * 1000);
}

static void step_raise(long number)
{
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    raise((int)number);
}

static void step_exit(long status)
{
    exit((int)status);
}

static void step_pause(void)
{
    REQUIRE(close(creat("paused", 0600)) == 0);
    sleep(PATIENCE_MS / 1000);
}

static const struct {
    const char *name;
    void (*plain)(void), (*with_number)(long number);
} steps[] = {
    {"work", NULL, work},
    {"fork", step_fork, NULL},
    {"_Fork", step_bare_fork, NULL},
    {"clone", step_clone, NULL},
    {"vfork", step_vfork, NULL},
    {"children", NULL, step_children},
    {"daemon", step_daemon, NULL},
    {"exec", step_exec, NULL},
    {"pthread_exit", step_pthread_exit, NULL},
    {"begin", step_open_transaction, NULL},
    {"end", step_close_transaction, NULL},
    {"plugin", NULL, step_plugin},
    {"close", step_close, NULL},
    {"chdir", step_chdir, NULL},
    {"chroot", step_chroot, NULL},
    {"setuid", step_setuid, NULL},
    {"unshare_user", step_unshare_user, NULL},
    {"file_limit", NULL, step_file_limit},
    {"deny_write_execute", step_deny_write_execute, NULL},
    {"deny_proc_mem", step_deny_proc_mem, NULL},
    {"forbid_interrupts", step_forbid_interrupts, NULL},
    {"count_threads", step_count_threads, NULL},
    {"count_core_sharers", step_count_core_sharers, NULL},
    {"migrate", NULL, step_migrate},
    {"tell_clock", step_tell_clock, NULL},
    {"signal_recorder", NULL, step_signal_recorder},
    {"await_release", step_await_release, NULL},
    {"sleep", NULL, step_sleep},
    {"raise", NULL, step_raise},
    {"exit", NULL, step_exit},
    {"pause", step_pause, NULL},
};

static void run_step(const char *word)
{
    const size_t length = strcspn(word, "=");
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        if (strlen(steps[i].name) != length || strncmp(steps[i].name, word, length) != 0)
            continue;
        REQUIRE(!steps[i].plain == (word[length] == '='));
        if (steps[i].plain)
            steps[i].plain();
        else
            steps[i].with_number(strtol(word + length + 1, NULL, 10));
        return;
    }
    give_up(word);
}

static void *run_steps(void *unused)
{
    while (*rest) {
        fflush(stdout);
        run_step(*rest++);
    }
    for (int status; wait(&status) > 0;)
        printf("a child ended with %d\n", status);
    return unused;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    program = argv[0];
    rest = argv + 1;
    run_steps(NULL);
    return 0;
}
