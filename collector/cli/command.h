/* Commands and their options, as data: --help, the man pages and completion all read these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_CHECK_FAILED = 1,
    EXIT_ERROR = 2,
    EXIT_INCONCLUSIVE = 3,
    EXIT_WRAPPER_ERROR = 125, /* of a command that otherwise passes on its child's status */
};

/* Lists of these end with an entry of zeros. */
struct option_spec {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* "FILE", or NULL for a flag */
    const char *help;
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

struct arguments {
    const struct command *command;
    struct given_option *options;
    size_t option_count;
    char **operands; /* ends with NULL */
    size_t operand_count;
};

enum { OPTION_LISTS_MAX = 8 };

struct command {
    const char *name;
    uint8_t rank;        /* its place in the list of commands */
    const char *summary; /* one line */
    const char *usage;   /* what follows the name; one form a line */
    const char *about;   /* paragraphs, wrapped at 80 columns */
    const char *example; /* command lines */
    const struct option_spec *options[OPTION_LISTS_MAX];
    bool wraps; /* its operands are a command line, so options end at the first of them */
    int (*run)(const struct arguments *arguments); /* returns the exit status */
};

#define COMMAND_EACH_OPTION(spec, command)                                                         \
    for (size_t spec##_list = 0; spec##_list < OPTION_LISTS_MAX; spec##_list++)                    \
        for (const struct option_spec *spec = (command)->options[spec##_list]; spec && spec->name; \
             spec++)

/* Defines a command and lists it: COMMAND(report) = {.name = "report", ...}; */
#define COMMAND(id)                                                                              \
    static const struct command id##_command;                                                    \
    __attribute__((used,                                                                         \
                   section("nanolap_commands"))) static const struct command *const id##_entry = \
        &id##_command;                                                                           \
    static const struct command id##_command

/* Every command, by rank. */
const struct command *const *commands_all(size_t *count);
/* Says so, and returns NULL, if there is none. */
const struct command *command_find(const char *name);

extern const struct option_spec json_options[]; /* --json */

/* Options are asked for by their long name. */
bool option_given(const struct arguments *arguments, const char *name);
/* The last value given, or `otherwise`. */
const char *option_text(const struct arguments *arguments, const char *name, const char *otherwise);
/* Each value in turn, from *cursor = 0; NULL after the last. */
const char *option_next(const struct arguments *arguments, const char *name, size_t *cursor);

/* These leave `*value` alone if the option was not given, and return -EINVAL for a bad one. */
int option_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                   int64_t *value, struct error *error);
int option_real(const struct arguments *arguments, const char *name, double min, double max,
                double *value, struct error *error);
int option_duration(const struct arguments *arguments, const char *name, int64_t *ns,
                    struct error *error);
int option_bytes(const struct arguments *arguments, const char *name, int64_t *bytes,
                 struct error *error);

/* Prints "nanolap: ..." on standard error. */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
/* The same, and returns EXIT_ERROR. */
__attribute__((format(printf, 1, 2))) int cli_fail(const char *format, ...);

/* -EINVAL after a mistake, which `error` describes. */
int arguments_parse(const struct command *command, int argc, char **argv,
                    struct arguments *arguments, struct error *error);
void help_describe(const struct command *command);
