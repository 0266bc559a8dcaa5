#include "session/patterns.h"

#include <string.h>

bool patterns_add(struct patterns *patterns, const char *given)
{
    if (!ARRAY_RESERVE(patterns->text, patterns->text.count + strlen(given) + 1))
        return false;
    for (const char *at = given; *at; at++)
        if (*at != ' ' || at == given || at[-1] != ',')
            patterns->text.items[patterns->text.count++] = *at == ',' ? 0 : *at;
    return ARRAY_PUSH(patterns->text, 0);
}
