#include "formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "base/units.h"

enum { READ_BYTES = 1 << 18, EXACT_DIGITS_MAX = 15 };

static int read_failed(const struct source *source, struct error *error)
{
    const int cause = errno;
    int code;
    gzerror(source->file, &code);
    if (code == Z_ERRNO)
        return error_set(error, cause, "cannot read it: %s", strerror(cause));
    return error_set(error, EBADMSG, "its gzip data is %s near byte %lld",
                     code == Z_BUF_ERROR ? "cut short" : "damaged",
                     (long long)gzoffset(source->file));
}

int source_refill(struct source *source, struct error *error)
{
    const size_t kept = source->buffer.count - source->taken;
    MUST(ARRAY_RESERVE(source->buffer, kept + READ_BYTES + 1));
    if (source->taken)
        memmove(source->buffer.items, source->buffer.items + source->taken, kept);
    source->taken = 0;
    const int got =
        source->file ? gzread(source->file, source->buffer.items + kept, READ_BYTES) : 0;
    source->buffer.count = kept + (size_t)MAX(got, 0);
    source->buffer.items[source->buffer.count] = '\0';
    if (!source->file || got == READ_BYTES)
        return 0;
    int code;
    gzerror(source->file, &code);
    if (code != Z_OK)
        return read_failed(source, error);
    gzclose(source->file);
    source->file = NULL;
    return 0;
}

/* Spreadsheets and PowerShell save text as UTF-16, with a byte order mark. */
static int recode(struct source *source, struct error *error)
{
    if (strncmp(source->buffer.items, "\xff\xfe", 2) != 0 &&
        strncmp(source->buffer.items, "\xfe\xff", 2) != 0)
        return 0;
    const int status = source_read_all(source, SOURCE_UTF16_BYTES_MAX, error);
    if (status < 0)
        return error_prefix(error, status, "as UTF-16");
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_set(error, errno, "this system cannot read UTF-16; save it as UTF-8");
    const size_t size = source->buffer.count, capacity = 2 * size;
    size_t left = size, room = capacity;
    char *wide = source->buffer.items, *in = wide, *out = NEW_ARRAY(char, capacity);
    source->buffer.items = out;
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    free(wide);
    source->buffer.count = capacity - room;
    source->buffer.capacity = capacity + 1;
    source->file_bytes = 0;
    return left ? error_set(error, EILSEQ, "its UTF-16 is damaged or cut short at byte %zu",
                            size - left)
                : 0;
}

int source_open(struct source *source, const char *path, struct error *error)
{
    *source = (struct source){0};
    const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, errno, "cannot read it: %s", strerror(errno));
    source->file = MUST(gzdopen(fd, "r"));
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && gzdirect(source->file))
        source->file_bytes = (uint64_t)status.st_size;
    return source_refill(source, error) ?: recode(source, error);
}

void source_of_bytes(struct source *source, const void *bytes, size_t size)
{
    *source = (struct source){.buffer = {NEW_ARRAY(char, size), size, size + 1}};
    if (size)
        memcpy(source->buffer.items, bytes, size);
}

void source_close(struct source *source)
{
    if (source->file)
        gzclose(source->file);
    free(source->buffer.items);
    *source = (struct source){0};
}

int source_read_all(struct source *source, uint64_t limit_bytes, struct error *error)
{
    while (source->file) {
        if (MAX(source->file_bytes, source->buffer.count) > limit_bytes)
            return error_set(error, EFBIG, "it is larger than the limit of %s",
                             units_bytes(limit_bytes).text);
        MUST(ARRAY_RESERVE(source->buffer, source->file_bytes + READ_BYTES + 1));
        const int status = source_refill(source, error);
        if (status < 0)
            return status;
    }
    return 0;
}

int source_fail(const struct source *source, struct error *error, const char *format, ...)
{
    struct error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.text, sizeof(cause.text), format, values);
    va_end(values);
    return error_set(error, EBADMSG, "line %" PRIu64 ": %s", source->line, cause.text);
}

/* Takes the next line, which ends with LF, CRLF, CR or the input. Returns its length. */
static int take_line(struct source *source, char **line, struct error *error)
{
    source->line++;
    for (size_t length = 0;;) {
        char *start = source->buffer.items + source->taken;
        const size_t left = source->buffer.count - source->taken;
        length += strcspn(start + length, "\r\n");
        if (length < left && !start[length])
            return source_fail(source, error, "it holds a NUL byte, so this is not UTF-8 text");
        if (length > SOURCE_LINE_BYTES_MAX)
            return source_fail(source, error, "it is longer than the limit of %s",
                               units_bytes(SOURCE_LINE_BYTES_MAX).text);
        if (length + 1 < left || !source->file) {
            const bool crlf = start[length] == '\r' && start[length + 1] == '\n';
            source->taken += MIN(left, length + 1 + crlf);
            *line = start;
            return (int)length;
        }
        const int status = source_refill(source, error);
        if (status < 0)
            return status;
    }
}

int source_line(struct source *source, bool keep_tabs, char **line, struct error *error)
{
    while (source->file || source->taken < source->buffer.count) {
        char *start = NULL;
        const int length = take_line(source, &start, error);
        if (length < 0 || !start)
            return length;
        char *end = start + length;
        if (*start == *UTF8_BYTE_ORDER_MARK && strncmp(start, UTF8_BYTE_ORDER_MARK, 3) == 0)
            start += 3;
        while (start < end && (*start == ' ' || (*start == '\t' && !keep_tabs)))
            start++;
        while (start < end && (end[-1] == ' ' || (end[-1] == '\t' && !keep_tabs)))
            end--;
        *end = '\0';
        *line = start;
        if (start < end)
            return (int)(end - start);
    }
    return 0;
}

bool source_number(const char *text, size_t length, double *value)
{
    uint64_t whole = 0;
    size_t digits = 0;
    while (digits < length && text[digits] >= '0' && text[digits] <= '9')
        whole = whole * 10 + (uint64_t)(text[digits++] - '0');
    *value = (double)whole;
    if (digits == length && length <= EXACT_DIGITS_MAX)
        return length > 0;
    char *end;
    *value = strtod(text, &end);
    return end == text + length && strspn(text, "0123456789+-.eE") >= length && isfinite(*value);
}
