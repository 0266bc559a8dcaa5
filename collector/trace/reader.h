/* Turns a trace's bytes, from a file or from a live collector, into records. */
#pragma once

#include "trace/catalog.h"

/* Called for each sound record, after the catalog has taken it in. The record lasts for the call.
 * -EBADMSG counts the record as damage; any other value but 0 stops the reading and is returned. */
typedef int (*record_handler)(void *context, const struct record *record);

/* Set the first three, and leave the rest zero. */
struct trace_reader {
    struct catalog *catalog;
    record_handler handler; /* may be NULL */
    void *context;
    ARRAY(uint8_t) pending;
    uint32_t sequence, first_check;
    bool started, skipping;
    bool has_ended; /* another trace follows */
};

/* Takes any number of bytes. Damage is skipped and counted in the catalog. */
int trace_feed(struct trace_reader *reader, const uint8_t *bytes, size_t size, struct error *error);
/* Feeds it a whole file, or standard input if `path` is "-". */
int trace_feed_file(struct trace_reader *reader, const char *path, struct error *error);
/* Ends the input, and releases the reader. */
int trace_reader_finish(struct trace_reader *reader, struct error *error);
/* Releases it after a failure. */
void trace_reader_free(struct trace_reader *reader);

/* All of the above for one file. Messages name the path. */
int trace_read_file(const char *path, struct catalog *catalog, record_handler handler,
                    void *context, struct error *error);

/* True if a file that starts with these bytes is a trace, of any version. */
bool trace_recognise(const uint8_t *bytes, size_t size);
