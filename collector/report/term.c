#include "report/term.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "base/units.h"
#include "formats/text.h"

enum { ESCAPE_COLUMNS = 4 /* of \xNN */ };

struct terminal {
    bool known, colour, blocks;
};

bool term_is_capable(int descriptor)
{
    const char *name = getenv("TERM");
    return isatty(descriptor) && !(name && strcmp(name, "dumb") == 0);
}

static struct terminal terminal(void)
{
    static struct terminal found;
    if (found.known)
        return found;
    const char *no_colour = getenv("NO_COLOR");
    const bool capable = term_is_capable(STDOUT_FILENO);
    found = (struct terminal){.known = true, .colour = capable && !(no_colour && *no_colour)};
    const locale_t locale = capable ? newlocale(LC_CTYPE_MASK, "", (locale_t)0) : (locale_t)0;
    if (locale) {
        found.blocks = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
        freelocale(locale);
    }
    return found;
}

const char *term_style(enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",
        [STYLE_GOOD] = "\033[32m",   [STYLE_WARN] = "\033[33m", [STYLE_BAD] = "\033[1;31m",
        [STYLE_ACCENT] = "\033[36m",
    };
    return terminal().colour ? codes[style] : "";
}

static int shown_width(struct character character)
{
    return character.width < 0 ? character.bytes * ESCAPE_COLUMNS : character.width;
}

static int span_width(const char *text, const char *end)
{
    int width = 0;
    while (text < end) {
        const struct character character = text_character(text, end - text);
        width += shown_width(character);
        text += character.bytes;
    }
    return width;
}

int term_width(const char *text)
{
    return span_width(text, strchr(text, '\0'));
}

/* The end of the longest start of the text that fits `width`. */
static const char *span_fit(const char *text, const char *end, int width)
{
    while (text < end) {
        const struct character character = text_character(text, end - text);
        width -= shown_width(character);
        if (width < 0)
            break;
        text += character.bytes;
    }
    return text;
}

static void span_append(struct term_text *shown, const char *text, const char *end)
{
    char *out = strchr(shown->text, '\0');
    const char *limit = shown->text + sizeof(shown->text) - 4 * ESCAPE_COLUMNS - 1;
    while (text < end && out < limit) {
        const struct character character = text_character(text, end - text);
        for (int i = 0; i < character.bytes; i++, text++)
            if (character.width < 0)
                out += sprintf(out, "\\x%02x", (unsigned char)*text);
            else
                *out++ = *text;
    }
    *out = '\0';
}

struct term_text term_text(const char *text, int width)
{
    static const char dots[] = "..";
    struct term_text shown;
    shown.text[0] = '\0';
    const char *end = strchr(text, '\0');
    if (span_width(text, end) > width) {
        const int dot_count = MAX(0, MIN(width, (int)strlen(dots))), room = width - dot_count;
        const char *head_end = span_fit(text, end, room / 2);
        span_append(&shown, text, head_end);
        span_append(&shown, dots, dots + dot_count);
        for (int excess = span_width(text, head_end) + span_width(text, end) - room;
             excess > 0 && text < end;) {
            const struct character character = text_character(text, end - text);
            excess -= shown_width(character);
            text += character.bytes;
        }
    }
    span_append(&shown, text, end);
    return shown;
}

struct term_text term_bar(double fraction, int width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct term_text bar = {""};
    if (!(fraction > 0))
        return bar;
    char *out = bar.text;
    for (long left = lround(MIN(fraction, 1) * MIN(width, TERM_COLUMNS) * 8); left > 0; left -= 8)
        out = stpcpy(out, terminal().blocks ? eighths[MIN(left, 8)] : left >= 4 ? "#" : "");
    return bar;
}

struct term_text term_spark(const double *values, size_t count)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", ".", ":", "-", "=", "+", "*", "%", "#"};
    count = MIN(count, TERM_COLUMNS);
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    struct term_text spark = {""};
    char *out = spark.text;
    for (size_t i = 0; i < count; i++) {
        const int level = values[i] > 0 ? (int)fmin(ceil(values[i] / largest * 8), 8) : 0;
        out = stpcpy(out, (terminal().blocks ? blocks : letters)[level]);
    }
    return spark;
}

struct term_text term_number(double value)
{
    struct term_text number = {"-"};
    const double size = fabs(value);
    if (!isfinite(value))
        return number;
    if (size >= 999.5e12 || size < 99.95) {
        sprintf(number.text, "%.3g", value);
    } else if (size < 999999.5) {
        sprintf(number.text, "%s%s", value < 0 ? "-" : "", units_count(llround(size)).text);
    } else {
        const char *prefix = "MGT";
        for (value /= 1e6; fabs(value) >= 999.5 && prefix[1]; value /= 1e3)
            prefix++;
        sprintf(number.text, "%.3g %c", value, *prefix);
    }
    return number;
}

struct term_text term_percent(double fraction)
{
    struct term_text percent = {"-"};
    if (isfinite(fraction))
        sprintf(percent.text, "%.1f%%", 100 * fraction);
    return percent;
}

struct term_text term_plural(uint64_t count, const char *noun)
{
    struct term_text phrase;
    snprintf(phrase.text, sizeof(phrase.text), "%s %s%s", units_count(count).text, noun,
             count == 1 ? "" : "s");
    return phrase;
}

void term_say(enum style style, const char *format, ...)
{
    char *paragraph = NEW_FORMATTED(format);
    int indent = MIN((int)strspn(paragraph, " "), TERM_COLUMNS / 2);
    const char *text = paragraph + indent, *end = strchr(text, '\0');
    do {
        const char *stop = span_fit(text, end, TERM_COLUMNS - indent);
        const char *space = stop < end ? memrchr(text, ' ', stop + 1 - text) : NULL;
        stop = space ? space : stop;
        struct term_text line = {""};
        span_append(&line, text, stop);
        printf("%*s%s%s%s\n", indent, "", style ? term_style(style) : "", line.text,
               style ? term_style(STYLE_PLAIN) : "");
        if (text == paragraph + indent && strncmp(text, "- ", 2) == 0)
            indent += 2; /* an item of a list hangs */
        text = stop + strspn(stop, " ");
    } while (text < end);
    free(paragraph);
}
