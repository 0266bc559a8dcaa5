#include "session/patterns.h"

#include <string.h>

bool patterns_add(struct patterns *patterns, const char *given)
{
    if (!ARRAY_RESERVE(patterns->text, patterns->text.count + strlen(given) + 1))
        return false;
    int depth = 0; /* commas within a function's name separate nothing */
    for (const char *at = given; *at; at++) {
        depth += (*at == '(' || *at == '<') - (depth && (*at == ')' || *at == '>'));
        if (depth || *at != ' ' || at == given || at[-1] != ',')
            patterns->text.items[patterns->text.count++] = *at == ',' && !depth ? 0 : *at;
    }
    return ARRAY_PUSH(patterns->text, 0);
}
