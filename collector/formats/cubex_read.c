#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/must.h"
#include "formats/cubex_anchor.h"
#include "formats/profile_size.h"
#include "formats/tar.h"

#define COMPRESSED_MAGIC "Z" CUBEX_DATA_MAGIC
/* A difference of counter readings that came out below 0 is stored just under 2^64. */
#define WRAPPED_MIN (UINT64_MAX - UINT32_MAX)

enum { BLOCK_ENTRY_BYTES = 24 };

enum encoding { SIGNED, UNSIGNED, REAL };

static const struct value_type {
    const char *name;
    uint8_t bytes;
    enum encoding encoding;
    enum profile_combine combine;
} value_types[] = {
    {"INT8", 1, SIGNED, COMBINE_SUM},    {"UINT8", 1, UNSIGNED, COMBINE_SUM},
    {"INT16", 2, SIGNED, COMBINE_SUM},   {"UINT16", 2, UNSIGNED, COMBINE_SUM},
    {"INT32", 4, SIGNED, COMBINE_SUM},   {"UINT32", 4, UNSIGNED, COMBINE_SUM},
    {"INT64", 8, SIGNED, COMBINE_SUM},   {"UINT64", 8, UNSIGNED, COMBINE_SUM},
    {"INTEGER", 8, SIGNED, COMBINE_SUM}, {"DOUBLE", 8, REAL, COMBINE_SUM},
    {"FLOAT", 8, REAL, COMBINE_SUM},     {"MINDOUBLE", 8, REAL, COMBINE_MIN},
    {"MAXDOUBLE", 8, REAL, COMBINE_MAX},
};

struct cube {
    struct profile *profile;
    struct error *error;
    struct tar tar;
    struct anchor anchor;
    uint32_t *positions[SCOPE_COUNT];
};

/* One metric's two members. */
struct table {
    const struct value_type *type;
    uint32_t metric;
    bool big_endian;
    uint32_t rows;
    const uint8_t *positions; /* NULL if there is a row for each */
    size_t row_bytes;
    uint64_t wrapped;
};

ALWAYS_INLINE uint64_t load(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

static double load_value(struct table *table, const uint8_t *bytes)
{
    const size_t size = table->type->bytes, spare_bits = 64 - 8 * size;
    const uint64_t bits =
        size == 8 ? load(bytes, 8, table->big_endian) : load(bytes, size, table->big_endian);
    if (table->type->encoding == SIGNED)
        return (double)((int64_t)(bits << spare_bits) >> spare_bits);
    if (table->type->encoding == UNSIGNED) {
        table->wrapped += bits >= WRAPPED_MIN;
        return bits >= WRAPPED_MIN ? 0 : (double)bits;
    }
    double real;
    memcpy(&real, &bits, sizeof(real));
    return isfinite(real) ? real : NAN;
}

static bool starts_with(const struct tar_member *member, const char *magic)
{
    return member->size >= strlen(magic) && memcmp(member->bytes, magic, strlen(magic)) == 0;
}

static int read_index(const struct cube *cube, struct table *table, const struct tar_member *index)
{
    if (!starts_with(index, CUBEX_INDEX_MAGIC) || index->size < CUBEX_INDEX_HEADER_BYTES)
        return error_set(cube->error, EBADMSG, "it lacks the header " CUBEX_INDEX_MAGIC);
    const uint8_t *order = index->bytes + strlen(CUBEX_INDEX_MAGIC);
    table->big_endian = order[0] != 1;
    if (load(order, 4, table->big_endian) != 1)
        return error_set(cube->error, EBADMSG, "its byte order mark is damaged");
    const uint8_t format = index->bytes[CUBEX_INDEX_HEADER_BYTES - 1];
    const uint32_t nodes = table->rows = (uint32_t)cube->anchor.ends.count;
    if (format == CUBEX_DENSE)
        return 0;
    if (format != CUBEX_SPARSE)
        return error_set(cube->error, EBADMSG, "its format is %u, not sparse (1) or dense (3)",
                         format);
    const size_t words = (index->size - CUBEX_INDEX_HEADER_BYTES) / 4;
    if (words)
        table->rows = (uint32_t)load(index->bytes + CUBEX_INDEX_HEADER_BYTES, 4, table->big_endian);
    if (table->rows >= words)
        return error_set(cube->error, EBADMSG, "its %zu bytes are too few for %u rows", index->size,
                         table->rows);
    table->positions = index->bytes + CUBEX_INDEX_HEADER_BYTES + 4;
    bool *seen = NEW_ARRAY(bool, nodes);
    int status = 0;
    for (size_t row = 0; !status && row < table->rows; row++) {
        const uint64_t position = load(table->positions + 4 * row, 4, table->big_endian);
        if (position >= nodes || seen[position])
            status =
                error_set(cube->error, EBADMSG, "row %zu has position %" PRIu64 ", which is %s",
                          row, position, position < nodes ? "repeated" : "past the last cnode");
        else
            seen[position] = true;
    }
    free(seen);
    return status;
}

/* Every node has a cell for each thread, in order. */
static void add_rows(const struct cube *cube, struct table *table, const uint8_t *values)
{
    struct profile *profile = cube->profile;
    const uint32_t *node_at = cube->positions[profile->metrics.items[table->metric].given];
    const uint32_t threads = (uint32_t)profile->threads.count;
    for (size_t row = 0; row < table->rows; row++, values += table->row_bytes) {
        const uint32_t cnode =
            node_at[table->positions ? load(table->positions + 4 * row, 4, table->big_endian)
                                     : row];
        for (uint32_t thread = 0; cnode >= cube->anchor.joined && thread < threads; thread++)
            profile_add(profile, (cnode - cube->anchor.joined) * threads + thread, table->metric,
                        load_value(table, values + (size_t)thread * table->type->bytes));
    }
}

/* A table of (plain offset, packed offset, packed size), and then a zlib stream for each row. */
static int inflate_rows(const struct cube *cube, const struct table *table,
                        const struct tar_member *data, uint8_t *plain, size_t plain_bytes)
{
    const uint8_t *entry = data->bytes + strlen(COMPRESSED_MAGIC), *end = data->bytes + data->size;
    const uint64_t blocks = end - entry < 8 ? UINT64_MAX : load(entry, 8, table->big_endian);
    if (end - entry < 8 || blocks > (size_t)(end - entry - 8) / BLOCK_ENTRY_BYTES)
        return error_set(cube->error, EBADMSG, "its table of compressed rows is cut short");
    entry += 8;
    const uint8_t *packed = entry + blocks * BLOCK_ENTRY_BYTES;
    size_t filled = 0, empty = 0;
    for (uint64_t block = 0; block < blocks; block++, entry += BLOCK_ENTRY_BYTES) {
        const uint64_t to = load(entry, 8, table->big_endian),
                       from = load(entry + 8, 8, table->big_endian),
                       size = load(entry + 16, 8, table->big_endian);
        empty += !size;
        if (!size)
            continue;
        /* With a block for each row, an empty one is a row of zeros; else it has no row. */
        const uint64_t offset = blocks == table->rows ? to : filled;
        uLongf length = offset < plain_bytes ? plain_bytes - MAX(offset, filled) : 0;
        if (!length || from > (size_t)(end - packed) || size > (size_t)(end - packed) - from ||
            uncompress(plain + offset, &length, packed + from, size) != Z_OK)
            return error_set(cube->error, EBADMSG, "compressed row %" PRIu64 " is damaged", block);
        filled += length;
    }
    if (filled + (blocks == table->rows ? empty * table->row_bytes : 0) != plain_bytes)
        return error_set(cube->error, EBADMSG, "it inflates to %zu bytes, but its rows need %zu",
                         filled, plain_bytes);
    return 0;
}

static int read_data(const struct cube *cube, struct table *table, const struct tar_member *data)
{
    const size_t size = table->rows * table->row_bytes;
    if (starts_with(data, COMPRESSED_MAGIC)) {
        uint8_t *plain = NEW_ARRAY(uint8_t, size);
        const int status = inflate_rows(cube, table, data, plain, size);
        if (!status)
            add_rows(cube, table, plain);
        free(plain);
        return status;
    }
    if (!starts_with(data, CUBEX_DATA_MAGIC))
        return error_set(cube->error, EBADMSG, "it lacks the header " CUBEX_DATA_MAGIC);
    if (data->size - strlen(CUBEX_DATA_MAGIC) != size)
        return error_set(
            cube->error, EBADMSG, "it has %zu bytes of values, but %u rows of %zu threads need %zu",
            data->size - strlen(CUBEX_DATA_MAGIC), table->rows, cube->profile->threads.count, size);
    add_rows(cube, table, data->bytes + strlen(CUBEX_DATA_MAGIC));
    return 0;
}

/* A metric with neither member is all zeros. */
static int read_members(const struct cube *cube, struct table *table, uint32_t id)
{
    char index_name[32], data_name[32];
    snprintf(index_name, sizeof(index_name), "%u.index", id);
    snprintf(data_name, sizeof(data_name), "%u.data", id);
    const struct tar_member *index = tar_find(&cube->tar, index_name),
                            *data = tar_find(&cube->tar, data_name);
    if (!index != !data)
        return error_set(cube->error, EBADMSG, "it has %s, but no %s",
                         index ? index_name : data_name, index ? data_name : index_name);
    if (!index)
        return 0;
    int status = read_index(cube, table, index);
    if (status < 0)
        return error_prefix(cube->error, status, "%s", index_name);
    status = read_data(cube, table, data);
    return status < 0 ? error_prefix(cube->error, status, "%s", data_name) : 0;
}

/* How many cells of an inclusive metric are less than their children together. */
static uint64_t count_shortfalls(const struct cube *cube, const double *inclusive)
{
    const uint32_t *ends = cube->anchor.ends.items, joined = cube->anchor.joined;
    const size_t threads = cube->profile->threads.count;
    uint64_t shortfalls = 0;
    for (uint32_t cnode = joined; cnode < cube->anchor.ends.count; cnode++) {
        for (size_t thread = 0; thread < threads; thread++) {
            double left = inclusive[(cnode - joined) * threads + thread];
            for (uint32_t child = cnode + 1; child < ends[cnode]; child = ends[child])
                left -= inclusive[(child - joined) * threads + thread];
            shortfalls += left < 0;
        }
    }
    return shortfalls;
}

static void note_repairs(const struct cube *cube, const struct table *table)
{
    const struct profile_metric *metric = &cube->profile->metrics.items[table->metric];
    if (table->wrapped)
        profile_note(cube->profile,
                     "%s: values that wrapped around below 0 are counted as 0: %" PRIu64 " of them",
                     metric->name, table->wrapped);
    const uint64_t shortfalls = metric->never_negative && metric->given == INCLUSIVE
                                    ? count_shortfalls(cube, metric->cells[INCLUSIVE])
                                    : 0;
    if (shortfalls)
        profile_note(cube->profile,
                     "%s: where children count more than their parent, its exclusive value is 0: "
                     "%" PRIu64 " of them",
                     metric->name, shortfalls);
}

static int read_metric(const struct cube *cube, const struct anchor_metric *stored)
{
    struct profile *profile = cube->profile;
    if (!stored->name || !stored->value_type)
        return error_set(cube->error, EBADMSG, "anchor.xml: metric %u has no %s", stored->id,
                         stored->name ? "dtype" : "uniq_name");
    const struct value_type *type = NULL;
    for (size_t i = 0; i < COUNT_OF(value_types); i++)
        if (strcasecmp(value_types[i].name, stored->value_type) == 0)
            type = &value_types[i];
    const bool derived = stored->type && strcasestr(stored->type, "DERIVED");
    if (!type || derived || profile_find_metric(profile, stored->name) >= 0) {
        profile_note(profile, "the metric %s is left out: %s%s", stored->name,
                     derived ? "it is a formula"
                     : type  ? "another has its name"
                             : "its values are not plain numbers, but ",
                     derived || type ? "" : stored->value_type);
        return 0;
    }
    const bool inclusive = stored->type && strcasecmp(stored->type, "INCLUSIVE") == 0;
    const struct profile_metric metric = {.name = stored->name,
                                          .unit = stored->unit,
                                          .combine = type->combine,
                                          .given = inclusive ? INCLUSIVE : EXCLUSIVE,
                                          .never_negative = type->encoding == UNSIGNED,
                                          .whole = type->encoding != REAL};
    struct table table = {.type = type,
                          .metric = profile_add_metric(profile, metric),
                          .row_bytes = profile->threads.count * type->bytes};
    const int status = read_members(cube, &table, stored->id);
    if (!status)
        note_repairs(cube, &table);
    return status;
}

static int read_cube(struct cube *cube)
{
    struct profile *profile = cube->profile;
    const struct tar_member *anchor = tar_find(&cube->tar, "anchor.xml");
    if (!anchor)
        return error_set(cube->error, EBADMSG, "the archive has no anchor.xml, so it is no .cubex");
    int status = anchor_read(&cube->anchor, profile, anchor->bytes, anchor->size, cube->error);
    if (!status && profile->nodes.count && !profile->threads.count)
        status = error_set(cube->error, EBADMSG, "it has no location");
    if (!status)
        status = profile_check_size(profile->nodes.count * profile->threads.count,
                                    cube->anchor.metrics.count, cube->error);
    if (status < 0)
        return error_prefix(cube->error, status, "anchor.xml");

    for (uint32_t node = 0; node < profile->nodes.count; node++)
        for (uint32_t thread = 0; thread < profile->threads.count; thread++)
            profile_cell(profile, node, thread);
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        cube->positions[scope] =
            cubex_positions(cube->anchor.ends.items, (uint32_t)cube->anchor.ends.count, scope);
    for (size_t i = 0; !status && i < cube->anchor.metrics.count; i++)
        status = read_metric(cube, &cube->anchor.metrics.items[i]);
    if (!status && !profile->metrics.count)
        return error_set(cube->error, ENODATA, "it has no metric whose values are plain numbers");
    return status;
}

int cubex_read(struct profile *profile, struct source *source, struct error *error)
{
    struct cube cube = {.profile = profile, .error = error};
    int status = source_read_all(source, CUBEX_BYTES_MAX, error);
    if (!status)
        status = tar_list(&cube.tar, (uint8_t *)source->buffer.items, source->buffer.count, error);
    if (!status)
        status = read_cube(&cube);
    tar_free(&cube.tar);
    anchor_free(&cube.anchor);
    for (int scope = 0; scope < SCOPE_COUNT; scope++)
        free(cube.positions[scope]);
    if (!status)
        profile_finish(profile);
    return status;
}
