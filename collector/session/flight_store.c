#include "session/flight_store.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/frame.h"

enum { SLOT_BYTES_MIN = 2 << 10, FRAMING_BYTES = 256 };

#define EACH_PART(part, store)                                                              \
    for (struct flight_part * (part) = &(store)->current; (part) && (part)->writer.context; \
         (part) = (part) == &(store)->current ? &(store)->next : NULL)

static uint64_t part_bytes(const struct flight_part *part)
{
    return part->writer.bytes + part->writer.chunk.count;
}

int store_open(struct flight_store *store, struct error *error)
{
    struct stat about;
    FILE *stream = store->file->stream;
    store->is_stream =
        stream == stdout || fstat(fileno(stream), &about) != 0 || !S_ISREG(about.st_mode);
    store->current.writer = (struct trace_writer){.output = trace_output_stream, .context = stream};
    store->generation = 1;
    return store->is_stream && store->max_bytes
               ? error_set(error, EINVAL,
                           "a bound on the size needs a regular file: what has gone into a pipe "
                           "cannot be taken back")
               : 0;
}

void store_publish(struct flight_store *store)
{
    if (store->path || store->is_stream || store->status ||
        !store_need(store, outfile_publish(store->file, NULL)))
        return;
    /* A host may change its working folder. */
    store->path = realpath(store->file->path, NULL);
    if (!store->path || asprintf(&store->next_path, "%s.next.part", store->path) < 0) {
        store->next_path = NULL;
        store_need(store, -errno);
    }
}

static int write_at(FILE *stream, const uint8_t *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(fileno(stream), bytes + done, size - done, (off_t)(offset + done)));
        if (written < 0)
            return -errno;
        done += (size_t)written;
    }
    return 0;
}

/* A new slot goes at the end of the file. */
static int slot_write(const struct flight_store *store, struct flight_part *part, bool is_new)
{
    struct trace_writer *writer = &part->writer;
    struct slot *slot = &part->slots[part->turn++ % COUNT_OF(part->slots)];
    uint8_t *padded = calloc(1, part->slot_bytes);
    const struct record record = {RECORD_TOTALS, .blob = padded, .blob_bytes = part->slot_bytes};
    uint8_t *chunk = malloc(sizeof(struct chunk_header) + record_bound(&record));
    int status = chunk && padded ? 0 : -ENOMEM;
    if (!status) {
        memcpy(padded, store->totals.bytes.items, store->totals.bytes.count);
        const size_t size =
            (size_t)(record_encode(&record, chunk + sizeof(struct chunk_header)) - chunk);
        if (is_new)
            *slot = (struct slot){writer->bytes, writer->sequence++};
        chunk_seal(chunk, size, slot->sequence);
        status = is_new ? trace_output_stream(writer->context, chunk, size)
                        : write_at(writer->context, chunk, size, slot->offset);
        writer->bytes += is_new ? size : 0;
    }
    free(padded);
    free(chunk);
    return status;
}

static size_t slot_bytes_wanted(const struct flight_store *store)
{
    const size_t bytes = store->totals.bytes.count, share = store_share(store);
    return store->is_stream ? bytes
           : bytes > share  ? bytes + bytes / 4
                            : MIN(MAX(2 * bytes, SLOT_BYTES_MIN), share);
}

static void part_write_totals(struct flight_store *store, struct flight_part *part)
{
    const bool is_new = store->is_stream || store->totals.bytes.count > part->slot_bytes;
    if (is_new)
        part->slot_bytes = slot_bytes_wanted(store);
    if (part->slot_bytes > CHUNK_BYTES_MAX - FRAMING_BYTES)
        store_need(store, -EMSGSIZE);
    store_need(store, trace_flush(&part->writer));
    for (int left = is_new && !store->is_stream ? 2 : 1; left && !store->status; left--)
        store_need(store, slot_write(store, part, is_new));
}

void store_write_totals(struct flight_store *store)
{
    if (store->totals.bytes.count > store->current.slot_bytes)
        store_reserve(store, 2 * slot_bytes_wanted(store));
    EACH_PART(part, store)
    part_write_totals(store, part);
}

static void write_head(struct flight_store *store, struct trace_writer *writer)
{
    const uint8_t *at = store->definitions.records.items;
    const uint8_t *end = at + store->definitions.records.count;
    for (struct record record; at < end && (at = record_decode(at, end, &record));)
        trace_write(writer, &record);
    const struct catalog *catalog = store->catalog;
    ARRAY_EACH (probe, catalog->probes) {
        struct record state = {
            RECORD_STATE, .state = {probe - catalog->probes.items, true, catalog->origin_ticks}};
        if (probe->was_enabled)
            trace_write(writer, &state);
        state.state.enabled = false;
        if (probe->was_enabled && !probe->source.enabled)
            trace_write(writer, &state);
    }
}

static void successor_start(struct flight_store *store)
{
    store_publish(store);
    if (store->status || !store->next_path)
        return;
    struct stat about;
    unlink(store->next_path);
    FILE *stream = fopen(store->next_path, "wxe");
    if (!stream) {
        store_need(store, -errno);
        return;
    }
    setvbuf(stream, NULL, _IONBF, 0); /* in a host, another thread's fflush(NULL) must find none */
    if (fstat(fileno(store->file->stream), &about) == 0)
        fchmod(fileno(stream), about.st_mode & 0777);
    struct flight_part *next = &store->next;
    *next = (struct flight_part){.writer = {.output = trace_output_stream, .context = stream}};
    write_head(store, &next->writer);
    if (store->totals.bytes.count)
        part_write_totals(store, next);
    next->head_bytes = part_bytes(next);
    store->generation++;
}

static void successor_promote(struct flight_store *store)
{
    if (!store_need(store, trace_flush(&store->next.writer)) ||
        !store_need(store, rename(store->next_path, store->path) == 0 ? 0 : -errno))
        return;
    trace_writer_free(&store->current.writer);
    fclose(store->file->stream);
    store->file->stream = store->next.writer.context;
    store->current = store->next;
    store->next = (struct flight_part){0};
    store->has_dropped = true;
}

void store_reserve(struct flight_store *store, size_t bytes)
{
    if (!store->max_bytes || store->status)
        return;
    /* The writer may repeat the definitions at any time. */
    bytes += FRAMING_BYTES + trace_lasting_bytes(&store->next.writer) +
             trace_lasting_bytes(&store->current.writer) +
             store->current.writer.recent.records.count;
    const uint64_t next_bytes = part_bytes(&store->next);
    if (store->next.writer.context &&
        part_bytes(&store->current) + next_bytes + 2 * bytes > store->max_bytes) {
        if (next_bytes >= store->next.head_bytes + store->max_bytes / 32)
            successor_promote(store);
        else
            store->is_over_budget |= part_bytes(&store->current) + next_bytes > store->max_bytes;
    }
    if (!store->next.writer.context && part_bytes(&store->current) + bytes > store->max_bytes / 3)
        successor_start(store);
}

void store_write(struct flight_store *store, const struct record *record)
{
    EACH_PART(part, store)
    trace_write(&part->writer, record);
}

void store_put(struct flight_store *store, const struct record *record)
{
    store_reserve(store, record_bound(record));
    store_write(store, record);
}

void store_define(struct flight_store *store, const struct record *record)
{
    store_put(store, record);
    if (!RECORD_APPEND(store->definitions.records, record))
        store_need(store, -ENOMEM);
}

int store_flush(struct flight_store *store)
{
    EACH_PART(part, store)
    store_need(store, trace_flush(&part->writer));
    return store->status;
}

void store_free(struct flight_store *store)
{
    if (store->next.writer.context) {
        fclose(store->next.writer.context);
        unlink(store->next_path);
    }
    trace_writer_free(&store->current.writer);
    trace_writer_free(&store->next.writer);
    free(store->definitions.records.items);
    free(store->totals.bytes.items);
    free(store->path);
    free(store->next_path);
}
