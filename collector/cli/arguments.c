#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"
#include "base/names.h"
#include "base/units.h"
#include "cli/command.h"

enum { OPTIONS_MAX = 64, FIRST_LONG_CODE = 256 };

const struct option_spec json_options[] = {{"json", 0, NULL, "print JSON"}, {0}};
static const struct option_spec help_option = {"help", 'h', NULL, NULL};

struct option_table {
    const struct option_spec *specs[OPTIONS_MAX];
    const char *names[OPTIONS_MAX];
    struct option longs[OPTIONS_MAX + 1];
    char letters[2 * OPTIONS_MAX + 3];
    size_t count;
};

static void table_add(struct option_table *table, const struct option_spec *spec)
{
    const size_t i = table->count++;
    table->specs[i] = spec;
    table->names[i] = spec->name;
    table->longs[i] = (struct option){spec->name, spec->value ? required_argument : no_argument,
                                      NULL, spec->letter ? spec->letter : FIRST_LONG_CODE + (int)i};
    if (spec->letter)
        sprintf(strchr(table->letters, '\0'), "%c%s", spec->letter, spec->value ? ":" : "");
}

static int unknown_option(const struct command *command, const struct option_table *table,
                          const char *word, struct error *error)
{
    char near[128];
    names_suggest(word + strspn(word, "-"), table->names, table->count, near, sizeof(near));
    return error_set(error, EINVAL, "%s has no option %s.%s See 'nanolap %s --help'.",
                     command->name, word, word[1] == '-' ? near : "", command->name);
}

int arguments_parse(const struct command *command, int argc, char **argv,
                    struct arguments *arguments, struct error *error)
{
    struct option_table table = {0};
    sprintf(table.letters, "%s:", command->wraps ? "+" : "");
    table_add(&table, &help_option);
    for (size_t list = 0; list < OPTION_LISTS_MAX; list++)
        for (const struct option_spec *spec = command->options[list]; spec && spec->name; spec++)
            table_add(&table, spec);

    *arguments = (struct arguments){.command = command};
    ARRAY(struct given_option) given = {0};
    for (int code; (code = getopt_long(argc, argv, table.letters, table.longs, NULL)) != -1;) {
        if (code == ':')
            return error_set(error, EINVAL, "%s needs a value", argv[optind - 1]);
        if (code == '?') {
            const char letter[] = {'-', (char)optopt, '\0'};
            const bool is_letter = optopt > 0 && optopt < FIRST_LONG_CODE;
            return unknown_option(command, &table, is_letter ? letter : argv[optind - 1], error);
        }
        for (size_t i = 0; i < table.count; i++)
            if (table.longs[i].val == code)
                MUST(
                    ARRAY_PUSH(given, (struct given_option){table.specs[i], optarg ? optarg : ""}));
        arguments->options = given.items;
        arguments->option_count = given.count;
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    return 0;
}

const char *option_next(const struct arguments *arguments, const char *name, size_t *cursor)
{
    while (*cursor < arguments->option_count) {
        const struct given_option *option = &arguments->options[(*cursor)++];
        if (strcmp(option->spec->name, name) == 0)
            return option->value;
    }
    return NULL;
}

const char *option_text(const struct arguments *arguments, const char *name, const char *otherwise)
{
    size_t cursor = 0;
    for (const char *value; (value = option_next(arguments, name, &cursor));)
        otherwise = value;
    return otherwise;
}

bool option_given(const struct arguments *arguments, const char *name)
{
    return option_text(arguments, name, NULL) != NULL;
}

int option_integer(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                   int64_t *value, struct error *error)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return 0;
    char *rest;
    errno = 0;
    const int64_t number = strtoll(text, &rest, 10);
    if (errno || rest == text || *rest || number < min || number > max)
        return error_set(error, EINVAL,
                         "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                         name, min, max, text);
    *value = number;
    return 0;
}

int option_real(const struct arguments *arguments, const char *name, double min, double max,
                double *value, struct error *error)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return 0;
    char *rest;
    const double number = strtod(text, &rest);
    if (rest == text || (*rest && strcmp(rest, "%") != 0) || !(number >= min && number <= max))
        return error_set(error, EINVAL, "--%s takes a number from %g to %g, not '%s'", name, min,
                         max, text);
    *value = number;
    return 0;
}

int option_duration(const struct arguments *arguments, const char *name, int64_t *ns,
                    struct error *error)
{
    const char *text = option_text(arguments, name, NULL);
    if (text && units_parse_duration(text, ns) < 0)
        return error_set(error, EINVAL, "--%s takes a time such as 500ms, 10s or 2m, not '%s'",
                         name, text);
    return 0;
}

int option_bytes(const struct arguments *arguments, const char *name, int64_t *bytes,
                 struct error *error)
{
    const char *text = option_text(arguments, name, NULL);
    if (text && units_parse_bytes(text, bytes) < 0)
        return error_set(error, EINVAL, "--%s takes a size such as 512K, 64M or 2G, not '%s'", name,
                         text);
    return 0;
}
