#include "formats/vtune.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "formats/cell_number.h"
#include "formats/profile_size.h"

#define EVENT_PREFIX "Hardware Event Count:"

enum role { ROLE_FUNCTION, ROLE_MODULE, ROLE_FILE, ROLE_THREAD, ROLE_TID, ROLE_PID, ROLE_COUNT };

/* Of several columns that can play a role, the first here does. */
static const struct {
    const char *title;
    enum role role;
} titles[] = {
    {"Function", ROLE_FUNCTION},
    {"Source Function", ROLE_FUNCTION},
    {"Function / Call Stack", ROLE_FUNCTION},
    {"Source Function / Function / Call Stack", ROLE_FUNCTION},
    {"Function (Full)", ROLE_FUNCTION},
    {"Module", ROLE_FUNCTION},
    {"Source File", ROLE_FUNCTION},
    {"Module", ROLE_MODULE},
    {"Source File", ROLE_FILE},
    {"Thread", ROLE_THREAD},
    {"TID", ROLE_THREAD},
    {"TID", ROLE_TID},
    {"PID", ROLE_PID},
};

/* What the tool prints among the rows when its messages go to the same file. */
static const char *const chatter[] = {"vtune: ", "amplxe: ", "war:"};

struct event_column {
    uint32_t column;
    double scale;
    double total; /* so far */
};

struct report {
    struct profile *profile;
    struct source *source;
    struct error *error;
    struct csv_parser parser;
    ARRAY(char) text;     /* the row's cells, each ending with a NUL */
    ARRAY(size_t) starts; /* of each in `text` */
    bool row_ended;
    size_t columns;
    int32_t column_of[ROLE_COUNT];     /* -1 if none */
    ARRAY(struct event_column) events; /* by metric */
    struct names threads;              /* by the cells that tell them apart */
};

bool vtune_recognise(const char *head)
{
    return strcasestr(head, EVENT_PREFIX);
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct report *report = context;
    MUST(ARRAY_PUSH(report->starts, report->text.count));
    MUST(ARRAY_RESERVE(report->text, report->text.count + length + 1));
    if (length)
        memcpy(report->text.items + report->text.count, bytes, length);
    report->text.count += length;
    report->text.items[report->text.count++] = '\0';
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct report *)context)->row_ended = true;
}

static int split_row(struct report *report, const char *line, size_t length)
{
    report->text.count = report->starts.count = 0;
    report->row_ended = false;
    MUST(csv_parse(&report->parser, line, length, take_cell, end_row, report) == length);
    MUST(csv_parse(&report->parser, "\n", 1, take_cell, end_row, report) == 1);
    if (report->row_ended || !line[strspn(line, " \t")])
        return 0;
    return source_fail(report->source, report->error, "a quote in column %zu is never closed",
                       report->starts.count + 1);
}

/* Trimmed; "" for a column that is not there. */
static char *cell_at(const struct report *report, int64_t column)
{
    static char none[1];
    if (column < 0 || (size_t)column >= report->starts.count)
        return none;
    char *cell = report->text.items + report->starts.items[column];
    for (char *end = cell + strlen(cell); end > cell && end[-1] == ' ';)
        *--end = '\0';
    return cell + strspn(cell, " ");
}

/* What stands before an event's title; or, if the only one is in the first column, after it. */
static char find_delimiter(const char *header)
{
    for (const char *at = header; (at = strcasestr(at, EVENT_PREFIX)); at++) {
        const char *before = at;
        const bool quoted = before > header && before[-1] == '"';
        for (before -= quoted; before > header && before[-1] == ' ';)
            before--;
        if (before == header)
            continue;
        if (!isalnum((unsigned char)before[-1]) && !strchr("\")", before[-1]))
            return before[-1];
        return quoted ? ' ' : '\0';
    }
    const char *after = strpbrk(header, ",;\t|^~!#$%&*+@");
    return after ? *after : ',';
}

static bool strip_suffix(char *title, const char *suffix)
{
    const size_t length = strlen(title), suffix_length = strlen(suffix);
    if (length < suffix_length || strcasecmp(title + length - suffix_length, suffix) != 0)
        return false;
    for (char *end = title + length - suffix_length; *end = '\0', end > title && end[-1] == ' ';)
        end--;
    return true;
}

/* Takes " (K)" and the like off the title. */
static double strip_scale(char *title)
{
    const char *open = strrchr(title, '(');
    if (!open || strlen(open) != 3 || open[2] != ')' || !cell_scale(open[1]))
        return 1;
    const char suffix[] = {'(', open[1], ')', '\0'};
    strip_suffix(title, suffix);
    return cell_scale(suffix[1]);
}

/* Anything in brackets may be a scale that we do not know. */
static bool is_event_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isascii(*at) || strchr("([{", *at))
            return false;
    return *name;
}

static int add_event(struct report *report, uint32_t column, char *name)
{
    double scale = strip_scale(name);
    if (strip_suffix(name, ":Total"))
        return 0;
    strip_suffix(name, ":Self");
    scale *= strip_scale(name);
    if (!is_event_name(name))
        return source_fail(report->source, report->error,
                           "column %u, '%.80s', is not an event with a scale of K, M, G or T",
                           column + 1, name);
    if (profile_find_metric(report->profile, name) >= 0)
        return source_fail(report->source, report->error, "the event %.80s has two columns", name);
    profile_add_metric(report->profile, (struct profile_metric){.name = name, .whole = true});
    MUST(ARRAY_PUSH(report->events, (struct event_column){column, scale, 0}));
    return 0;
}

static void assign_roles(struct report *report)
{
    memset(report->column_of, -1, sizeof(report->column_of));
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        for (uint32_t column = 0; column < report->columns; column++)
            if (report->column_of[titles[i].role] < 0 &&
                strcasecmp(cell_at(report, column), titles[i].title) == 0)
                report->column_of[titles[i].role] = (int32_t)column;
    if (report->column_of[ROLE_FUNCTION] < 0 && !vtune_recognise(cell_at(report, 0)))
        report->column_of[ROLE_FUNCTION] = 0;
}

static int read_header(struct report *report, const char *line, size_t length)
{
    const char delimiter = find_delimiter(line);
    if (!delimiter)
        return source_fail(report->source, report->error,
                           "its columns have no delimiter; make the report with '-format csv'");
    csv_set_delim(&report->parser, (unsigned char)delimiter);
    int status = split_row(report, line, length);
    if (report->starts.count > VTUNE_COLUMNS_MAX)
        return source_fail(report->source, report->error,
                           "it has more columns than the limit of %d", VTUNE_COLUMNS_MAX);
    for (report->columns = report->starts.count; report->columns; report->columns--)
        if (*cell_at(report, (int64_t)report->columns - 1))
            break;
    assign_roles(report);
    for (uint32_t column = 0; !status && column < report->columns; column++) {
        char *title = cell_at(report, column);
        if (strncasecmp(title, EVENT_PREFIX, strlen(EVENT_PREFIX)) != 0)
            continue;
        title += strlen(EVENT_PREFIX);
        status = add_event(report, column, title + strspn(title, " "));
    }
    if (!status && (!report->events.count || report->column_of[ROLE_FUNCTION] < 0))
        return source_fail(report->source, report->error, "the header has no column '%s'",
                           report->events.count ? "Function" : EVENT_PREFIX "NAME");
    return status;
}

static const char *role_cell(const struct report *report, enum role role)
{
    return cell_at(report, report->column_of[role]);
}

static uint32_t row_thread(struct report *report)
{
    const char *name = role_cell(report, ROLE_THREAD), *tid = role_cell(report, ROLE_TID);
    char key[512];
    snprintf(key, sizeof(key), "%.32s/%s", tid, name);
    const int32_t thread = names_add(&report->threads, key, sizeof(key));
    MUST(thread >= 0);
    if ((size_t)thread < report->profile->threads.count)
        return (uint32_t)thread;
    const char *tid_in_name = strstr(name, "TID:");
    return profile_add_thread(
        report->profile,
        (struct profile_thread){.name = *name ? name : "all",
                                .process = strtoll(role_cell(report, ROLE_PID), NULL, 10),
                                .thread = strtoll(tid_in_name ? tid_in_name + 4 : tid, NULL, 10)});
}

static uint32_t row_node(const struct report *report)
{
    struct profile *profile = report->profile;
    const char *name = role_cell(report, ROLE_FUNCTION);
    const size_t known = profile->nodes.count;
    const uint32_t node = profile_child(
        profile, NODE_NONE, profile_name(profile, *name ? name : "(unnamed)", SIZE_MAX));
    if (node == known) {
        const char *module = role_cell(report, ROLE_MODULE), *file = role_cell(report, ROLE_FILE);
        profile->nodes.items[node].module = profile_text(profile, *module ? module : NULL);
        profile->nodes.items[node].file = profile_text(profile, *file ? file : NULL);
    }
    return node;
}

/* An empty cell means that there were no samples. */
static int event_count(const struct report *report, size_t metric, double *count)
{
    const struct event_column *event = &report->events.items[metric];
    const char *cell = cell_at(report, event->column);
    const struct cell_style style = {event->scale, (char)report->parser.delim_char};
    *count = 0;
    const char *problem = *cell ? cell_count(cell, style, count) : NULL;
    return problem ? source_fail(report->source, report->error, "'%.60s', under %.80s, %s", cell,
                                 report->profile->metrics.items[metric].name, problem)
                   : 0;
}

static bool says_total(const char *cell)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return false;
}

/* A spreadsheet's row of sums, which would double every total. A function may have its name. */
static bool is_total_row(const struct report *report)
{
    double count;
    return (says_total(role_cell(report, ROLE_FUNCTION)) || says_total(cell_at(report, 0))) &&
           report->profile->cells.count > 1 && event_count(report, 0, &count) == 0 && count > 0 &&
           count == report->events.items[0].total;
}

static int read_row(struct report *report, const char *line, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(chatter); i++)
        if (strncmp(line, chatter[i], strlen(chatter[i])) == 0 && line[strlen(chatter[i])] != ':')
            return 0;
    int status = split_row(report, line, length);
    size_t filled = report->starts.count;
    while (filled && !*cell_at(report, (int64_t)filled - 1))
        filled--;
    if (status || !filled || is_total_row(report))
        return status;
    if (filled > report->columns || report->starts.count < report->columns)
        return source_fail(report->source, report->error,
                           "it has %zu columns, but the header has %zu; %s", report->starts.count,
                           report->columns,
                           filled > report->columns ? "a name that holds the delimiter needs quotes"
                                                    : "is the file cut short?");
    struct profile *profile = report->profile;
    const uint32_t cell = profile_cell(profile, row_node(report), row_thread(report));
    status = profile_check_size(profile->cells.count, profile->metrics.count, report->error);
    for (uint32_t metric = 0; !status && metric < report->events.count; metric++) {
        double count;
        status = event_count(report, metric, &count);
        report->events.items[metric].total += count;
        profile_add(profile, cell, metric, count);
    }
    return status;
}

static int read_lines(struct report *report)
{
    char *line;
    int length;
    while ((length = source_line(report->source, true, &line, report->error)) > 0) {
        const int status = report->columns         ? read_row(report, line, (size_t)length)
                           : vtune_recognise(line) ? read_header(report, line, (size_t)length)
                                                   : 0;
        if (status < 0)
            return status;
    }
    if (!length && !report->profile->nodes.count)
        return error_set(report->error, ENODATA, "the VTune report has no rows");
    return length;
}

int vtune_read(struct profile *profile, struct source *source, struct error *error)
{
    struct report report = {.profile = profile, .source = source, .error = error};
    MUST(csv_init(&report.parser, 0) == 0);
    csv_set_blk_size(&report.parser, 1 << 16);
    const int status = read_lines(&report);
    csv_free(&report.parser);
    free(report.text.items);
    free(report.starts.items);
    free(report.events.items);
    names_free(&report.threads);
    if (!status)
        profile_finish(profile);
    return status;
}
