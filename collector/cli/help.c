#include <stdio.h>
#include <string.h>

#include "cli/manual.h"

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
    puts("nanolap shows " NANOLAP_PURPOSE ".\n\nUsage: nanolap COMMAND [OPTION]...\n\nCommands:");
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
    COMMAND_EACH_OPTION (spec, command)
        print_option(spec);
    puts("\nExample:");
    print_lines("  ", "  ", command->example);
}

static const struct option_spec help_options[] = {
    {"man", 0, NULL, "print it as a man page"},
    {"names", 0, NULL, "print only the commands' names"},
    {"completion", 0, NULL, "print a script that completes command lines in bash"},
    {0},
};

static void print_names(void)
{
    size_t count;
    const struct command *const *commands = commands_all(&count);
    for (size_t i = 0; i < count; i++)
        puts(commands[i]->name);
}

static int help_run(const struct arguments *arguments)
{
    const struct command *command =
        arguments->operand_count ? command_find(arguments->operands[0]) : NULL;
    if (arguments->operand_count && !command)
        return EXIT_ERROR;
    if (option_given(arguments, "completion"))
        completion_print();
    else if (option_given(arguments, "names"))
        print_names();
    else if (option_given(arguments, "man"))
        manual_print(command);
    else if (command)
        help_describe(command);
    else
        help_overview();
    return EXIT_DONE;
}

COMMAND(help) = {
    .name = "help",
    .rank = 255,
    .summary = "describe a command",
    .usage = "[OPTION]... [COMMAND]",
    .about = "Lists the commands, or describes one.",
    .example = "nanolap help record\n"
               "source <(nanolap help --completion)",
    .options = {help_options},
    .run = help_run,
};
