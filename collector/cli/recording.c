#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/absentees.h"
#include "runtime/choice.h"
#include "session/counters.h"

enum {
    LOOK_NS = 20000000,
    /* How long children that outlive the command are given to load a program with probes. */
    GRACE_NS = 2000000000,
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* A signal that was ignored, as under nohup, stays so; but a shell ignores SIGINT for its
 * background jobs, and people do send it. */
static void take_signals(struct recording *recording)
{
    sigemptyset(&recording->signals);
    sigaddset(&recording->signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        sigaction(ending_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN || ending_signals[i] == SIGINT)
            sigaddset(&recording->signals, ending_signals[i]);
    }
    sigset_t blocked = recording->signals;
    sigaddset(&blocked, SIGXFSZ);
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &recording->signals_before);
    recording->ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

static int prepare_command(struct recording *recording, struct error *error)
{
    const struct launch *launch = &recording->launch;
    int status = launch_inspect(&recording->launch, recording->argv[0], error);
    if (status == 0 && launch->is_whole && launch->probes.probes.count)
        status = patterns_check(&recording->patterns, &launch->probes, error);
    char line[RECORD_TEXT_BYTES_MAX] = "";
    for (char *const *word = recording->argv; *word; word++) {
        const size_t used = strlen(line);
        snprintf(line + used, sizeof(line) - used, "%s%s", used ? " " : "", *word);
    }
    recording_add_fact(recording, "command", line);
    if (status == 0)
        status = recording_preload_counters(recording, error);
    return status < 0 ? status : launch_preload_runtime(launch, error);
}

static int prepare_process(struct recording *recording, const struct arguments *arguments,
                           struct error *error)
{
    struct probe_list *probes = &recording->launch.probes;
    int status = remote_open(&recording->remote, arguments, error);
    if (status == 0)
        status = remote_list(&recording->remote, probes, error);
    char name[32];
    system_read(name, sizeof(name), "/proc/%d/comm", recording->remote.pid);
    recording_add_fact(recording, "command", name);
    return status < 0 ? status : patterns_check_live(&recording->patterns, probes, error);
}

int recording_prepare(struct recording *recording, const struct arguments *arguments,
                      struct error *error)
{
    *recording = (struct recording){.remote.fd = -1, .absentees = -1};
    const bool is_live = option_given(arguments, "pid");
    if (is_live == (arguments->operand_count > 0))
        return error_set(error, EINVAL,
                         is_live ? "give either -p PID or a command, not both"
                                 : "name a command, as in 'nanolap %s -- ./app', or use -p PID",
                         arguments->command->name);
    recording->argv = is_live ? NULL : arguments->operands;
    int status = recording_read_options(recording, arguments, error);
    if (status == 0)
        status = is_live ? prepare_process(recording, arguments, error)
                         : prepare_command(recording, error);
    take_signals(recording);
    return status;
}

static void name_pool(struct recording *recording, struct pool_source source)
{
    char name[64];
    struct stat about = {0};
    if (source.fd >= 0 && fstat(source.fd, &about) == 0)
        snprintf(name, sizeof(name), "%d:%d:%ju", source.fd, getpid(), (uintmax_t)about.st_ino);
    else
        snprintf(name, sizeof(name), "shm:%d", source.shm_id);
    setenv(POOL_VARIABLE, name, true);
    recording->absentees = absentees_listen(name);
}

/* The child reports a failed exec through a pipe that a good one closes. */
static int spawn(struct recording *recording, struct error *error)
{
    const struct pool_source source = session_source(recording->session);
    int report[2], code = 0;
    name_pool(recording, source);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (pipe2(report, O_CLOEXEC) != 0)
        return launch_failed(recording->argv[0], errno, error);
    const pid_t child = fork();
    if (child == 0) {
        if (source.fd >= 0)
            fcntl(source.fd, F_SETFD, 0);
        signal(SIGCHLD, recording->ignores_children ? SIG_IGN : SIG_DFL);
        sigprocmask(SIG_SETMASK, &recording->signals_before, NULL);
        code = -launch_exec(&recording->launch, recording->argv);
        _exit(write(report[1], &code, sizeof(code)) < 0 ? EXIT_ERROR : EXIT_WRAPPER_ERROR);
    }
    code = child < 0 ? errno : 0;
    close(report[1]);
    if (read(report[0], &code, sizeof(code)) > 0)
        waitpid(child, NULL, 0);
    close(report[0]);
    recording->child = code ? 0 : child;
    return code ? launch_failed(recording->argv[0], code, error) : 0;
}

/* A daemon may keep the pool's descriptor for ever, so its memory is given back by hand. */
static void release_session(struct recording *recording)
{
    if (recording->session && recording->argv) {
        const struct pool *pool = session_pool(recording->session);
        session_stop(recording->session);
        madvise(pool->header, pool->bytes, MADV_REMOVE);
    }
    if (recording->session)
        session_free(recording->session);
    if (recording->absentees >= 0)
        close(recording->absentees);
    recording->session = NULL;
    recording->absentees = -1;
    recording->processes_seen = 0;
}

int recording_start(struct recording *recording, struct error *error)
{
    struct session_options *options = &recording->options;
    choices_sort(recording->choices.items, recording->choices.count);
    options->choices = recording->choices.items;
    options->choice_count = recording->choices.count;
    options->patterns = recording->patterns.text.items;
    options->pattern_bytes = recording->patterns.text.count;
    options->facts = recording->facts.items;
    options->fact_count = recording->facts.count;
    release_session(recording);
    int status = session_start(options, &recording->session, error);
    if (status == 0)
        status = recording->argv
                     ? spawn(recording, error)
                     : remote_attach(&recording->remote, session_source(recording->session), error);
    recording->is_attached = status == 0 && !recording->argv;
    if (recording->is_attached)
        status = counters_check(&recording->plan, session_pool(recording->session), error);
    recording->started_ns = clock_ns(CLOCK_MONOTONIC);
    return status;
}

/* A shell would have said so, but it sees only our exit status. Like one, this passes over the
 * signals that are no news. */
static void mention_signal(const struct recording *recording, int number)
{
    if (!recording->was_interrupted && number != SIGINT && number != SIGPIPE)
        cli_say("%s was ended by signal %d (%s)", recording->argv[0], number, strsignal(number));
}

/* Returns whether any descendant is left. */
static bool reap(struct recording *recording)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != recording->child)
            continue;
        recording->child = 0;
        recording->child_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (WIFSIGNALED(status))
            mention_signal(recording, WTERMSIG(status));
        recording->lively_ns = clock_ns(CLOCK_MONOTONIC);
        session_flush(recording->session);
        recording->processes_seen = session_totals(recording->session).processes;
    }
    return pid == 0;
}

/* The command decides what a signal means. One from the terminal has reached it already. True if
 * it was for us: there is no command left, or it has ignored one. */
static bool await_signal(struct recording *recording, int64_t ns)
{
    siginfo_t info;
    const struct timespec patience = timespec_of(ns);
    const int number = sigtimedwait(&recording->signals, &info, &patience);
    if (number < 0 || number == SIGCHLD)
        return false;
    if (recording->child && info.si_code != SI_KERNEL && info.si_pid != recording->child)
        kill(recording->child, number);
    const bool is_again = recording->was_interrupted && info.si_code == SI_KERNEL;
    recording->was_interrupted = true;
    return !recording->child || is_again;
}

/* A daemon is the command's work, so the recording lasts as long as one with probes does. */
static bool descendants_matter(struct recording *recording)
{
    const int64_t since_ns = clock_ns(CLOCK_MONOTONIC) - recording->lively_ns;
    if (recording->was_interrupted)
        return since_ns < GRACE_NS / 10;
    if (since_ns < GRACE_NS)
        return true;
    session_flush(recording->session);
    const struct session_totals totals = session_totals(recording->session);
    if (!totals.live_processes && totals.processes == recording->processes_seen) {
        cli_say("%s has exited. What it left running has no probes now, and is not followed; to "
                "record that too, have the command wait for it.",
                recording->argv[0]);
        return false;
    }
    recording->lively_ns += since_ns;
    recording->processes_seen = totals.processes;
    if (!recording->has_said_waiting)
        cli_say("%s has exited; recording what it left running, until that ends or Ctrl-C",
                recording->argv[0]);
    return recording->has_said_waiting = true;
}

static bool source_goes_on(struct recording *recording)
{
    if (recording->argv)
        return reap(recording) && (recording->child || descendants_matter(recording));
    /* The socket closes with the process, but also if other clients crowd us out. */
    struct pollfd socket = {.fd = recording->remote.fd, .events = POLLRDHUP};
    return poll(&socket, 1, 0) == 0 || !remote_has_exited(&recording->remote);
}

bool recording_wait(struct recording *recording, int64_t ns)
{
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    const int64_t until_ns = now_ns + ns;
    const int64_t end_ns =
        recording->duration_ns ? recording->started_ns + recording->duration_ns : INT64_MAX;
    for (; now_ns < end_ns; now_ns = clock_ns(CLOCK_MONOTONIC)) {
        if (!source_goes_on(recording) || session_totals(recording->session).status < 0)
            return false;
        if (now_ns >= until_ns)
            return true;
        if (await_signal(recording, MIN(MIN(until_ns, end_ns) - now_ns, LOOK_NS)))
            return false;
    }
    return false;
}

int recording_stop(struct recording *recording)
{
    /* If this fails, the process still notices that the collector has gone. */
    if (recording->is_attached && pool_is_collected(session_pool(recording->session)))
        remote_detach(&recording->remote, NULL);
    recording->is_attached = false;
    return recording->session ? session_stop(recording->session) : 0;
}

int recording_reap(struct recording *recording)
{
    while (recording->child && reap(recording) && recording->child)
        await_signal(recording, GRACE_NS);
    return recording->child_status;
}

static int review_selection(const struct recording *recording, const struct pool *pool,
                            struct error *error)
{
    if (!recording->patterns.text.count && !recording->saved_names.texts.count)
        return 0;
    struct probe_list seen = {0};
    uint8_t packed[PROBE_PACKED_MAX];
    struct probe probe;
    for (uint32_t id = 1; id < PROBE_ID_MAX; id++)
        if (id < pool->header->next_id && pool_definition(pool, (uint16_t)id, packed, &probe))
            probe_list_add(&seen, &probe, STATE_UNKNOWN);
    probe_list_sort(&seen);
    const int status = patterns_check(&recording->patterns, &seen, error)
                           ?: patterns_check_names(&recording->saved_names, &seen, error);
    probe_list_free(&seen);
    return status;
}

int recording_review(struct recording *recording, struct error *error)
{
    const struct pool *pool = session_pool(recording->session);
    const struct session_totals totals = session_totals(recording->session);
    const char *name = recording->argv ? recording->argv[0] : "the process";
    if (pool->header->troubles & TROUBLE_PATCH)
        return error_set(error, EPERM, "cannot turn probes on in %s: " PATCH_REFUSED, name);
    if (pool->header->troubles & TROUBLE_IDS)
        return error_set(error, E2BIG,
                         "some probes were left off: a recording has room for %d, "
                         "and a region takes two",
                         PROBE_ID_MAX);
    if (absentees_review(recording->absentees, error) < 0)
        return -EACCES;
    if (!totals.probes)
        return recording->argv ? launch_explain_silence(&recording->launch, recording->argv, error)
                               : error_set(error, ENOENT, "the process has no probes");
    int status = review_selection(recording, pool, error);
    if (status == 0 && !totals.enabled_probes)
        status = error_set(error, ENOENT, "none of the chosen probes is in %s", name);
    return status < 0 ? status : counters_review(&recording->plan, pool, error);
}

void recording_free(struct recording *recording)
{
    recording_stop(recording);
    release_session(recording);
    remote_close(&recording->remote);
    launch_free(&recording->launch);
    free(recording->patterns.text.items);
    free(recording->choices.items);
    free(recording->facts.items);
    names_free(&recording->saved_names);
    names_free(&recording->strings);
}
