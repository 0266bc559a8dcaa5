/* Where a hosted session's bytes go: to the courier, and to a file or a flight recorder. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "session/flight.h"

struct sink {
    char *path; /* absolute, since a host may change its folder; NULL if there is no file */
    bool is_flight;
    struct flight *flight; /* until it is finished */
    pthread_mutex_t lock;  /* for what follows, which a flight recorder changes */
    struct outfile file;
    struct stat identity;
};

/* `path` may be NULL. It is a flight recorder if `flight` has a condition or a bound. Whatever the
 * result, call sink_free(). */
int sink_open(struct sink *sink, const char *path, struct flight_options flight,
              struct error *error);
/* A trace_output. */
int sink_write(void *sink, const uint8_t *bytes, size_t size);
/* For a flight recorder only. */
int sink_snapshot(void *sink);
/* Replaces any earlier file. */
int sink_publish(struct sink *sink, struct error *error);
/* The size of the file, given what the session has output. */
int64_t sink_bytes(struct sink *sink, uint64_t output_bytes);
/* After the session has stopped. */
int sink_finish(struct sink *sink);
void sink_free(struct sink *sink);
