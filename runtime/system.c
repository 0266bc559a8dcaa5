#include "runtime/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

bool system_read(char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(path, sizeof(path), format, values);
    va_end(values);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length - (text[length - 1] == '\n') : 0] = 0;
    return length >= 0;
}

/* Takes out the CPUs of a list such as "2-5,8". */
static void remove_listed(cpu_set_t *cpus, const char *name)
{
    char list[1024];
    system_read(list, sizeof(list), "/sys/devices/system/cpu/%s", name);
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        const long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_CLR(cpu, cpus);
    }
}

static void remove_isolated(cpu_set_t *cpus)
{
    remove_listed(cpus, "isolated");
    remove_listed(cpus, "nohz_full");
}

static void choose_cpus(cpu_set_t *cpus)
{
    cpu_set_t inherited;
    CPU_ZERO(&inherited);
    sched_getaffinity(0, sizeof(inherited), &inherited);
    *cpus = inherited;
    remove_isolated(cpus);
    if (CPU_COUNT(&inherited) > 1 && CPU_COUNT(cpus))
        return;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        CPU_SET(cpu, cpus);
    CPU_XOR(cpus, cpus, &inherited);
    remove_isolated(cpus);
}

/* The stack has a size of its own, by which the C library finds the same one again in a child. */
void system_prepare_thread(pthread_attr_t *attributes)
{
    enum { STACK_MARK_BYTES = 64 << 10 };
    size_t stack_bytes;
    pthread_attr_init(attributes);
    pthread_attr_getstacksize(attributes, &stack_bytes);
    pthread_attr_setstacksize(attributes, stack_bytes + STACK_MARK_BYTES);
    pthread_attr_setschedpolicy(attributes, SCHED_OTHER);
    pthread_attr_setschedparam(attributes, &(struct sched_param){0});
}

static int create(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
                  void *argument)
{
    const int policy = sched_getscheduler(0);
    const bool is_real_time = policy == SCHED_FIFO || policy == SCHED_RR;
    pthread_attr_setinheritsched(attributes,
                                 is_real_time ? PTHREAD_EXPLICIT_SCHED : PTHREAD_INHERIT_SCHED);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -code;
}

int system_start_prepared(pthread_t *thread, pthread_attr_t *attributes, int cpu,
                          void *(*run)(void *), void *argument)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    if (cpu == CPU_ANY)
        choose_cpus(&cpus);
    else if (cpu != CPU_SAME)
        CPU_SET(cpu, &cpus);
    if (cpu != CPU_SAME)
        pthread_attr_setaffinity_np(attributes, sizeof(cpus), &cpus);
    int status = create(thread, attributes, run, argument);
    if (status < 0 && cpu == CPU_ANY) { /* there is no other core, or the cpuset allows none */
        pthread_attr_t anywhere;
        system_prepare_thread(&anywhere);
        status = create(thread, &anywhere, run, argument);
        pthread_attr_destroy(&anywhere);
    }
    return status;
}

int system_start_thread(pthread_t *thread, int cpu, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    system_prepare_thread(&attributes);
    const int status = system_start_prepared(thread, &attributes, cpu, run, argument);
    pthread_attr_destroy(&attributes);
    return status;
}

int system_own_descriptors(void)
{
    enum { UNSHARE_RANGE = 2 }; /* CLOSE_RANGE_UNSHARE */
    if (syscall(SYS_close_range, 0, ~0U, UNSHARE_RANGE) == 0)
        return 0;
    DIR *folder = unshare(CLONE_FILES) == 0 ? opendir("/proc/thread-self/fd") : NULL;
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int fd = (int)strtol(entry->d_name, NULL, 10);
        if (*entry->d_name != '.' && fd != dirfd(folder))
            close(fd);
    }
    closedir(folder);
    return 0;
}
