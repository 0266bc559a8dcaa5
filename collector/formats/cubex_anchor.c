#include "formats/cubex_anchor.h"

#include <errno.h>
#include <expat.h>
#include <stdarg.h>
#include <string.h>

#include "base/must.h"
#include "formats/profile_size.h"

enum { TEXT_BYTES_MAX = 1 << 20, DEPTH_MAX = 1 << 22, CHUNK_BYTES = 1 << 16 };

enum tag {
    TAG_OTHER,
    TAG_CUBE,
    TAG_ATTR,
    TAG_METRIC,
    TAG_REGION,
    TAG_CNODE,
    TAG_GROUP,
    TAG_LOCATION,
    TAG_NAME, /* this one and the rest hold text */
    TAG_UNIQUE_NAME,
    TAG_VALUE_TYPE,
    TAG_UNIT,
    TAG_RANK,
};

static const struct {
    const char *name;
    enum tag tag;
} tags[] = {
    {"cnode", TAG_CNODE},       {"region", TAG_REGION},    {"name", TAG_NAME},
    {"location", TAG_LOCATION}, {"thread", TAG_LOCATION},  {"locationgroup", TAG_GROUP},
    {"process", TAG_GROUP},     {"rank", TAG_RANK},        {"metric", TAG_METRIC},
    {"uom", TAG_UNIT},          {"dtype", TAG_VALUE_TYPE}, {"uniq_name", TAG_UNIQUE_NAME},
    {"attr", TAG_ATTR},         {"cube", TAG_CUBE},
};

struct element {
    enum tag tag;
    uint32_t item; /* its place in the array for its tag */
};

struct region {
    uint32_t name, line;
    const char *file;
};

struct location {
    uint32_t id;
    struct profile_thread thread;
};

struct parser {
    XML_Parser xml;
    struct anchor *anchor;
    struct profile *profile;
    struct error *error;
    int status;
    ARRAY(struct element) open;
    ARRAY(char) text;
    ARRAY(struct region) regions;
    ARRAY(struct location) locations;
    struct map ids; /* tag and id -> 1 + item */
    int64_t group_rank;
};

__attribute__((format(printf, 2, 3))) static void fail(struct parser *parser, const char *format,
                                                       ...)
{
    if (parser->status)
        return;
    struct error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.text, sizeof(cause.text), format, values);
    va_end(values);
    parser->status = error_set(parser->error, EBADMSG, "line %lu: %s",
                               (unsigned long)XML_GetCurrentLineNumber(parser->xml), cause.text);
    XML_StopParser(parser->xml, XML_FALSE);
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcasecmp(*attributes, name) == 0)
            return attributes[1];
    return NULL;
}

static uint32_t id_attribute(struct parser *parser, const char **attributes, const char *name)
{
    const char *text = attribute(attributes, name) ?: "";
    char *end;
    const long long id = strtoll(text, &end, 10);
    if (end == text || *end || id < 0 || id >= NODE_NONE)
        fail(parser, "%s=\"%.40s\" is not a number from 0 to %u", name, text, NODE_NONE - 1);
    return (uint32_t)id;
}

static uint32_t define_id(struct parser *parser, const char **attributes, struct element element)
{
    const uint32_t id = id_attribute(parser, attributes, "id");
    const uint64_t key = (uint64_t)element.tag << 32 | id;
    if (map_get(&parser->ids, key))
        fail(parser, "the id %u is used twice", id);
    MUST(map_put(&parser->ids, key, (uint64_t)element.item + 1));
    return id;
}

static void start_metric(struct parser *parser, const char **attributes, struct element *element)
{
    element->item = (uint32_t)parser->anchor->metrics.count;
    if (element->item == CUBEX_METRICS_MAX)
        fail(parser, "there are more metrics than the limit of %d", CUBEX_METRICS_MAX);
    const struct anchor_metric metric = {
        .id = define_id(parser, attributes, *element),
        .type = profile_text(parser->profile, attribute(attributes, "type"))};
    MUST(ARRAY_PUSH(parser->anchor->metrics, metric));
}

static void start_region(struct parser *parser, const char **attributes, struct element *element)
{
    element->item = (uint32_t)parser->regions.count;
    define_id(parser, attributes, *element);
    const char *file = attribute(attributes, "mod");
    const long long line = strtoll(attribute(attributes, "begin") ?: "", NULL, 10);
    const struct region region = {.name = NODE_NONE,
                                  .line = line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0,
                                  .file =
                                      profile_text(parser->profile, file && *file ? file : NULL)};
    MUST(ARRAY_PUSH(parser->regions, region));
}

static void start_cnode(struct parser *parser, const char **attributes, struct element *element,
                        struct element outer)
{
    struct anchor *anchor = parser->anchor;
    element->item = (uint32_t)anchor->ends.count;
    MUST(ARRAY_PUSH(anchor->ends, 0));
    const uint32_t id = define_id(parser, attributes, *element);
    const uint32_t callee = id_attribute(parser, attributes, "calleeId");
    const uint64_t found = map_get(&parser->ids, (uint64_t)TAG_REGION << 32 | callee);
    if (!found || parser->regions.items[found - 1].name == NODE_NONE)
        fail(parser, "cnode %u calls region %u, which is %s", id, callee,
             found ? "without a name" : "not defined");
    if (element->item == PROFILE_CELLS_MAX)
        fail(parser, "there are more cnodes than the limit of %d", PROFILE_CELLS_MAX);
    if (parser->status || (anchor->joined && element->item == 0))
        return;
    const struct region *region = &parser->regions.items[found - 1];
    const uint32_t parent = outer.tag == TAG_CNODE ? outer.item - anchor->joined : NODE_NONE;
    const uint32_t added = profile_append(parser->profile, parent, region->name);
    struct profile_node *node = &parser->profile->nodes.items[added];
    node->id = id - anchor->joined;
    node->file = region->file;
    node->line = region->line;
}

static void start_location(struct parser *parser, const char **attributes, struct element *element)
{
    element->item = (uint32_t)parser->locations.count;
    const struct location location = {define_id(parser, attributes, *element),
                                      {.process = parser->group_rank}};
    MUST(ARRAY_PUSH(parser->locations, location));
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct parser *parser = context;
    struct element element = {TAG_OTHER, 0};
    for (size_t i = 0; i < COUNT_OF(tags) && !element.tag; i++)
        if (*name == *tags[i].name && strcmp(name, tags[i].name) == 0)
            element.tag = tags[i].tag;
    const struct element outer = parser->open.items[parser->open.count - 1];
    if (parser->open.count == 1 && element.tag != TAG_CUBE)
        fail(parser, "the root element is <%.40s>, not <cube>", name);
    if (parser->open.count == DEPTH_MAX)
        fail(parser, "elements nest deeper than the limit of %d", DEPTH_MAX);
    if (element.tag == TAG_METRIC)
        start_metric(parser, attributes, &element);
    else if (element.tag == TAG_REGION)
        start_region(parser, attributes, &element);
    else if (element.tag == TAG_CNODE)
        start_cnode(parser, attributes, &element, outer);
    else if (element.tag == TAG_LOCATION)
        start_location(parser, attributes, &element);
    else if (element.tag == TAG_ATTR && !parser->anchor->ends.count)
        parser->anchor->joined |= strcmp(attribute(attributes, "key") ?: "", CUBEX_JOINED_KEY) == 0;
    parser->text.count = 0;
    MUST(ARRAY_PUSH(parser->open, element));
}

static void take_text(void *context, const char *text, int length)
{
    struct parser *parser = context;
    if (parser->open.items[parser->open.count - 1].tag < TAG_NAME)
        return;
    if (parser->text.count + (size_t)length > TEXT_BYTES_MAX) {
        fail(parser, "a name is longer than the limit of %s", units_bytes(TEXT_BYTES_MAX).text);
        return;
    }
    MUST(ARRAY_RESERVE(parser->text, parser->text.count + (size_t)length + 1));
    memcpy(parser->text.items + parser->text.count, text, (size_t)length);
    parser->text.count += (size_t)length;
}

static void set_field(struct parser *parser, struct element owner, enum tag field, const char *text)
{
    struct profile *profile = parser->profile;
    if (owner.tag == TAG_METRIC) {
        struct anchor_metric *metric = &parser->anchor->metrics.items[owner.item];
        if (field == TAG_UNIQUE_NAME)
            metric->name = profile_text(profile, text);
        else if (field == TAG_VALUE_TYPE)
            metric->value_type = profile_text(profile, text);
        else if (field == TAG_UNIT)
            metric->unit = profile_text(profile, text);
    } else if (owner.tag == TAG_REGION && field == TAG_NAME) {
        parser->regions.items[owner.item].name = profile_name(profile, text, SIZE_MAX);
    } else if (owner.tag == TAG_LOCATION && field == TAG_NAME) {
        parser->locations.items[owner.item].thread.name = profile_text(profile, text);
    } else if (owner.tag == TAG_LOCATION && field == TAG_RANK) {
        parser->locations.items[owner.item].thread.thread = strtoll(text, NULL, 10);
    } else if (owner.tag == TAG_GROUP && field == TAG_RANK) {
        parser->group_rank = strtoll(text, NULL, 10);
    }
}

static void end_element(void *context, const char *name)
{
    (void)name;
    struct parser *parser = context;
    const struct element element = parser->open.items[--parser->open.count];
    if (element.tag == TAG_CNODE)
        parser->anchor->ends.items[element.item] = (uint32_t)parser->anchor->ends.count;
    if (element.tag < TAG_NAME)
        return;
    MUST(ARRAY_PUSH(parser->text, '\0'));
    set_field(parser, parser->open.items[parser->open.count - 1], element.tag, parser->text.items);
    parser->text.count = 0;
}

static void refuse_doctype(void *context, const char *name, const char *system_id,
                           const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    fail(context, "Cube files have no DOCTYPE");
}

static void feed(struct parser *parser, const void *bytes, size_t size, bool last)
{
    if (XML_Parse(parser->xml, bytes, (int)size, last) != XML_STATUS_OK)
        fail(parser, "%s", XML_ErrorString(XML_GetErrorCode(parser->xml)));
}

static void feed_gzip(struct parser *parser, const uint8_t *bytes, size_t size)
{
    uint8_t plain[CHUNK_BYTES];
    z_stream stream = {.next_in = (uint8_t *)bytes, .avail_in = (uInt)size};
    MUST(inflateInit2(&stream, MAX_WBITS + 16) == Z_OK);
    for (int code = Z_OK; code == Z_OK && !parser->status;) {
        stream.next_out = plain;
        stream.avail_out = sizeof(plain);
        code = inflate(&stream, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END)
            fail(parser, "the gzip data is damaged or cut short");
        else if (stream.total_out > CUBEX_ANCHOR_BYTES_MAX)
            fail(parser, "the gzip data is larger than it declares");
        else
            feed(parser, plain, sizeof(plain) - stream.avail_out, code == Z_STREAM_END);
    }
    inflateEnd(&stream);
}

static int parse(struct parser *parser, const uint8_t *bytes, size_t size)
{
    const bool gzipped = size > 10 && bytes[0] == 0x1f && bytes[1] == 0x8b;
    uint32_t declared = 0; /* gzip's last word is the plain size */
    if (gzipped)
        memcpy(&declared, bytes + size - sizeof(declared), sizeof(declared));
    if (MAX(size, le32toh(declared)) > CUBEX_ANCHOR_BYTES_MAX)
        return error_set(parser->error, EFBIG, "it is %slarger than the limit of %s",
                         gzipped ? "cut short, or " : "", units_bytes(CUBEX_ANCHOR_BYTES_MAX).text);
    if (gzipped)
        feed_gzip(parser, bytes, size);
    for (size_t at = 0; !gzipped && !parser->status && at <= size; at += CHUNK_BYTES)
        feed(parser, bytes + at, MIN(size - at, CHUNK_BYTES), size - at < CHUNK_BYTES);
    return parser->status;
}

static int by_id(const void *a, const void *b)
{
    const uint32_t left = ((const struct location *)a)->id,
                   right = ((const struct location *)b)->id;
    return (left > right) - (left < right);
}

int anchor_read(struct anchor *anchor, struct profile *profile, const uint8_t *bytes, size_t size,
                struct error *error)
{
    struct parser parser = {
        .xml = MUST(XML_ParserCreate(NULL)), .anchor = anchor, .profile = profile, .error = error};
    MUST(ARRAY_PUSH(parser.open, (struct element){0}));
    XML_SetUserData(parser.xml, &parser);
    XML_SetElementHandler(parser.xml, start_element, end_element);
    XML_SetCharacterDataHandler(parser.xml, take_text);
    XML_SetStartDoctypeDeclHandler(parser.xml, refuse_doctype);
    const int status = parse(&parser, bytes, size);
    if (parser.locations.count)
        qsort(parser.locations.items, parser.locations.count, sizeof(struct location), by_id);
    ARRAY_EACH (location, parser.locations)
        profile_add_thread(profile, location->thread);
    XML_ParserFree(parser.xml);
    free(parser.open.items);
    free(parser.text.items);
    free(parser.regions.items);
    free(parser.locations.items);
    map_free(&parser.ids);
    return status;
}

void anchor_free(struct anchor *anchor)
{
    free(anchor->metrics.items);
    free(anchor->ends.items);
    *anchor = (struct anchor){0};
}
