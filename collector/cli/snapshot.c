#include "cli/remote.h"

static int snapshot_run(const struct arguments *arguments)
{
    if (arguments->operand_count)
        return cli_fail("name only the process, as in 'nanolap snapshot -p PID'. The snapshot goes "
                        "into the recorder's own file.");
    struct remote remote;
    struct error error;
    const bool done =
        remote_open(&remote, arguments, &error) == 0 && remote_snapshot(&remote, &error) == 0;
    remote_close(&remote);
    if (!done)
        return cli_fail("%s", error.text);
    cli_say("the snapshot of process %d is in its recorder's file", remote.pid);
    return EXIT_DONE;
}

COMMAND(snapshot) = {
    .name = "snapshot",
    .rank = 31,
    .summary = "make a flight recorder keep what has just happened",
    .usage = "-p PID",
    .about = "PID is a process under 'record --keep'. Its recorder keeps the timelines and events\n"
             "of the last second, or of the last --window if that is longer, whether or not\n"
             "they match. When this command returns, they are in the file.",
    .example = "nanolap snapshot -p 4242",
    .options = {remote_options},
    .run = snapshot_run,
};
