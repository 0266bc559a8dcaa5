#include "report/tree/name_text.h"

#include <stdio.h>
#include <string.h>

enum { BRIEF_BYTES = 48 };

/* The length of an operator's name at `at`, such as "operator<<", or else 1. */
static size_t token_length(const char *at)
{
    const size_t word = strlen("operator");
    return strncmp(at, "operator", word) == 0 ? word + strspn(at + word, "<=>-") : 1;
}

/* Puts ".." for what is between the brackets, where that is shorter. */
static void elide(char *text, char open, char close)
{
    char *end = text, *inside = text;
    size_t depth = 0;
    for (const char *at = text; *at;) {
        const size_t length = token_length(at);
        if (depth && *at == close && !--depth && end - inside > 2)
            end = mempcpy(inside, "..", 2);
        if (*at == open && !depth++)
            inside = end + 1;
        end = (char *)memmove(end, at, length) + length;
        at += length;
    }
    if (depth && end - inside > 2) /* the name was cut short */
        end = mempcpy(inside, "..", 2);
    *end = '\0';
}

struct term_text name_brief(const char *name)
{
    struct term_text brief;
    if (snprintf(brief.text, sizeof(brief.text), "%s", name) >= (int)sizeof(brief.text) &&
        !strchr(brief.text, '<'))
        return term_text(name, TERM_COLUMNS);
    if (strlen(brief.text) > BRIEF_BYTES)
        elide(brief.text, '<', '>');
    if (strlen(brief.text) > BRIEF_BYTES)
        elide(brief.text, '(', ')');
    return brief;
}
