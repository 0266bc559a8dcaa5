#include "session/api/sink.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "session/api/courier.h"
#include "trace/writer.h"

static void identify(struct sink *sink)
{
    fstat(fileno(sink->file.stream), &sink->identity);
}

/* It can only have gone where the system refused us a descriptor table of our own. */
static bool file_is_ours(const struct sink *sink)
{
    struct stat about;
    return fstat(fileno(sink->file.stream), &about) == 0 && about.st_dev == sink->identity.st_dev &&
           about.st_ino == sink->identity.st_ino;
}

static char *make_absolute(const char *path)
{
    char *folder = *path && *path != '/' ? getcwd(NULL, 0) : NULL, *whole;
    if (asprintf(&whole, "%s%s%s", folder ? folder : "", folder ? "/" : "", path) < 0)
        whole = NULL;
    free(folder);
    return whole;
}

int sink_open(struct sink *sink, const char *path, struct flight_options flight,
              struct error *error)
{
    *sink = (struct sink){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!path)
        return 0;
    sink->path = make_absolute(path);
    const int status = sink->path ? outfile_open(&sink->file, sink->path, error) : -ENOMEM;
    if (status < 0)
        return status;
    /* The host's fflush(NULL), or a child's exit(), would write a buffer to whatever has this
     * descriptor's number in their own table. */
    setvbuf(sink->file.stream, NULL, _IONBF, 0);
    identify(sink);
    flight.file = &sink->file;
    sink->is_flight = flight.keep || flight.max_bytes;
    return sink->is_flight ? flight_open(&flight, &sink->flight, error) : 0;
}

int sink_write(void *context, const uint8_t *bytes, size_t size)
{
    struct sink *sink = context;
    pthread_mutex_lock(&sink->lock);
    const int status = !sink->path           ? 0
                       : !file_is_ours(sink) ? -EBADF
                       : sink->flight        ? flight_feed(sink->flight, bytes, size)
                                             : trace_output_stream(sink->file.stream, bytes, size);
    if (status == 0 && sink->flight)
        identify(sink);
    pthread_mutex_unlock(&sink->lock);
    if (status == 0)
        courier_put(bytes, size);
    return status;
}

int sink_snapshot(void *context)
{
    struct sink *sink = context;
    pthread_mutex_lock(&sink->lock);
    const int status = flight_snapshot(sink->flight);
    identify(sink);
    pthread_mutex_unlock(&sink->lock);
    return status;
}

int sink_publish(struct sink *sink, struct error *error)
{
    pthread_mutex_lock(&sink->lock);
    const int status = outfile_publish(&sink->file, error);
    pthread_mutex_unlock(&sink->lock);
    return status;
}

int64_t sink_bytes(struct sink *sink, uint64_t output_bytes)
{
    if (!sink->is_flight)
        return sink->path ? (int64_t)output_bytes : 0;
    pthread_mutex_lock(&sink->lock);
    const int64_t bytes = sink->identity.st_size;
    pthread_mutex_unlock(&sink->lock);
    return bytes;
}

int sink_finish(struct sink *sink)
{
    if (!sink->flight)
        return 0;
    if (!file_is_ours(sink))
        return -EBADF;
    const int status = flight_close(sink->flight, NULL);
    identify(sink);
    flight_free(sink->flight); /* now, since that removes a second file, and exit() may be next */
    sink->flight = NULL;
    return status;
}

void sink_free(struct sink *sink)
{
    flight_free(sink->flight);
    if (sink->file.stream && !file_is_ours(sink))
        sink->file.stream = NULL;
    outfile_discard(&sink->file);
    free(sink->path);
}
