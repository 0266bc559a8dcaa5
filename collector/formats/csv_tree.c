#include <math.h>

#include "base/must.h"
#include "formats/profile_output.h"
#include "formats/rows.h"
#include "formats/stream.h"

enum { NODE_FIELDS = 4 };

static void put_titles(struct stream *stream, const struct profile *profile)
{
    stream_text(stream, "id,parent,level,name");
    ARRAY_EACH (metric, profile->metrics) {
        for (int scope = INCLUSIVE; scope >= EXCLUSIVE; scope--) {
            char *title;
            MUST(asprintf(&title, "%s:%s", metric->name, scope ? "inclusive" : "exclusive") >= 0);
            stream_char(stream, ',');
            stream_csv_cell(stream, title, strlen(title));
            free(title);
        }
    }
    stream_char(stream, '\n');
}

int csv_tree_write(struct profile *profile, uint32_t main_metric, FILE *file, struct error *error)
{
    (void)main_metric, (void)error;
    struct stream stream;
    stream_open(&stream, file);
    put_titles(&stream, profile);
    struct field *fields = NEW_ARRAY(struct field, NODE_FIELDS + 2 * profile->metrics.count);
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t at = 0; at < profile->nodes.count && !stream.failed; at++) {
        struct field *out = fields;
        *out++ = field_real(nodes[at].id);
        *out++ = field_real(nodes[at].level ? (double)nodes[nodes[at].parent].id : NAN);
        *out++ = field_real(nodes[at].level);
        *out++ = field_text(profile_node_name(profile, at));
        for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
            for (int scope = INCLUSIVE; scope >= EXCLUSIVE; scope--)
                *out++ = field_real(profile_value(profile, at, metric, scope));
        csv_row(&stream, fields, (size_t)(out - fields));
    }
    stream_flush(&stream);
    free(fields);
    return 0;
}
