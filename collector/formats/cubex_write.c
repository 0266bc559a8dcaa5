/* Writes the plainest form that Cube's readers take: one root, little-endian, a sparse index that
 * lists every row, no compression, and anchor.xml last. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/must.h"
#include "formats/cubex.h"
#include "formats/escape.h"
#include "formats/profile_output.h"
#include "formats/profile_size.h"
#include "formats/stream.h"
#include "formats/tar.h"

struct writer {
    const struct profile *profile;
    struct stream stream;
    uint32_t joined; /* 1 if a cnode above the roots comes first */
    uint32_t cnodes;
    uint32_t *positions[SCOPE_COUNT];
};

/* How a metric is stored. */
struct layout {
    enum profile_scope scope;
    const char *value_type;
    bool integer;
};

/* The scope that the input gave is stored, so that the other is derived from it as before. Where it
 * gave both, an unknown exclusive value must not make the inclusive ones above it unknown too. */
static enum profile_scope choose_scope(const struct profile *profile,
                                       const struct profile_metric *metric)
{
    if (metric->given != SCOPE_COUNT)
        return metric->given;
    for (size_t cell = 0; metric->combine == COMBINE_SUM && cell < profile->cells.count; cell++)
        if (isnan(metric->cells[EXCLUSIVE][cell]))
            return INCLUSIVE;
    return EXCLUSIVE;
}

static struct layout choose_layout(const struct profile *profile,
                                   const struct profile_metric *metric)
{
    const enum profile_scope scope = choose_scope(profile, metric);
    if (metric->combine != COMBINE_SUM)
        return (struct layout){scope, metric->combine == COMBINE_MIN ? "MINDOUBLE" : "MAXDOUBLE",
                               false};
    bool integer = metric->whole, negative = false;
    for (size_t cell = 0; integer && cell < profile->cells.count; cell++) {
        integer = fabs(metric->cells[scope][cell]) < 0x1p63;
        negative |= metric->cells[scope][cell] < 0;
    }
    /* Readers clamp what they derive from unsigned inclusive values. */
    const bool is_unsigned = !negative && (metric->never_negative || scope == EXCLUSIVE);
    return (struct layout){scope, !integer ? "DOUBLE" : is_unsigned ? "UINT64" : "INT64", integer};
}

static void put_xml(FILE *xml, const char *before, const char *text, const char *after)
{
    static const struct escapes xml_escapes = {"\\x",
                                               {['&'] = "&amp;",
                                                ['<'] = "&lt;",
                                                ['>'] = "&gt;",
                                                ['"'] = "&quot;",
                                                ['\t'] = "&#9;",
                                                ['\n'] = "&#10;",
                                                ['\r'] = "&#13;"}};
    char *escaped = escape_text(text, strlen(text), &xml_escapes);
    fputs(before, xml);
    fputs(escaped, xml);
    fputs(after, xml);
    free(escaped);
}

static void put_metrics(FILE *xml, const struct profile *profile)
{
    for (size_t id = 0; id < profile->metrics.count; id++) {
        const struct profile_metric *metric = &profile->metrics.items[id];
        const struct layout layout = choose_layout(profile, metric);
        fprintf(xml, "<metric id=\"%zu\" type=\"%s\">", id,
                layout.scope == INCLUSIVE ? "INCLUSIVE" : "EXCLUSIVE");
        put_xml(xml, "<disp_name>", metric->name, "</disp_name>");
        put_xml(xml, "<uniq_name>", metric->name, "</uniq_name>");
        put_xml(xml, "<dtype>", layout.value_type, "</dtype>");
        put_xml(xml, "<uom>", metric->unit, "</uom><url></url><descr></descr></metric>\n");
    }
}

static void put_region(FILE *xml, uint32_t id, const char *name, const char *file, uint32_t line)
{
    fprintf(xml, "<region id=\"%u\" begin=\"%" PRId64 "\" end=\"-1\"", id,
            line ? (int64_t)line : -1);
    put_xml(xml, " mod=\"", file ?: "", "\">");
    put_xml(xml, "<name>", name, "</name>");
    put_xml(xml, "<mangled_name>", name,
            "</mangled_name><paradigm>user</paradigm><role>function</role><url></url>"
            "<descr></descr></region>\n");
}

/* Returns each node's region. Nodes of one name share a region if they are from one place. */
static uint32_t *put_regions(FILE *xml, const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t *regions = NEW_ARRAY(uint32_t, profile->nodes.count), count = writer->joined;
    const struct profile_node **latest =
        NEW_ARRAY(const struct profile_node *, profile->names.texts.count);
    if (writer->joined)
        put_region(xml, 0, "(all)", NULL, 0);
    for (uint32_t at = 0; at < profile->nodes.count; at++) {
        const struct profile_node *node = &nodes[at], *twin = latest[node->name];
        const bool shared = twin && twin->file == node->file && twin->line == node->line;
        regions[at] = shared ? regions[twin - nodes] : count++;
        latest[node->name] = node;
        if (!shared)
            put_region(xml, regions[at], profile_node_name(profile, at), node->file, node->line);
    }
    free(latest);
    return regions;
}

static void put_program(FILE *xml, const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    uint32_t *regions = put_regions(xml, writer), open = 0;
    /* Cube wants ids without gaps. */
    bool keep_ids = true;
    ARRAY_EACH (node, profile->nodes)
        keep_ids &= node->id < profile->nodes.count;
    if (writer->joined)
        fputs("<cnode id=\"0\" calleeId=\"0\">\n", xml);
    for (uint32_t at = 0; at < profile->nodes.count; at++, open++) {
        const struct profile_node *node = &profile->nodes.items[at];
        for (; open > node->level; open--)
            fputs("</cnode>\n", xml);
        fprintf(xml, "<cnode id=\"%u\" calleeId=\"%u\">\n",
                (keep_ids ? node->id : at) + writer->joined, regions[at]);
    }
    for (open += writer->joined; open; open--)
        fputs("</cnode>\n", xml);
    free(regions);
}

static void put_system(FILE *xml, const struct profile *profile)
{
    const struct profile_thread *threads = profile->threads.items;
    fputs("<systemtreenode Id=\"0\"><name>machine</name><class>machine</class>\n", xml);
    for (size_t id = 0, groups = 0; id < profile->threads.count; id++) {
        const int64_t process = threads[id].process;
        if (!id || threads[id - 1].process != process)
            fprintf(xml,
                    "<locationgroup Id=\"%zu\"><name>process %" PRId64 "</name><rank>%" PRId64
                    "</rank><type>process</type>\n",
                    groups++, process, process);
        fprintf(xml, "<location Id=\"%zu\">", id);
        put_xml(xml, "<name>", threads[id].name, "</name>");
        fprintf(xml, "<rank>%" PRId64 "</rank><type>thread</type></location>\n",
                threads[id].thread);
        if (id + 1 == profile->threads.count || threads[id + 1].process != process)
            fputs("</locationgroup>\n", xml);
    }
    fputs("</systemtreenode>\n<topologies></topologies>\n", xml);
}

static char *make_anchor(const struct writer *writer, size_t *size)
{
    char *text;
    FILE *xml = MUST(open_memstream(&text, size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n"
          "<attr key=\"Creator\" value=\"nanolap " NANOLAP_VERSION "\"/>\n",
          xml);
    if (writer->joined)
        fputs("<attr key=\"" CUBEX_JOINED_KEY "\" value=\"1\"/>\n", xml);
    fputs("<doc><mirrors></mirrors></doc>\n<metrics>\n", xml);
    put_metrics(xml, writer->profile);
    fputs("</metrics>\n<program>\n", xml);
    put_program(xml, writer);
    fputs("</program>\n<system>\n", xml);
    put_system(xml, writer->profile);
    fputs("</system>\n</cube>\n", xml);
    MUST(!ferror(xml) && fclose(xml) == 0);
    return text;
}

static void member_begin(struct stream *stream, const char *name, uint64_t size)
{
    char block[TAR_BLOCK_BYTES];
    tar_header(block, name, size);
    stream_bytes(stream, block, sizeof(block));
}

static void put_zeros(struct stream *stream, size_t count)
{
    while (count--)
        stream_char(stream, '\0');
}

static void put_little(struct stream *stream, uint64_t value, size_t bytes)
{
    value = htole64(value);
    stream_bytes(stream, (const char *)&value, bytes);
}

static void put_index(struct writer *writer, size_t id)
{
    struct stream *stream = &writer->stream;
    char name[32];
    snprintf(name, sizeof(name), "%zu.index", id);
    const uint64_t size = CUBEX_INDEX_HEADER_BYTES + 4 + UINT64_C(4) * writer->cnodes;
    member_begin(stream, name, size);
    stream_text(stream, CUBEX_INDEX_MAGIC);
    put_little(stream, 1, 4); /* the byte order */
    put_little(stream, 0, 2); /* the version */
    put_little(stream, CUBEX_SPARSE, 1);
    put_little(stream, writer->cnodes, 4);
    for (uint32_t position = 0; position < writer->cnodes; position++)
        put_little(stream, position, 4);
    put_zeros(stream, tar_padding(size));
}

/* Combines a node's values into `row`, which has one for each thread. */
static void row_add(double *row, const struct profile *profile, const struct profile_metric *metric,
                    uint32_t at, enum profile_scope scope)
{
    const struct profile_node *node = &profile->nodes.items[at];
    for (uint32_t cell = node->first_cell; cell < node->first_cell + node->cell_count; cell++) {
        double *value = &row[profile->cells.items[cell].thread];
        *value = metric_combine(metric, *value, metric->cells[scope][cell]);
    }
}

static void put_data(struct writer *writer, size_t id)
{
    const struct profile *profile = writer->profile;
    const struct profile_metric *metric = &profile->metrics.items[id];
    const struct layout layout = choose_layout(profile, metric);
    const size_t threads = profile->threads.count;
    const uint64_t size = strlen(CUBEX_DATA_MAGIC) + sizeof(double) * threads * writer->cnodes;
    char name[32];
    snprintf(name, sizeof(name), "%zu.data", id);
    member_begin(&writer->stream, name, size);
    stream_text(&writer->stream, CUBEX_DATA_MAGIC);
    double *row = NEW_ARRAY(double, threads);
    for (uint32_t position = 0; position < writer->cnodes; position++) {
        const uint32_t cnode = writer->positions[layout.scope][position];
        for (size_t thread = 0; thread < threads; thread++)
            row[thread] = metric_identity(metric);
        if (cnode >= writer->joined)
            row_add(row, profile, metric, cnode - writer->joined, layout.scope);
        else if (layout.scope == INCLUSIVE)
            PROFILE_EACH_CHILD(root, profile, NODE_NONE)
        row_add(row, profile, metric, root, INCLUSIVE);
        for (size_t thread = 0; thread < threads; thread++) {
            uint64_t bits;
            memcpy(&bits, &row[thread], sizeof(bits));
            put_little(&writer->stream, layout.integer ? (uint64_t)llround(row[thread]) : bits, 8);
        }
    }
    free(row);
    put_zeros(&writer->stream, tar_padding(size));
}

static void put_archive(struct writer *writer, const char *anchor, size_t anchor_bytes)
{
    const struct profile *profile = writer->profile;
    uint32_t *ends = NEW_ARRAY(uint32_t, writer->cnodes);
    ends[0] = writer->cnodes;
    for (size_t node = 0; node < profile->nodes.count; node++)
        ends[node + writer->joined] = profile->nodes.items[node].end + writer->joined;
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        writer->positions[scope] = cubex_positions(ends, writer->cnodes, scope);
    for (size_t id = 0; id < profile->metrics.count && !writer->stream.failed; id++) {
        put_data(writer, id);
        put_index(writer, id);
    }
    member_begin(&writer->stream, "anchor.xml", anchor_bytes);
    stream_bytes(&writer->stream, anchor, anchor_bytes);
    put_zeros(&writer->stream, tar_padding(anchor_bytes) + 2 * TAR_BLOCK_BYTES);
    stream_flush(&writer->stream);
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        free(writer->positions[scope]);
    free(ends);
}

int cubex_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error)
{
    (void)metric;
    int status = profile_check_size(profile->nodes.count * profile->threads.count,
                                    profile->metrics.count, error);
    if (status < 0)
        return status;
    struct writer writer = {.profile = profile};
    writer.joined = !profile->nodes.count || profile->nodes.items[0].end < profile->nodes.count;
    writer.cnodes = (uint32_t)profile->nodes.count + writer.joined;
    stream_open(&writer.stream, file);
    size_t anchor_bytes;
    char *anchor = make_anchor(&writer, &anchor_bytes);
    if (anchor_bytes > CUBEX_ANCHOR_BYTES_MAX)
        status = error_set(error, EFBIG, "its anchor.xml would be larger than the limit of %s",
                           units_bytes(CUBEX_ANCHOR_BYTES_MAX).text);
    else
        put_archive(&writer, anchor, anchor_bytes);
    free(anchor);
    return status;
}
