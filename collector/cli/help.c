#include <stdio.h>
#include <string.h>

#include "cli/command.h"

static void print_lines(const char *first, const char *later, const char *text)
{
    for (const char *prefix = first; *text; prefix = later) {
        const int length = (int)strcspn(text, "\n");
        printf("%s%.*s\n", prefix, length, text);
        text += length + (text[length] == '\n');
    }
}

static void help_overview(void)
{
    puts("nanolap shows where each microsecond of a transaction went, and why the slow ones were "
         "slow.\n\nUsage: nanolap COMMAND [OPTION]...\n\nCommands:");
    size_t count;
    const struct command *const *commands = commands_all(&count);
    for (size_t i = 0; i < count; i++)
        printf("  %-10s %s\n", commands[i]->name, commands[i]->summary);
    puts("\nExample:\n  nanolap record -- ./app\n  nanolap report nanolap.lap\n\n"
         "'nanolap COMMAND --help' describes a command; 'nanolap --version' gives the version.");
}

static void print_option(const struct option_spec *spec)
{
    char letter[8] = "", form[64], first[96];
    if (spec->letter)
        snprintf(letter, sizeof(letter), "-%c,", spec->letter);
    snprintf(form, sizeof(form), "--%s %s", spec->name, spec->value ? spec->value : "");
    snprintf(first, sizeof(first), "  %-3s %-22s ", letter, form);
    print_lines(first, "                             ", spec->help);
}

void help_describe(const struct command *command)
{
    char first[64], later[64];
    snprintf(first, sizeof(first), "Usage: nanolap %s ", command->name);
    snprintf(later, sizeof(later), "       nanolap %s ", command->name);
    print_lines(first, later, command->usage);
    printf("\n%s\n", command->about);
    if (command->options[0])
        puts("\nOptions:");
    for (size_t list = 0; list < OPTION_LISTS_MAX; list++)
        for (const struct option_spec *spec = command->options[list]; spec && spec->name; spec++)
            print_option(spec);
    puts("\nExample:");
    print_lines("  ", "  ", command->example);
}

static int help_run(const struct arguments *arguments)
{
    if (!arguments->operand_count) {
        help_overview();
        return EXIT_DONE;
    }
    const struct command *command = command_find(arguments->operands[0]);
    if (command)
        help_describe(command);
    return command ? EXIT_DONE : EXIT_ERROR;
}

COMMAND(help) = {
    .name = "help",
    .rank = 255,
    .summary = "describe a command",
    .usage = "[COMMAND]",
    .about = "Lists the commands, or describes one.",
    .example = "nanolap help record",
    .run = help_run,
};
