/* `nanolap record` in small, for an architecture whose libraries are not installed:
 *
 *   recorder [--fence] [--clock kernel] [--buffer KIB] -- COMMAND...
 *
 * It writes nanolap.lap. Preloading the runtime is left to the command. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session/session.h"

enum { EXIT_OWN = 125 };

static void read_options(int argc, char **argv, struct session_options *options)
{
    static const struct option known[] = {
        {"fence", 0, NULL, 'f'}, {"clock", 1, NULL, 'c'}, {"buffer", 1, NULL, 'b'}, {0}};
    for (int letter; (letter = getopt_long(argc, argv, "+", known, NULL)) != -1;) {
        if (letter == 'f')
            options->fence = true;
        else if (letter == 'c')
            options->clock = *optarg == 'k' ? CLOCK_CHOICE_KERNEL : CLOCK_CHOICE_CPU;
        else if (letter == 'b')
            options->buffer_bytes = strtol(optarg, NULL, 10) * 1024;
        else
            exit(EXIT_OWN);
    }
}

static int run(char **command, int pool_fd)
{
    char name[64];
    struct stat about;
    if (fstat(pool_fd, &about) != 0 || fcntl(pool_fd, F_SETFD, 0) != 0)
        err(EXIT_OWN, "the pool");
    snprintf(name, sizeof(name), "%d:%d:%ju", pool_fd, getpid(), (uintmax_t)about.st_ino);
    setenv(POOL_VARIABLE, name, true);
    const pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(EXIT_OWN);
    }
    int status;
    if (waitpid(child, &status, 0) != child)
        err(EXIT_OWN, "%s", command[0]);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    struct session_options options = {.output = trace_output_stream,
                                      .context = fopen("nanolap.lap", "we"),
                                      .cpu = CPU_ANY,
                                      .os_scope = OS_SCOPE_NONE};
    struct session *session;
    struct error error;
    read_options(argc, argv, &options);
    if (!options.context || optind == argc)
        errx(EXIT_OWN, "no output, or no command");
    if (session_start(&options, &session, &error) < 0)
        errx(EXIT_OWN, "%s", error.text);
    const int status = run(argv + optind, session_source(session).fd);
    return session_stop(session) < 0 ? EXIT_OWN : status;
}
