/* Streamed, since a tree may have millions of nodes. */
#include <math.h>

#include "base/must.h"
#include "formats/json.h"
#include "formats/stream.h"
#include "report/tree/tree.h"

static void put_string(struct stream *out, const char *before, const char *text)
{
    stream_text(out, before);
    stream_json_string(out, text, strlen(text));
}

static void put_number(struct stream *out, const char *before, double value)
{
    stream_text(out, before);
    stream_real(out, value);
}

/* A cell's values, or the node's over all threads if `cell` is NODE_NONE. */
static void put_values(struct stream *out, const struct tree_view *view, uint32_t node,
                       uint32_t cell)
{
    for (int scope = INCLUSIVE; scope >= EXCLUSIVE; scope--) {
        stream_text(out, scope == INCLUSIVE ? ", \"inclusive\": {" : ", \"exclusive\": {");
        const char *comma = "";
        ARRAY_EACH (shown, view->metrics) {
            const struct profile_metric *first = &view->profile->metrics.items[*shown];
            for (const struct profile_metric *metric = first; metric <= first + first->run_count;
                 metric++, comma = ", ") {
                double value =
                    cell == NODE_NONE ? metric->nodes[scope][node] : metric->cells[scope][cell];
                value = metric->present && !metric->present[node] ? NAN : value;
                put_string(out, comma, metric->name);
                stream_text(out, ": ");
                /* A tick is never finer than this, and the general form is slow. */
                if (strcmp(metric->unit, "ns") == 0)
                    stream_fixed(out, value, 6);
                else
                    stream_real(out, value);
            }
        }
        stream_char(out, '}');
    }
}

static void put_spreads(struct stream *out, const struct tree_view *view, uint32_t node)
{
    stream_text(out, ", \"spread\": {");
    const char *comma = "";
    ARRAY_EACH (shown, view->metrics) {
        if (!view->profile->metrics.items[*shown].run_count)
            continue;
        put_string(out, comma, view->profile->metrics.items[*shown].name);
        put_number(out, ": ", tree_spread(view->profile, node, *shown, INCLUSIVE));
        comma = ", ";
    }
    stream_char(out, '}');
}

static void put_threads(struct stream *out, const struct tree_view *view, uint32_t node)
{
    const struct profile *profile = view->profile;
    const struct profile_node *own = &profile->nodes.items[node];
    const struct balance balance =
        profile_balance(profile, node, view->metrics.items[0], view->options->sort);
    put_number(out, ", \"imbalance\": ", balance.imbalance);
    put_number(out, ", \"imbalance_all\": ", balance.imbalance_all);
    stream_text(out, ", \"threads\": [");
    for (uint32_t cell = own->first_cell; cell < own->first_cell + own->cell_count; cell++) {
        const uint32_t thread = profile->cells.items[cell].thread;
        stream_text(out, cell > own->first_cell ? ", " : "");
        put_number(out, "{\"thread\": ", thread);
        put_number(out, ", \"tid\": ", (double)profile->threads.items[thread].thread);
        put_values(out, view, node, cell);
        stream_char(out, '}');
    }
    stream_char(out, ']');
}

static void put_node(struct stream *out, const struct tree_view *view, uint32_t node)
{
    const struct profile_node *nodes = view->profile->nodes.items, *own = &nodes[node];
    put_number(out, "{\"id\": ", own->id);
    put_number(out,
               ", \"parent\": ", own->parent == NODE_NONE ? NAN : (double)nodes[own->parent].id);
    put_number(out, ", \"level\": ", own->level);
    put_string(out, ", \"name\": ", profile_node_name(view->profile, node));
    if (view->options->label != LABEL_NAME) {
        char *label = tree_label(view, node);
        put_string(out, ", \"path\": ", label);
        free(label);
    }
    if (own->file) {
        put_string(out, ", \"file\": ", own->file);
        put_number(out, ", \"line\": ", own->line ? (double)own->line : NAN);
    }
    put_values(out, view, node, NODE_NONE);
    if (view->profile->runs.count)
        put_spreads(out, view, node);
    if (view->options->threads && view->metrics.count)
        put_threads(out, view, node);
    stream_char(out, '}');
}

static json_t *overview(const struct tree_view *view)
{
    const struct profile *profile = view->whole;
    json_t *root = json_object(), *metrics = json_put(root, "metrics", json_array());
    ARRAY_EACH (shown, view->metrics) {
        const struct profile_metric *metric = &profile->metrics.items[*shown];
        json_t *entry = json_push(metrics, json_object());
        json_put(entry, "name", json_text(metric->name));
        json_put(entry, "unit", json_text(metric->unit));
        json_put(entry, "total", json_number(profile_total(profile, *shown)));
        json_t *runs = profile->runs.count ? json_put(entry, "runs", json_array()) : NULL;
        if (runs && metric->only_run)
            json_push(runs, json_count(metric->only_run));
        for (uint32_t copy = 1; runs && copy <= metric->run_count; copy++)
            json_push(runs, json_count(metric[copy].run));
    }
    json_t *runs = json_put(root, "runs", json_array());
    ARRAY_EACH (run, profile->runs)
        json_push(runs, json_text(*run));
    json_t *threads = json_put(root, "threads", json_array());
    ARRAY_EACH (thread, profile->threads) {
        json_t *entry = json_push(threads, json_object());
        json_put(entry, "name", json_text(thread->name));
        json_put(entry, "pid", json_integer(thread->process));
        json_put(entry, "tid", json_integer(thread->thread));
    }
    json_put(root, "unmatched", json_count(profile->unmatched));
    json_put(root, "lost_events", json_count(profile->lost_events));
    json_put(root, "hidden", json_count(view->hidden));
    return root;
}

void tree_print_json(const struct tree_view *view)
{
    putchar('{');
    json_write(overview(view), stdout, JSON_EMBED);
    struct stream out;
    stream_open(&out, stdout);
    stream_text(&out, ", \"nodes\": [");
    for (size_t row = 0; row < view->rows.count && !out.failed; row++) {
        stream_text(&out, row ? ",\n" : "\n");
        put_node(&out, view, view->rows.items[row]);
    }
    stream_text(&out, "\n]}\n");
    stream_flush(&out);
}
