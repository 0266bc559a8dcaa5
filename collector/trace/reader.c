#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/frame.h"

enum { READ_BYTES = 256 << 10 };

bool trace_recognise(const uint8_t *bytes, size_t size)
{
    return size >= strlen(TRACE_MAGIC) && memcmp(bytes, TRACE_MAGIC, strlen(TRACE_MAGIC)) == 0;
}

static int not_a_trace(const struct trace_reader *reader, struct error *error)
{
    if (reader->pending.count >= 2 && memcmp(reader->pending.items, "\x1f\x8b", 2) == 0)
        return error_set(error, EINVAL,
                         "it is gzipped. Unpack it, or pipe it from zcat and name '-'.");
    return error_set(error, EINVAL, "not a nanolap trace. 'nanolap record' makes one.");
}

/* A run of skipped bytes is one damaged place. */
static int skip(struct trace_reader *reader, size_t bytes)
{
    reader->catalog->skipped_bytes += bytes;
    if (reader->skipping)
        return 0;
    reader->skipping = true;
    reader->catalog->damaged_places++;
    const struct record damage = {.type = RECORD_DAMAGE, .texts = {"", "", "", ""}};
    return reader->handler ? reader->handler(reader->context, &damage) : 0;
}

static int take_record(struct trace_reader *reader, const struct record *record,
                       struct error *error)
{
    const int status = catalog_apply(reader->catalog, record, error);
    return !status && reader->handler ? reader->handler(reader->context, record) : status;
}

static int take_repeat(struct trace_reader *reader, const struct record *repeat,
                       struct error *error)
{
    if (!reader->catalog->damaged_places || !repeat->blob_bytes)
        return 0;
    const uint8_t *at = repeat->blob, *end = at + repeat->blob_bytes;
    int status = 0;
    for (struct record record; !status && (at = record_decode(at, end, &record));)
        if (record_is_definition(record.type))
            status = take_record(reader, &record, error);
    return status;
}

static int take_records(struct trace_reader *reader, const uint8_t *at, const uint8_t *end,
                        struct error *error)
{
    int status = 0;
    while (at < end && !status) {
        struct record record;
        const uint8_t *next = record_decode(at, end, &record);
        if (!next)
            return skip(reader, (size_t)(end - at));
        if (record.type < RECORD_TYPE_COUNT) {
            status = record.type == RECORD_REPEAT ? take_repeat(reader, &record, error)
                                                  : take_record(reader, &record, error);
            if (status == -EBADMSG)
                status = skip(reader, (size_t)(next - at));
            else
                reader->skipping = false;
        }
        at = next;
    }
    return status;
}

/* Takes a chunk, or skips damage, and sets `*used`: 0 if more bytes are needed first. */
static int take_chunk(struct trace_reader *reader, const uint8_t *at, size_t size, bool last,
                      size_t *used, struct error *error)
{
    struct chunk_header header;
    *used = 0;
    if (size < sizeof(header))
        return 0;
    memcpy(&header, at, sizeof(header));
    const bool framed = header.mark == CHUNK_MARK && header.bytes <= CHUNK_BYTES_MAX &&
                        header.header_check == chunk_header_check(&header);
    const size_t whole = sizeof(header) + header.bytes;
    if (framed && size < whole && !last)
        return 0;
    if (!framed || size < whole ||
        header.records_check != chunk_records_check(&header, at + sizeof(header))) {
        const uint32_t mark = CHUNK_MARK;
        const uint8_t *next = memmem(at + 1, size - 1, &mark, sizeof(mark));
        *used = next ? (size_t)(next - at) : size - (sizeof(mark) - 1);
        return skip(reader, *used);
    }
    *used = whole;
    /* The ids of a trace that was appended to this one mean other things. */
    if (header.sequence == 0 && reader->sequence == 0)
        reader->first_check = header.records_check;
    reader->has_ended |= header.sequence == 0 && header.records_check != reader->first_check;
    if (reader->has_ended || (int32_t)(header.sequence - reader->sequence) < 0)
        return skip(reader, whole);
    const int status = header.sequence == reader->sequence ? 0 : skip(reader, 0);
    reader->sequence = header.sequence + 1;
    return status ? status : take_records(reader, at + sizeof(header), at + whole, error);
}

static int take_header(struct trace_reader *reader, const uint8_t *bytes, struct error *error)
{
    struct trace_header header;
    memcpy(&header, bytes, sizeof(header));
    const bool versioned = header.version == ~header.version_inverted;
    if (memcmp(bytes, BASELINE_MAGIC, strlen(BASELINE_MAGIC)) == 0)
        return error_set(error, EINVAL,
                         "this is a baseline, which holds no timelines. 'nanolap compare' reads "
                         "one, and so does 'nanolap report', from a file and without --html.");
    if (!trace_recognise(bytes, sizeof(header)) && !(versioned && header.version == TRACE_VERSION))
        return not_a_trace(reader, error);
    if (header.version > TRACE_VERSION && versioned)
        return error_set(error, ENOTSUP,
                         "the trace has format version %u, and this nanolap reads up to version "
                         "%d. Use a newer nanolap.",
                         header.version, TRACE_VERSION);
    if (header.version != TRACE_VERSION)
        return error_set(error, ENOTSUP,
                         "the trace's header gives format version %u: it is damaged, or from a "
                         "newer nanolap. This one reads up to version %d.",
                         header.version, TRACE_VERSION);
    reader->started = true;
    return 0;
}

/* Takes all that is whole in `pending`, and keeps the rest. */
static int take_pending(struct trace_reader *reader, bool last, struct error *error)
{
    uint8_t *bytes = reader->pending.items;
    const size_t size = reader->pending.count;
    size_t done = 0, used = 1;
    int status = 0;
    if (!reader->started) {
        if (size < sizeof(struct trace_header))
            return 0;
        status = take_header(reader, bytes, error);
        done = sizeof(struct trace_header);
    }
    for (; !status && used; done += used)
        status = take_chunk(reader, bytes + done, size - done, last, &used, error);
    if (done)
        memmove(bytes, bytes + done, size - done);
    reader->pending.count -= done;
    return status == -ENOMEM ? error_set(error, ENOMEM, "out of memory") : status;
}

int trace_feed(struct trace_reader *reader, const uint8_t *bytes, size_t size, struct error *error)
{
    if (!size)
        return 0;
    if (!ARRAY_RESERVE(reader->pending, reader->pending.count + size))
        return error_set(error, ENOMEM, "out of memory");
    memcpy(reader->pending.items + reader->pending.count, bytes, size);
    reader->pending.count += size;
    reader->catalog->bytes += size;
    return take_pending(reader, false, error);
}

void trace_reader_free(struct trace_reader *reader)
{
    free(reader->pending.items);
    memset(&reader->pending, 0, sizeof(reader->pending));
}

int trace_reader_finish(struct trace_reader *reader, struct error *error)
{
    int status = take_pending(reader, true, error);
    if (!status && !reader->catalog->bytes)
        status = error_set(error, EINVAL, "the file is empty, so it is not a nanolap trace");
    if (!status && !reader->started &&
        !trace_recognise(reader->pending.items, reader->pending.count))
        status = not_a_trace(reader, error);
    if (!status && !reader->catalog->ns_per_tick)
        status =
            error_set(error, EINVAL,
                      "the trace is cut or damaged at its start, where its clock is described");
    if (!status && reader->pending.count)
        status = skip(reader, reader->pending.count);
    trace_reader_free(reader);
    return status;
}

/* A trace may be growing faster than it can be read, so what is there now is all that counts. */
static size_t bytes_to_read(int file)
{
    struct stat about;
    return fstat(file, &about) == 0 && S_ISREG(about.st_mode) ? (size_t)about.st_size : SIZE_MAX;
}

int trace_feed_file(struct trace_reader *reader, const char *path, struct error *error)
{
    const bool standard = strcmp(path, "-") == 0;
    const int file = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    uint8_t *buffer = file < 0 ? NULL : malloc(READ_BYTES);
    int status = 0;
    ssize_t size = -1;
    for (size_t left = buffer ? bytes_to_read(file) : 0;
         buffer && !status &&
         (size = TEMP_FAILURE_RETRY(read(file, buffer, MIN(left, READ_BYTES)))) > 0;
         left -= (size_t)size)
        status = trace_feed(reader, buffer, (size_t)size, error);
    if (size < 0)
        status = error_set(error, errno, "%s", strerror(errno));
    free(buffer);
    if (file >= 0 && !standard)
        close(file);
    return status;
}

int trace_read_file(const char *path, struct catalog *catalog, record_handler handler,
                    void *context, struct error *error)
{
    struct trace_reader reader = {.catalog = catalog, .handler = handler, .context = context};
    error_set(error, 0, "reading was stopped");
    int status = trace_feed_file(&reader, path, error);
    if (!status)
        status = trace_reader_finish(&reader, error);
    trace_reader_free(&reader);
    return status < 0 ? error_prefix(error, status, "%s", path) : status;
}
