#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/names.h"
#include "cli/command.h"

enum { COMMANDS_MAX = 64 };

/* The linker gathers what COMMAND() lists. */
extern const struct command *const __start_nanolap_commands[], *const __stop_nanolap_commands[];

static int by_rank(const void *a, const void *b)
{
    return (*(const struct command *const *)a)->rank - (*(const struct command *const *)b)->rank;
}

const struct command *const *commands_all(size_t *count)
{
    static const struct command *sorted[COMMANDS_MAX];
    *count = ((uintptr_t)__stop_nanolap_commands - (uintptr_t)__start_nanolap_commands) /
             sizeof(*sorted);
    memcpy(sorted, __start_nanolap_commands, *count * sizeof(*sorted));
    qsort(sorted, *count, sizeof(*sorted), by_rank);
    return sorted;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list values)
{
    fputs("nanolap: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void cli_say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
}

int cli_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
    return EXIT_ERROR;
}

const struct command *command_find(const char *name)
{
    size_t count;
    const struct command *const *commands = commands_all(&count);
    const char *names[COMMANDS_MAX];
    for (size_t i = 0; i < count; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    char near[128];
    names_suggest(name, names, count, near, sizeof(near));
    cli_say("there is no command '%s'.%s See 'nanolap --help'.", name, near);
    return NULL;
}

static int command_run(const struct command *command, int argc, char **argv)
{
    struct arguments arguments;
    struct error error;
    int status = EXIT_DONE;
    if (arguments_parse(command, argc, argv, &arguments, &error) < 0) {
        cli_say("%s", error.text);
        status = command->wraps ? EXIT_WRAPPER_ERROR : EXIT_ERROR;
    } else if (option_given(&arguments, "help")) {
        help_describe(command);
    } else {
        status = command->run(&arguments);
    }
    free(arguments.options);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return cli_fail("name a command, such as record or report. See 'nanolap --help'.");
    if (strcmp(argv[1], "--version") == 0) {
        puts("nanolap " NANOLAP_VERSION);
        return EXIT_DONE;
    }
    const bool help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const struct command *command = command_find(help ? "help" : argv[1]);
    return command ? command_run(command, argc - 1, argv + 1) : EXIT_ERROR;
}

/* A file that took the place of a closed stream would have our messages written into it. The
 * stand-ins can be neither read nor written, and no command inherits them. */
static void reserve_streams(void)
{
    int fd;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int main(int argc, char **argv)
{
    reserve_streams();
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || (ferror(stdout) && status == EXIT_DONE))
        return cli_fail("cannot write the output: %s", strerror(errno));
    return status;
}
