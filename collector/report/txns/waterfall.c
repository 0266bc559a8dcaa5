#include <inttypes.h>
#include <math.h>

#include "base/must.h"
#include "base/units.h"
#include "report/metrics_text.h"
#include "report/term.h"
#include "report/txns/contrast.h"

enum { BAR_COLUMNS = 28, LABEL_COLUMNS = 34, VIA_SHOWN = 4 };

static const char *point_name(const struct timeline *timeline, uint32_t index)
{
    return names_text(timeline->catalog->names, timeline->points[index].name);
}

/* The name, with the values or the tag. */
static struct term_text point_label(const struct timeline *timeline, uint32_t index)
{
    const struct point *point = &timeline->points[index];
    struct term_text label;
    char *out = label.text + sprintf(label.text, "%.400s", point_name(timeline, index));
    for (uint32_t i = 0; i < kinds[point->kind].data_values; i++)
        out += sprintf(out, "%c%" PRId64, i ? ',' : '=', point->data[i]);
    if (point->kind == KIND_TAG)
        out += sprintf(out, "=\"%.*s\"", TAG_BYTES, point->tag);
    if (point->waited)
        sprintf(out, " (hand-off)");
    return label;
}

static struct term_text signed_duration(double ns)
{
    struct term_text shown;
    sprintf(shown.text, "%s%s", ns >= 0.5 ? "+" : "", units_duration(rint(ns) + 0.0).text);
    return shown;
}

/* Even the shortest stretch gets a mark, to show where it falls. */
static struct term_text bar_text(double from_ns, double ns, double scale_ns)
{
    const double scale = scale_ns > 0 ? BAR_COLUMNS / scale_ns : 0;
    const int start = MIN((int)rint(from_ns * scale), BAR_COLUMNS - 1);
    const int length = (int)rint((from_ns + ns) * scale) - start;
    struct term_text bar;
    sprintf(bar.text, "%*s%.200s", start, "",
            length > 0 && ns * scale >= 0.5 ? term_bar(1, length).text : "|");
    return bar;
}

/* The row that does most to make the totals differ; NULL if they do not. */
static const struct contrast_row *row_to_blame(const struct contrast *contrast)
{
    const double excess_ns = timeline_total_ns(contrast->subject) - contrast->reference_total_ns;
    const struct contrast_row *worst = NULL;
    double most = 0;
    ARRAY_EACH (row, contrast->rows) {
        const double weight = (row->ns - row->reference_ns) * excess_ns;
        if (weight > most) {
            most = weight;
            worst = row;
        }
    }
    return worst;
}

/* The points inside a stretch, which only one of the two transactions has. */
static void via_add(struct table *table, const struct timeline *timeline, struct stretch stretch)
{
    const uint32_t count = stretch.to - stretch.from - 1;
    for (uint32_t i = 1; i <= MIN(count, VIA_SHOWN); i++, table_end_row(table))
        table_cell(table, STYLE_DIM, "  only #%" PRIu64 ": %s", timeline->id,
                   point_name(timeline, stretch.from + i));
    if (count > VIA_SHOWN)
        table_cell(table, STYLE_DIM, "  and %s", term_plural(count - VIA_SHOWN, "more point").text);
    table_end_row(table);
}

static void label_add(struct table *table, enum style style, const struct contrast *contrast,
                      uint32_t at, uint32_t other_at)
{
    const struct timeline *subject = contrast->subject, *other = contrast->other;
    const bool differs = other && other->points[other_at].name != subject->points[at].name;
    table_cell(table, style, "%s%s%s%s", at ? "-> " : "",
               differs ? point_name(other, other_at) : "", differs ? " / " : "",
               other ? point_name(subject, at) : point_label(subject, at).text);
}

/* The reference comes first between two transactions, so that they read in the order named. */
static void times_add(struct table *table, enum style style, const struct contrast *contrast,
                      double ns, double reference_ns)
{
    const double first = contrast->other ? reference_ns : ns;
    const double second = contrast->other ? ns : reference_ns;
    table_cell(table, style, "%s", units_duration(first).text);
    table_cell(table, style, "%s", units_duration(second).text);
    table_cell(table, style, "%s", signed_duration(ns - reference_ns).text);
}

static void columns_add(struct table *table, const struct contrast *contrast)
{
    struct label first = {"took"}, second = {"median"};
    if (contrast->other) {
        sprintf(first.text, "#%" PRIu64, contrast->other->id);
        sprintf(second.text, "#%" PRIu64, contrast->subject->id);
    }
    table_column(table, ALIGN_LEFT, "point");
    table_column(table, ALIGN_RIGHT, first.text);
    table_column(table, ALIGN_RIGHT, second.text);
    table_column(table, ALIGN_RIGHT, "difference");
    table_column(table, ALIGN_LEFT, contrast->other ? second.text : "");
}

static void rows_print(const struct contrast *contrast)
{
    const struct timeline *subject = contrast->subject;
    const struct contrast_row *worst = row_to_blame(contrast);
    const double total_ns = timeline_total_ns(subject);
    struct table table = {.indent = 2, .overhang = true, .fixed_last = true};
    columns_add(&table, contrast);
    label_add(&table, STYLE_PLAIN, contrast, 0, 0);
    table_end_row(&table);
    ARRAY_EACH (row, contrast->rows) {
        const enum style style = row == worst ? STYLE_WARN : STYLE_PLAIN;
        if (contrast->other) {
            via_add(&table, contrast->other, row->other);
            via_add(&table, subject, row->subject);
        }
        label_add(&table, style, contrast, row->subject.to, row->other.to);
        times_add(&table, style, contrast, row->ns, row->reference_ns);
        table_cell(&table, STYLE_ACCENT, "%s",
                   bar_text(timeline_ns(subject, 0, row->subject.from), row->ns, total_ns).text);
    }
    table_cell(&table, STYLE_BOLD, "total");
    times_add(&table, STYLE_BOLD, contrast, total_ns, contrast->reference_total_ns);
    table_print(&table);
}

static struct term_text count_text(const struct timeline *timeline, struct stretch stretch,
                                   uint32_t counter)
{
    const int64_t delta = timeline_delta(timeline, stretch.from, stretch.to, counter);
    return term_number(delta == COUNTER_NONE ? NAN : (double)delta);
}

static void counts_add(struct table *table, enum style style, const struct contrast *contrast,
                       const struct contrast_row *row, struct stretch counters)
{
    for (uint32_t i = counters.from; i < counters.to; i++)
        table_cell(table, style, "%s%s%s",
                   contrast->other ? count_text(contrast->other, row->other, i).text : "",
                   contrast->other ? " / " : "",
                   count_text(contrast->subject, row->subject, i).text);
}

/* As many as fit across, from `first`. Returns the next. */
static uint32_t counters_print(const struct contrast *contrast, uint32_t first)
{
    const struct timeline *subject = contrast->subject, *other = contrast->other;
    struct table table = {.indent = 2, .overhang = true};
    table_column(&table, ALIGN_LEFT, "counts");
    struct stretch counters = {first, first};
    for (int room = TERM_COLUMNS - LABEL_COLUMNS; counters.to < subject->catalog->counter_count;
         counters.to++) {
        const struct term_text title = term_text(subject->catalog->counters[counters.to], 48);
        room -= MAX(term_width(title.text), other ? 17 : 7) + 2;
        if (room < 0)
            break;
        table_column(&table, ALIGN_RIGHT, title.text);
    }
    ARRAY_EACH (row, contrast->rows) {
        table_cell(&table, STYLE_PLAIN, "-> %s", point_name(subject, row->subject.to));
        counts_add(&table, STYLE_PLAIN, contrast, row, counters);
    }
    const struct contrast_row whole = {.subject = {0, subject->count - 1},
                                       .other = {0, other ? other->count - 1 : 0}};
    table_cell(&table, STYLE_BOLD, "total");
    counts_add(&table, STYLE_BOLD, contrast, &whole, counters);
    putchar('\n');
    table_print(&table);
    return counters.to;
}

static void heading_print(const struct timeline *timeline)
{
    const uint32_t first = timeline->points[0].tid,
                   last = timeline->points[timeline->count - 1].tid;
    char threads[48];
    sprintf(threads, first == last ? "thread %u" : "thread %u to %u", first, last);
    term_say(STYLE_BOLD, "Transaction #%" PRIu64 ": %s, starting at %.6f s, in process %u, %s",
             timeline->id, units_duration(timeline_total_ns(timeline)).text,
             timeline_start_ns(timeline) / 1e9, timeline->pid, threads);
}

static void verdict_print(const struct contrast *contrast)
{
    const struct timeline *subject = contrast->subject;
    const struct contrast_row *worst = row_to_blame(contrast);
    char reference[128];
    if (contrast->other)
        sprintf(reference, "#%" PRIu64, contrast->other->id);
    else
        strcpy(reference, "its route's median");
    if (isnan(contrast->reference_total_ns))
        term_say(STYLE_PLAIN, "Its route is past the limit on routes, so it has no medians.");
    else if (!contrast->other && contrast->route->total.ns.count == 1)
        term_say(STYLE_PLAIN, "It is the only one on its route. --diff sets it beside another.");
    else if (worst && contrast->reference_total_ns > 0)
        term_say(STYLE_PLAIN, "That is %sx %s. It differs most in %s -> %s.",
                 term_number(timeline_total_ns(subject) / contrast->reference_total_ns).text,
                 reference, point_name(subject, worst->subject.from),
                 point_name(subject, worst->subject.to));
}

void contrast_print_text(const struct contrast *contrast)
{
    if (contrast->other)
        heading_print(contrast->other);
    heading_print(contrast->subject);
    verdict_print(contrast);
    putchar('\n');
    rows_print(contrast);
    for (uint32_t next = 0; next < contrast->subject->catalog->counter_count;)
        next = counters_print(contrast, next);
    metrics_print_timeline(contrast->subject);
}
