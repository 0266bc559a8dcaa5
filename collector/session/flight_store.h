/* The file of a flight recorder.
 *
 * Totals go in turn to two chunks that are overwritten in place, so they do not pile up, and one is
 * sound whenever the recorder is killed. A pipe cannot be overwritten, and gets them appended.
 *
 * Under a bound, all is also written to a successor once the file takes a third of it. When the two
 * reach the bound, the successor is renamed over the file. Nothing is ever copied, and the file is
 * at all times a whole trace. */
#pragma once

#include "base/outfile.h"
#include "timeline/summary_codec.h"
#include "trace/writer.h"

struct flight_part {
    struct trace_writer writer; /* its context is a FILE, or NULL if the part is not in use */
    uint64_t head_bytes;
    size_t slot_bytes; /* the room in each, or 0 */
    struct slot {
        uint64_t offset;
        uint32_t sequence;
    } slots[2];
    unsigned turn;
};

/* Set the first three, leave the rest zero, and call store_open(). */
struct flight_store {
    struct outfile *file;
    const struct catalog *catalog;
    uint64_t max_bytes;

    struct summary_bytes totals; /* the latest blob, which the caller fills */
    uint32_t generation;         /* changes when threads must be defined again */
    int status;                  /* the first failure */
    bool is_stream, has_dropped, is_over_budget;
    struct flight_part current, next;
    char *path, *next_path; /* absolute, once the file is published */
    struct definitions definitions;
};

int store_open(struct flight_store *store, struct error *error);
/* Gives the file its name. */
void store_publish(struct flight_store *store);
/* Makes room for this many bytes of store_write(). */
void store_reserve(struct flight_store *store, size_t bytes);
void store_write(struct flight_store *store, const struct record *record);
/* Both, for a record that no thread or process is needed for. */
void store_put(struct flight_store *store, const struct record *record);
/* The same for a definition that every successor must start with. */
void store_define(struct flight_store *store, const struct record *record);
void store_write_totals(struct flight_store *store);
/* Returns store->status. */
int store_flush(struct flight_store *store);
/* Removes any successor. */
void store_free(struct flight_store *store);

/* The most that one record, or the totals, should take. */
static inline size_t store_share(const struct flight_store *store)
{
    return MIN(store->max_bytes ? store->max_bytes / 16 : SIZE_MAX, 16 << 20);
}

static inline bool store_need(struct flight_store *store, int status)
{
    store->status = store->status ? store->status : status;
    return !status;
}
