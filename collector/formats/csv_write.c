#include "formats/csv_write.h"

#include "base/must.h"
#include "formats/digits.h"
#include "formats/profile_output.h"

enum { NODE_FIELDS = 4, NS_DECIMALS = 3, METRIC_DECIMALS = 6, FIELD_ROOM = PHRASE_SHORT_BYTES + 1 };
_Static_assert(FIELD_ROOM > (int)DIGITS_ROOM, "a number and its comma fit");

static NO_INLINE char *put_slowly(struct stream *stream, char *at, const struct field *field)
{
    stream_commit(stream, at);
    if (field->type == FIELD_TEXT)
        stream_csv_cell(stream, field->text, field->length);
    else if (field->type == FIELD_PHRASE)
        stream_bytes(stream, field->text, field->length);
    else
        stream_real(stream, field->real);
    return stream_room(stream, 1);
}

ALWAYS_INLINE char *put_field(struct stream *stream, char *at, const struct field *field)
{
    if (field->type == FIELD_NULL)
        return at;
    if (field->type == FIELD_INTEGER && (uint64_t)field->integer < 10) {
        *at = (char)('0' + field->integer);
        return at + 1;
    }
    if (field->type == FIELD_INTEGER)
        return digits_integer(at, field->integer);
    if (field->type == FIELD_PHRASE && field->length <= PHRASE_SHORT_BYTES)
        return (char *)memcpy(at, field->text, PHRASE_SHORT_BYTES) + field->length;
    if (field->type == FIELD_NS && fabs(field->real) < 0x1p63)
        return digits_fixed(at, field->real, NS_DECIMALS);
    if (field->type == FIELD_METRIC && fabs(field->real) < 0x1p63)
        return digits_fixed(at, field->real, METRIC_DECIMALS);
    return put_slowly(stream, at, field);
}

int csv_row(void *context, const struct field *fields, size_t count)
{
    struct stream *stream = context;
    char *at = stream_room(stream, 0);
    for (const struct field *field = fields; field < fields + count; field++) {
        if (UNLIKELY(at > stream->buffer + STREAM_BYTES - FIELD_ROOM)) {
            stream_commit(stream, at);
            at = stream_room(stream, FIELD_ROOM);
        }
        at = put_field(stream, at, field);
        *at++ = ',';
    }
    at[-1] = '\n';
    stream_commit(stream, at);
    return stream->failed;
}

struct phrase csv_prepare(const char *text)
{
    struct phrase cell;
    struct stream scratch;
    stream_open(&scratch, MUST(open_memstream(&cell.text, &cell.length)));
    stream_csv_cell(&scratch, text, strlen(text));
    stream_flush(&scratch);
    MUST(fclose(scratch.file) == 0);
    const struct phrase padded = phrase_of(cell.text, cell.length);
    free(cell.text);
    return padded;
}

void csv_titles(struct stream *stream, const struct rows *rows, enum row_kind kind)
{
    struct names titles = {0};
    struct field fields[ROW_FIELDS_MAX];
    rows_titles(rows, kind, &titles);
    for (uint32_t i = 0; i < titles.texts.count; i++)
        fields[i] = field_text(names_text(&titles, i));
    csv_row(stream, fields, titles.texts.count);
    names_free(&titles);
}

static void put_tree_titles(struct stream *stream, const struct profile *profile)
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
    put_tree_titles(&stream, profile);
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
