#include "tests/support/outcome.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/support/script.h"
#include "tests/support/shell.h"

static ARRAY(char *) texts;

static int describe(void *context, const struct timeline *timeline, uint32_t category)
{
    (void)context, (void)category;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; i < timeline->count; i++) {
        const struct point *point = &timeline->points[i];
        fprintf(out, "%s%s%s@%" PRId64, i ? " " : "", point->waited ? "~" : "",
                names_text(timeline->catalog->names, point->name), point->ticks);
        for (uint32_t c = 0; i && c < timeline->columns; c++) {
            const int64_t delta = timeline_row(timeline, i)[c];
            fputs(c ? "," : "[", out);
            fprintf(out, delta == COUNTER_NONE ? "-" : "%" PRId64, delta);
            fputs(c + 1 == timeline->columns ? "]" : "", out);
        }
    }
    fclose(out);
    cr_assert(ARRAY_PUSH(texts, text));
    return 0;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *outcome_of_file(const char *path, struct query_options options)
{
    struct query query = {.options = options, .handler = describe};
    struct error error;
    cr_assert_eq(query_read(&query, path, &error), 0, "%s", error.text);
    if (texts.count)
        qsort(texts.items, texts.count, sizeof(char *), by_text);
    static char *all;
    size_t size;
    free(all);
    FILE *out = open_memstream(&all, &size);
    ARRAY_EACH (text, texts) {
        fprintf(out, "%s%s", text == texts.items ? "" : " / ", *text);
        free(*text);
    }
    texts.count = 0;
    for (int i = 0; i < OUTCOME_COUNT; i++)
        if (query.tally.counts[i])
            fprintf(out, " | %s=%" PRIu64, outcomes[i].key, query.tally.counts[i]);
    fclose(out);
    query_free(&query);
    return all;
}

const char *outcome_of(const char *lines)
{
    script_write("t.lap", lines);
    return outcome_of_file("t.lap", (struct query_options){0});
}
