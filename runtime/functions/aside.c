#include "runtime/functions/aside.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

enum { STACK_BYTES = 4 << 20 }; /* the demangler's need follows a name's length */

/* The child of any kind of fork finds it zeroed, and so unlocked. A handler for fork() could not
 * take it, since the thread that has it may have interrupted malloc(). */
static struct room {
    char stack[STACK_BYTES];
    pthread_mutex_t lock;
} * room;
static locale_t plain_locale; /* in others, fnmatch() may allocate */
static __thread __attribute__((tls_model("initial-exec"))) volatile bool is_aside;

/* stack.S */
void stack_call(void *context, void (*work)(void *context), void *top);

bool aside_open(void)
{
    room = mmap(NULL, sizeof(*room), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (room == MAP_FAILED)
        return false;
    madvise(room, sizeof(*room), MADV_WIPEONFORK);
    madvise(room, sizeof(*room), MADV_NOHUGEPAGE);
    plain_locale = newlocale(LC_ALL_MASK, "C", NULL);
    return true;
}

void aside_run(void (*work)(void *context), void *context)
{
    if (is_aside)
        return;
    const int saved = errno;
    sigset_t all, signals;
    int cancel_state;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &signals);
    is_aside = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const locale_t locale = uselocale(plain_locale);

    pthread_mutex_lock(&room->lock);
    stack_call(context, work, room->stack + STACK_BYTES);
    pthread_mutex_unlock(&room->lock);

    uselocale(locale);
    is_aside = false;
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    errno = saved;
}
