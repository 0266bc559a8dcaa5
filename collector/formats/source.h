/* An input file or pipe, gzipped or not, read by lines or whole. Messages leave out the path. */
#pragma once

#include <stdint.h>
#include <zlib.h>

#include "base/array.h"
#include "base/error.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { SOURCE_LINE_BYTES_MAX = 16 << 20, SOURCE_UTF16_BYTES_MAX = 1 << 30 };

struct source {
    gzFile file;         /* NULL once it has all been read */
    ARRAY(char) buffer;  /* with a NUL after it. At first, enough of the start to tell the format */
    size_t taken;        /* bytes of the buffer that have been given as lines */
    uint64_t line;       /* the number of the last one */
    uint64_t file_bytes; /* 0 unless it is a regular file that is not gzipped */
};

/* "-" is standard input. UTF-16 is turned into UTF-8. Close it even on failure. */
int source_open(struct source *source, const char *path, struct error *error);
void source_of_bytes(struct source *source, const void *bytes, size_t size);
void source_close(struct source *source);

/* Drops what was taken and reads more. */
int source_refill(struct source *source, struct error *error);
/* Reads all of it into the buffer. -EFBIG past `limit_bytes`. */
int source_read_all(struct source *source, uint64_t limit_bytes, struct error *error);
/* The next line that is not blank, without the white space around it, in `*line` until the next
 * call. Returns its length, or 0 at the end. Tabs are kept if `keep_tabs`. */
int source_line(struct source *source, bool keep_tabs, char **line, struct error *error);

/* Fails with "line N: ...". */
__attribute__((format(printf, 3, 4))) int source_fail(const struct source *source,
                                                      struct error *error, const char *format, ...);

/* True if all `length` bytes are a finite decimal number, which is then in `value`. */
bool source_number(const char *text, size_t length, double *value);
