#include "report/sentence.h"

#include <math.h>

#include "base/must.h"

char *sentence(const char *format, ...)
{
    return NEW_FORMATTED(format);
}

void sentence_add(char **text, const char *separator, const char *format, ...)
{
    char *piece = NEW_FORMATTED(format);
    char *before = *text;
    *text = sentence("%s%s%s", before ? before : "", before ? separator : "", piece);
    free(before);
    free(piece);
}

struct label sentence_percent(double fraction)
{
    struct label label;
    const double percent = 100 * fraction;
    snprintf(label.text, sizeof(label.text), fabs(percent) < 0.95 ? "%.1g%%" : "%.0f%%", percent);
    return label;
}

char *sentence_route(const char *category, const char *const *probes, size_t count)
{
    enum { ENDS = 5 };
    char *text = category ? sentence("%s:", category) : NULL;
    for (size_t i = 0; i < count; i++)
        if (i <= ENDS || i + ENDS >= count)
            sentence_add(&text, i ? " -> " : " ", "%s",
                         i == ENDS && i + ENDS + 1 < count ? "..." : probes[i]);
    if (!count)
        sentence_add(&text, " ", "(other)");
    return text;
}
