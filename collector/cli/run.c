#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/launch.h"
#include "runtime/control.h"

static const struct option_spec run_options[] = {
    {"socket", 0, "PATH", "listen at this path too, to be reached from outside a container"},
    {0},
};

static int become(const struct arguments *arguments, struct launch *launch, struct error *error)
{
    const char *path = option_text(arguments, "socket", NULL);
    if (!arguments->operand_count)
        return error_set(error, EINVAL, "name a command, as in 'nanolap run -- ./app'");
    if (path && strlen(path) > SOCKET_PATH_MAX)
        return error_set(error, EINVAL, "a socket's path has at most %d bytes", SOCKET_PATH_MAX);
    if (launch_inspect(launch, arguments->operands[0], error) < 0 ||
        launch_preload_runtime(launch, error) < 0)
        return -EINVAL;
    if (launch->is_whole && !launch->probes.probes.count)
        cli_say("warning: %s has no probes, so it will not listen", launch->path);
    setenv(LISTEN_VARIABLE, "1", true);
    if (path)
        setenv(SOCKET_VARIABLE, path, true);
    return launch_failed(arguments->operands[0], -launch_exec(launch, arguments->operands), error);
}

static int run_run(const struct arguments *arguments)
{
    struct launch launch = {0};
    struct error error;
    become(arguments, &launch, &error);
    launch_free(&launch);
    cli_say("%s", error.text);
    return EXIT_WRAPPER_ERROR;
}

COMMAND(run) = {
    .name = "run",
    .rank = 20,
    .summary = "start a program with its probes off, ready for -p PID",
    .usage = "[OPTION]... -- COMMAND...",
    .about = "Becomes COMMAND, with the same pid. Every probe is off, and nothing wakes in the\n"
             "process until a command connects. Only the same user and root can.",
    .example = "nanolap run -- ./gateway &\n"
               "nanolap record -p $! -d 10s",
    .options = {run_options},
    .wraps = true,
    .run = run_run,
};
