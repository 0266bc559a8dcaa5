#include "formats/input_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "formats/stacks.h"
#include "formats/tar.h"
#include "formats/vtune.h"
#include "trace/reader.h"

#define FORMATS \
    "nanolap reads traces, .cubex, folded stacks, paths with names, and VTune's hw-events CSV"

int input_recognise(struct source *source, enum input_format *format, struct error *error)
{
    const uint8_t *bytes = (const uint8_t *)source->buffer.items;
    *format = trace_recognise(bytes, source->buffer.count) ? INPUT_TRACE : INPUT_CUBEX;
    if (*format == INPUT_TRACE || tar_recognise(bytes, source->buffer.count))
        return 0;
    const char *head = source->buffer.items;
    if (strlen(head) < MIN(source->buffer.count, TAR_BLOCK_BYTES))
        return error_set(error, EINVAL, "it is not UTF-8 text, nor a known format. " FORMATS);
    head += strncmp(head, UTF8_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    head += strspn(head, " \t\r\n");
    if (!*head && !source->file)
        return error_set(error, ENODATA, "it is empty");
    *format = vtune_recognise(head)            ? INPUT_VTUNE
              : paths_recognise(head)          ? INPUT_PATHS
              : function_names_recognise(head) ? INPUT_NAMES
                                               : INPUT_FOLDED;
    if (*format == INPUT_FOLDED && !folded_recognise(head))
        return error_set(error, EINVAL,
                         "its format is not known: no line near its start ends with a count, as "
                         "'main;parse 12' does. " FORMATS);
    return 0;
}

static int make_copy(struct input_file *file, struct source *source, struct error *error)
{
    char *pattern;
    const char *folder = getenv("TMPDIR") ?: P_tmpdir;
    MUST(asprintf(&pattern, "%s/nanolap-XXXXXX", folder) >= 0);
    const int fd = mkstemp(pattern);
    if (fd >= 0 && unlink(pattern) == 0)
        file->copy = fdopen(fd, "w");
    free(pattern);
    int status = 0;
    while (file->copy && !status && source->buffer.count && !ferror(file->copy)) {
        source->taken = source->buffer.count;
        fwrite(source->buffer.items, 1, source->taken, file->copy);
        status = source_refill(source, error);
    }
    if (!file->copy || fflush(file->copy) != 0 || ferror(file->copy))
        return error_set(error, errno, "cannot keep a copy of it in %s: %s. Set TMPDIR.", folder,
                         strerror(errno));
    free(file->path);
    MUST(asprintf(&file->path, "/proc/self/fd/%d", fd) >= 0);
    return status;
}

/* prof2calltree takes the prefix that its two files share. */
static char *resolve_prefix(const char *path)
{
    char *paths;
    MUST(asprintf(&paths, "%spaths", path) >= 0);
    if (strcmp(path, "-") == 0 || access(path, F_OK) == 0 || access(paths, F_OK) != 0)
        paths[strlen(path)] = '\0';
    return paths;
}

static int input_file_open(struct input_file *file, const char *path, bool recognise,
                           struct error *error)
{
    file->name = recognise ? resolve_prefix(path) : MUST(strdup(path));
    file->path = MUST(strdup(file->name));
    struct source source;
    int status = source_open(&source, file->path, error);
    if (!status && recognise)
        status = input_recognise(&source, &file->format, error);
    struct stat found;
    const bool regular =
        strcmp(path, "-") != 0 && stat(file->path, &found) == 0 && S_ISREG(found.st_mode);
    const bool is_encoded = regular && found.st_size && !source.file_bytes;
    if (!status && (!regular || (file->format == INPUT_TRACE && is_encoded)))
        status = make_copy(file, &source, error);
    source_close(&source);
    return status < 0 ? error_prefix(error, status, "%s", file->name) : 0;
}

int input_files_open(struct input_file **files, char *const *paths, size_t count,
                     struct error *error)
{
    *files = NEW_ARRAY(struct input_file, count);
    int status = 0;
    for (size_t i = 0; !status && i < count; i++)
        status = input_file_open(&(*files)[i], paths[i], true, error);
    return status;
}

int input_files_hold(struct input_file **files, char *const *paths, size_t count,
                     struct error *error)
{
    *files = NEW_ARRAY(struct input_file, count);
    int status = 0;
    for (size_t i = 0; !status && i < count; i++)
        status = input_file_open(&(*files)[i], paths[i], false, error);
    return status;
}

void input_files_close(struct input_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (files[i].copy)
            fclose(files[i].copy);
        free(files[i].name);
        free(files[i].path);
    }
    free(files);
}

void input_file_reword(const struct input_file *file, struct error *message)
{
    const struct error old = *message;
    const size_t length = strlen(file->path);
    if (strncmp(old.text, file->path, length) == 0)
        error_set(message, 0, "%s%s", file->name, old.text + length);
}
