/* Profiles from Score-P and Cube, against the values that another reader gives for them. */
#include <csv.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>

#include "base/must.h"
#include "formats/profile_input.h"
#include "tests/support/shell.h"

/* A CSV file's cells, row after row. */
struct sheet {
    ARRAY(char *) cells;
    size_t columns;
};

static void take_cell(void *text, size_t length, void *sheet)
{
    MUST(ARRAY_PUSH(((struct sheet *)sheet)->cells, strndup(text ?: "", length)));
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    struct sheet *sheet = context;
    sheet->columns = sheet->columns ?: sheet->cells.count;
}

static struct sheet sheet_read(const char *stem, const char *ending)
{
    const char *text = sh_ok("cat '%s'%s", stem, ending);
    struct sheet sheet = {0};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_parse(&parser, text, strlen(text), take_cell, end_row, &sheet);
    csv_fini(&parser, take_cell, end_row, &sheet);
    csv_free(&parser);
    return sheet;
}

static void sheet_free(struct sheet *sheet)
{
    ARRAY_EACH (cell, sheet->cells)
        free(*cell);
    free(sheet->cells.items);
}

static uint32_t metric_titled(const struct profile *profile, const char *title)
{
    char name[256];
    snprintf(name, sizeof(name), "%s", title);
    char *scope = strrchr(name, ':');
    if (scope && (strcmp(scope, ":incl") == 0 || strcmp(scope, ":excl") == 0))
        *scope = '\0';
    const int32_t metric = profile_find_metric(profile, name);
    cr_assert_geq(metric, 0, "%s is missing", name);
    return (uint32_t)metric;
}

static void check_values(const char *path, const struct sheet *sheet)
{
    struct profile profile = {0};
    struct error error;
    cr_assert_eq(profile_load(&profile, (char *[]){(char *)path}, 1, &error), 0, "%s", error.text);
    cr_assert_eq((profile.nodes.count + 1) * sheet->columns, sheet->cells.count, "%s", path);
    char **titles = sheet->cells.items;
    for (uint32_t at = 0; at < profile.nodes.count; at++) {
        char **row = titles + (at + 1) * sheet->columns;
        const struct profile_node *node = &profile.nodes.items[at];
        cr_assert(node->id == atoi(row[0]) && node->level == atoi(row[2]) &&
                      (!node->level || profile.nodes.items[node->parent].id == atoi(row[1])) &&
                      strcmp(profile_node_name(&profile, at), row[3]) == 0,
                  "%s: cnode %s", path, row[0]);
    }
    for (size_t column = 4; column < sheet->columns; column++) {
        const uint32_t metric = metric_titled(&profile, titles[column]);
        const enum profile_scope scope = strstr(titles[column], ":incl") ? INCLUSIVE : EXCLUSIVE;
        for (uint32_t at = 0; at < profile.nodes.count; at++) {
            const double wanted = atof(titles[(at + 1) * sheet->columns + column]),
                         found = profile_value(&profile, at, metric, scope);
            if (!(fabs(found - wanted) <= 1e-9 * fabs(wanted) + 1e-10))
                cr_assert_fail("%s: node %u, %s: %.17g, not %.17g", path, at, titles[column], found,
                               wanted);
        }
    }
    profile_free(&profile);
}

Test(cubex, every_reference_file_gives_its_values_and_round_trips)
{
    need_data();
    char pattern[4096];
    snprintf(pattern, sizeof(pattern), "%s/cubex/*.cubex", getenv("NANOLAP_DATA"));
    glob_t found;
    cr_assert_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        char *stem = strndup(path, strlen(path) - strlen(".cubex"));
        struct sheet sheet = sheet_read(stem, ".expected.csv");
        check_values(path, &sheet);
        sh_ok("nanolap export -f cubex '%s' | gzip -1 >again", path);
        check_values("again", &sheet);
        sheet_free(&sheet);
        free(stem);
    }
    globfree(&found);
}

/* Rows are a cnode id, a thread and a value for each metric, to 6 digits. */
static void check_threads(const struct profile *profile, const struct sheet *sheet,
                          enum profile_scope scope)
{
    char **titles = sheet->cells.items;
    cr_assert_eq((profile->cells.count + 1) * sheet->columns, sheet->cells.count);
    for (char **row = titles + sheet->columns; row < titles + sheet->cells.count;
         row += sheet->columns) {
        const struct profile_node *node = profile->nodes.items;
        while (node->id != atoi(row[0]))
            node++;
        for (size_t column = 2; column < sheet->columns; column++) {
            const struct profile_metric *metric =
                &profile->metrics.items[metric_titled(profile, titles[column])];
            const double wanted = atof(row[column]),
                         found = metric->cells[scope][node->first_cell + atoi(row[1])];
            if (!(fabs(found - wanted) <= 1e-5 * fabs(wanted) + 1e-12))
                cr_assert_fail("cnode %s, thread %s, %s: %g, not %g", row[0], row[1],
                               titles[column], found, wanted);
        }
    }
}

Test(cubex, each_thread_has_its_values)
{
    need_data();
    const char *names[] = {"call_tree_test", "time_p4"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[4096];
        snprintf(path, sizeof(path), "%s/cubex/%s.cubex", getenv("NANOLAP_DATA"), names[i]);
        struct profile profile = {0};
        struct error error;
        cr_assert_eq(profile_load(&profile, (char *[]){path}, 1, &error), 0, "%s", error.text);
        *strrchr(path, '.') = '\0';
        for (int scope = 0; scope < SCOPE_COUNT; scope++) {
            struct sheet sheet =
                sheet_read(path, scope ? ".cube_dump.incl.csv" : ".cube_dump.excl.csv");
            check_threads(&profile, &sheet, scope);
            sheet_free(&sheet);
        }
        profile_free(&profile);
    }
}
