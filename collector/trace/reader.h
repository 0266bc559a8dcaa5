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
    uint32_t sequence;
    bool started, skipping;
};

/* Takes any number of bytes. Damage is skipped and counted in the catalog. */
int trace_feed(struct trace_reader *reader, const uint8_t *bytes, size_t size, struct error *error);
/* Ends the input, and releases the reader. */
int trace_reader_finish(struct trace_reader *reader, struct error *error);

/* All of the above for a file, or for standard input if `path` is "-". Messages name the path. */
int trace_read_file(const char *path, struct catalog *catalog, record_handler handler,
                    void *context, struct error *error);

/* True if a file that starts with these bytes is a trace, of any version. */
bool trace_recognise(const uint8_t *bytes, size_t size);
