#include <stdio.h>
#include <string.h>

#include "cli/manual.h"

/* _nanolap_describe sets `options`, `wraps`, and in `value` what the word before takes. */
static const char script[] =
    "_nanolap() {\n"
    "    local word=$2 options= value= wraps= words= i\n"
    "    COMPREPLY=()\n"
    "    if ((COMP_CWORD == 1)); then\n"
    "        COMPREPLY=($(compgen -W \"$_nanolap_commands --help --version\" -- \"$word\"))\n"
    "        return\n"
    "    fi\n"
    "    local before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && word=\n"
    "    _nanolap_describe \"${COMP_WORDS[1]}\" \"$before\"\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
    "        if [[ $wraps && $word != */* ]] && ((i + 1 == COMP_CWORD)); then\n"
    "            COMPREPLY=($(compgen -c -- \"$word\"))\n"
    "        fi\n"
    "        return\n"
    "    done\n"
    "    case $value in\n"
    "    PID) words=$(cd /proc && echo [0-9]*) ;;\n"
    "    *'|'*) words=${value//|/ } ;;\n"
    "    '') if [[ $word == -* ]]; then words=\"$options --help\"\n"
    "        elif [[ ${COMP_WORDS[1]} == help ]]; then words=$_nanolap_commands; fi ;;\n"
    "    esac\n"
    "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
    "}\n"
    "complete -o default -F _nanolap nanolap\n";

/* The choices of a value are in its name, as "cpu|kernel", or are all of its help: "a, b or c". */
static void put_value(const struct option_spec *spec)
{
    char choices[256] = "";
    size_t used = 0, count = 0;
    for (const char *at = spec->help; at && used + strlen(at) < sizeof(choices) - 1; count++) {
        const int length = (int)strcspn(at, ", \n");
        used += (size_t)sprintf(choices + used, "%s%.*s", count ? "|" : "", length, at);
        at += length;
        if (!*at && count && !strchr(choices, '\'')) {
            fputs(choices, stdout);
            return;
        }
        at = *at == ',' && at[1] ? at + 2 : strncmp(at, " or ", 4) == 0 ? at + 4 : NULL;
    }
    fputs(spec->value, stdout);
}

static void put_command(const struct command *command)
{
    printf("    %s)\n        wraps=%s options='", command->name, command->wraps ? "1" : "");
    COMMAND_EACH_OPTION (spec, command)
        printf(" --%s", spec->name);
    puts("'\n        case $2 in");
    COMMAND_EACH_OPTION (spec, command) {
        if (!spec->value)
            continue;
        fputs("        ", stdout);
        if (spec->letter)
            printf("-%c | ", spec->letter);
        printf("--%s) value='", spec->name);
        put_value(spec);
        puts("' ;;");
    }
    puts("        esac ;;");
}

void completion_print(void)
{
    size_t count;
    const struct command *const *commands = commands_all(&count);
    fputs("# Made by 'nanolap help --completion'.\n_nanolap_commands='", stdout);
    for (size_t i = 0; i < count; i++)
        printf(" %s", commands[i]->name);
    puts("'\n\n_nanolap_describe() {\n    case $1 in");
    for (size_t i = 0; i < count; i++)
        put_command(commands[i]);
    printf("    esac\n}\n\n%s", script);
}
