#include "session/api/keeper.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/unchecked.h"
#include "session/session.h"

#define EXIT_WAIT_NS INT64_C(5000000000)

struct errand {
    keeper_job job;
    void *context;
    struct error *error;
    bool is_last;
    int status;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* held for the whole of an errand */
static pthread_t thread;
static sem_t asked, answered;
static struct errand *_Atomic next_errand;
static _Atomic pid_t owner; /* the process that has the thread, or 0 */
static _Atomic bool is_exit_due;

static void *keep(void *context)
{
    THREAD_UNCHECKED;
    const struct keeper_duties *duties = context;
    prctl(PR_SET_NAME, "nanolap-files");
    system_own_descriptors(); /* without, each write is checked: see sink.c */
    sem_wait(&asked);
    for (int64_t until_ns = 0;;) {
        struct errand *errand = atomic_exchange(&next_errand, NULL);
        if (errand) {
            const bool is_last = errand->is_last;
            errand->status = errand->job ? errand->job(errand->context, errand->error) : 0;
            sem_post(&answered);
            if (is_last)
                return NULL;
        }
        if (is_exit_due) {
            duties->exit();
            is_exit_due = false;
        }
        if (clock_ns(CLOCK_MONOTONIC) >= until_ns)
            until_ns = duties->tend() + clock_ns(CLOCK_MONOTONIC);
        const struct timespec until = timespec_of(until_ns);
        sem_clockwait(&asked, CLOCK_MONOTONIC, &until);
    }
}

int keeper_start(const struct keeper_duties *duties, int cpu, struct error *error)
{
    pthread_mutex_lock(&turn);
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    const int status = system_start_thread(&thread, cpu, keep, (void *)duties);
    owner = status == 0 ? getpid() : 0;
    pthread_mutex_unlock(&turn);
    return session_thread_failed(status, cpu, error);
}

static int send_on(struct errand errand)
{
    errand.status = -ESRCH;
    pthread_mutex_lock(&turn);
    if (owner == getpid()) {
        next_errand = &errand;
        sem_post(&asked);
        (void)TEMP_FAILURE_RETRY(sem_wait(&answered));
        next_errand = NULL;
        if (errand.is_last) {
            pthread_join(thread, NULL);
            owner = 0;
        }
    }
    pthread_mutex_unlock(&turn);
    return errand.status;
}

int keeper_run(keeper_job job, void *context, struct error *error)
{
    return send_on((struct errand){.job = job, .context = context, .error = error});
}

int keeper_stop(keeper_job job, void *context, struct error *error)
{
    return send_on(
        (struct errand){.job = job, .context = context, .error = error, .is_last = true});
}

void keeper_exit(void)
{
    if (owner != getpid())
        return;
    is_exit_due = true;
    sem_post(&asked);
    const int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + EXIT_WAIT_NS;
    while (is_exit_due && owner && clock_ns(CLOCK_MONOTONIC) < until_ns)
        usleep(100);
}

void keeper_forget(void)
{
    turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    next_errand = NULL;
    owner = 0;
    is_exit_due = false;
}
