#include "report/sentence.h"

#include <math.h>
#include <stdarg.h>

#include "base/must.h"

char *sentence(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    MUST(vasprintf(&text, format, values) >= 0);
    va_end(values);
    return text;
}

void sentence_add(char **text, const char *separator, const char *format, ...)
{
    char *piece;
    va_list values;
    va_start(values, format);
    MUST(vasprintf(&piece, format, values) >= 0);
    va_end(values);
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
