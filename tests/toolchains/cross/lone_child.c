/* QEMU 7 aborts if the forked child of a process with threads starts one, as the runtime's would.
 * Linked into a program, this refuses it the thread, which the runtime must bear in any case. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    static pid_t first;
    first = first ? first : getpid();
    typeof(pthread_create) *const create = dlsym(RTLD_NEXT, "pthread_create");
    return getpid() == first ? create(thread, attributes, run, argument) : EAGAIN;
}
