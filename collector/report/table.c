#include <string.h>

#include "base/must.h"
#include "report/term.h"

enum { GAP = 2, SHORTENED_WIDTH_MIN = 8 };

void table_column(struct table *table, enum align align, const char *title)
{
    const struct table_column column = {MUST(strdup(title)), align, term_width(title)};
    MUST(ARRAY_PUSH(table->columns, column));
}

void table_cell(struct table *table, enum style style, const char *format, ...)
{
    struct table_cell cell = {.style = style};
    cell.text = NEW_FORMATTED(format);
    struct table_column *column = &table->columns.items[table->cells.count % table->columns.count];
    const int width = term_width(cell.text);
    column->width = MIN(MAX(column->width, width), TERM_COLUMNS);
    MUST(ARRAY_PUSH(table->cells, cell));
}

void table_end_row(struct table *table)
{
    while (table->columns.count && table->cells.count % table->columns.count)
        table_cell(table, STYLE_PLAIN, "%s", "");
}

static void columns_fit(struct table *table)
{
    int excess = table->indent - GAP - TERM_COLUMNS;
    ARRAY_EACH (column, table->columns)
        excess += column->width ? column->width + GAP : 0;
    for (; excess > 0; excess--) {
        struct table_column *widest = NULL;
        for (size_t i = 0; i + table->fixed_last < table->columns.count; i++) {
            struct table_column *column = &table->columns.items[i];
            if (column->align == ALIGN_LEFT && (!widest || column->width > widest->width))
                widest = column;
        }
        if (!widest || widest->width <= SHORTENED_WIDTH_MIN)
            return;
        widest->width--;
    }
}

static void cell_print(int spaces, enum style style, const char *text)
{
    printf("%*s%s%s%s", spaces, "", style ? term_style(style) : "", text,
           style ? term_style(STYLE_PLAIN) : "");
}

/* `cells` is NULL for the titles. */
static void row_print(const struct table *table, const struct table_cell *cells)
{
    int spaces = table->indent; /* held back, so that no line ends with any */
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_column *column = &table->columns.items[i];
        const struct table_cell cell =
            cells ? cells[i] : (struct table_cell){column->title, STYLE_DIM};
        struct term_text shown = term_text(cell.text, column->width);
        if (i == 0 && table->overhang && term_width(cell.text) > column->width) {
            cell_print(spaces, cell.style, term_text(cell.text, TERM_COLUMNS - spaces).text);
            putchar('\n');
            shown.text[0] = '\0';
        }
        const int padding = column->width - term_width(shown.text);
        spaces += column->align == ALIGN_RIGHT ? padding : 0;
        if (*shown.text) {
            cell_print(spaces, cell.style, shown.text);
            spaces = 0;
        }
        spaces += (column->align == ALIGN_LEFT ? padding : 0) + (column->width ? GAP : 0);
    }
    putchar('\n');
}

void table_print(struct table *table)
{
    table_end_row(table);
    columns_fit(table);
    bool titled = false;
    ARRAY_EACH (column, table->columns)
        titled |= *column->title != '\0';
    if (titled)
        row_print(table, NULL);
    for (size_t at = 0; at < table->cells.count; at += table->columns.count)
        row_print(table, table->cells.items + at);
    table_free(table);
}

void table_free(struct table *table)
{
    ARRAY_EACH (column, table->columns)
        free(column->title);
    ARRAY_EACH (cell, table->cells)
        free(cell->text);
    free(table->columns.items);
    free(table->cells.items);
    *table = (struct table){0};
}
