#include "formats/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

static locale_t utf8;

static void utf8_load(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* These reorder what follows them on the line. */
static bool is_direction_mark(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

struct character text_character(const char *text, size_t length)
{
    const unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return (struct character){1, first >= ' ' && first != 0x7f ? 1 : -1, true};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, utf8_load);
    const locale_t previous = uselocale(utf8);
    struct character character = {1, -1, false};
    wchar_t code;
    const size_t bytes = mbrtowc(&code, text, length, &(mbstate_t){0});
    if (bytes <= 4 && code <= 0x10ffff)
        character = (struct character){bytes, is_direction_mark(code) ? -1 : wcwidth(code), true};
    uselocale(previous);
    return character;
}
