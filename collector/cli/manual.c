#include "cli/manual.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define PROSE "\\&" /* a prefix for lines that are filled, unless they are indented */

static void put_text(const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at++) {
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '~'  ? "\\(ti"
                             : *at == '^'  ? "\\(ha"
                                           : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*at);
    }
}

/* Each line comes after `prefix`, which keeps a leading dot from being a request. */
static void put_lines(const char *prefix, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "\n");
        const bool is_laid_out = *text == ' ' && strcmp(prefix, PROSE) == 0;
        printf("%s%s", is_laid_out ? ".nf\n" : "", length ? prefix : ".sp");
        put_text(text, length);
        puts(is_laid_out ? "\n.fi" : "");
        text += length + (text[length] == '\n');
    }
}

static void put_synopsis(const char *name, const char *usage)
{
    char prefix[64];
    snprintf(prefix, sizeof(prefix), ".br\n\\fBnanolap%s%s\\fR ", *name ? " " : "", name);
    puts(".SH SYNOPSIS");
    put_lines(prefix, usage);
}

static void put_option(const struct option_spec *spec)
{
    puts(".TP");
    if (spec->letter)
        printf("\\fB\\-%c\\fR, ", spec->letter);
    fputs("\\fB\\-\\-", stdout);
    put_text(spec->name, strlen(spec->name));
    if (spec->value)
        put_lines("\\fR \\fI", spec->value);
    else
        putchar('\n');
    put_lines("\\fR", spec->help);
}

static void put_command(const struct command *command)
{
    printf(".SH NAME\nnanolap\\-%s \\- ", command->name);
    put_lines("", command->summary);
    put_synopsis(command->name, command->usage);
    puts(".SH DESCRIPTION");
    put_lines(PROSE, command->about);
    if (command->options[0])
        puts(".SH OPTIONS");
    COMMAND_EACH_OPTION (spec, command)
        put_option(spec);
    puts(".SH EXAMPLES\n.EX");
    put_lines("\\fR", command->example);
    puts(".EE\n.SH SEE ALSO\n.BR nanolap (1)");
}

static void put_overview(void)
{
    puts(".SH NAME\nnanolap \\- show " NANOLAP_PURPOSE);
    put_synopsis("", "COMMAND [OPTION]...\n--help\n--version");
    puts(".SH COMMANDS");
    size_t count;
    const struct command *const *commands = commands_all(&count);
    for (size_t i = 0; i < count; i++) {
        printf(".TP\n.BR nanolap\\-%s (1)\n", commands[i]->name);
        put_lines(PROSE, commands[i]->summary);
    }
    printf(".SH EXIT STATUS\n%d done, %d a check failed, %d an error, %d inconclusive.\n"
           "A command that runs a program passes on its status, and has %d for its own failures.\n"
           ".SH SEE ALSO\nThe manual, in share/doc/nanolap.\n",
           EXIT_DONE, EXIT_CHECK_FAILED, EXIT_ERROR, EXIT_INCONCLUSIVE, EXIT_WRAPPER_ERROR);
}

void manual_print(const struct command *command)
{
    fputs(command ? ".TH NANOLAP\\-" : ".TH NANOLAP", stdout);
    for (const char *at = command ? command->name : ""; *at; at++)
        putchar(toupper(*at));
    puts(" 1 \"\" \"nanolap " NANOLAP_VERSION "\"\n.nh\n.ad l");
    if (command)
        put_command(command);
    else
        put_overview();
}
