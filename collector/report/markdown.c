#include "report/markdown.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "formats/text.h"

/* An underscore inside a word, and the head of an arrow, mean nothing to Markdown. */
static bool needs_escape(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    return strchr("\\`*[]<|~&#$!", *at) || (*at == '>' && (at == text || at[-1] != '-'));
}

static void text_print(const char *text)
{
    for (const char *at = text, *end = strchr(text, '\0'); at < end;) {
        const struct character character = text_character(at, (size_t)(end - at));
        if (!character.valid || character.width < 0)
            for (size_t i = 0; i < character.bytes; i++)
                printf("\\\\x%02x", (unsigned char)at[i]);
        else if (*at == '@') /* a zero-width space, or it would notify someone */
            fputs("@&#8203;", stdout);
        else
            printf("%s%.*s", needs_escape(text, at) ? "\\" : "", character.bytes, at);
        at += character.bytes;
    }
}

void markdown_line(const char *prefix, const char *text)
{
    fputs(prefix, stdout);
    text_print(text);
    putchar('\n');
}

void markdown_table(struct table *table)
{
    ARRAY_EACH (column, table->columns) {
        fputs("| ", stdout);
        text_print(column->title);
        putchar(' ');
    }
    puts("|");
    ARRAY_EACH (column, table->columns)
        fputs(column->align == ALIGN_RIGHT ? "| ---: " : "| --- ", stdout);
    puts("|");
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct table_cell *cell = &table->cells.items[i];
        const bool bold = *cell->text && (cell->style == STYLE_BAD || cell->style == STYLE_GOOD);
        fputs(bold ? "| **" : "| ", stdout);
        text_print(cell->text);
        fputs(bold ? "** " : " ", stdout);
        if ((i + 1) % table->columns.count == 0)
            puts("|");
    }
    table_free(table);
}
