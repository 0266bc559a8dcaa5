#include "base/outfile.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int write_failed(const char *path, struct error *error)
{
    const int code = errno ? errno : EIO;
    return error_set(error, code, "cannot write %s: %s", path, strerror(code));
}

static FILE *open_beside(struct outfile *file, const struct stat *old)
{
    if (old && access(file->path, W_OK) != 0)
        return NULL;
    char *part;
    if (asprintf(&part, "%s.%d.part", file->path, getpid()) < 0)
        return NULL;
    unlink(part);
    FILE *stream = fopen(part, "wxe");
    if (!stream) {
        free(part);
        return NULL;
    }
    file->part = part;
    if (old)
        fchmod(fileno(stream), old->st_mode & 0777);
    return stream;
}

int outfile_open(struct outfile *file, const char *path, struct error *error)
{
    struct stat old;
    const bool standard = strcmp(path, "-") == 0, exists = !standard && stat(path, &old) == 0;
    const bool regular = exists && S_ISREG(old.st_mode);
    /* A symbolic link stays, and its target is replaced. */
    *file = (struct outfile){.path = regular ? realpath(path, NULL) : strdup(path)};
    errno = ENOENT;
    if (file->path && *path)
        file->stream = standard             ? stdout
                       : exists && !regular ? fopen(path, "we")
                                            : open_beside(file, exists ? &old : NULL);
    if (file->stream)
        return 0;
    const int status = write_failed(path, error);
    outfile_discard(file);
    return status;
}

int outfile_publish(struct outfile *file, struct error *error)
{
    if (file->part && rename(file->part, file->path) != 0)
        return write_failed(file->path, error);
    free(file->part);
    file->part = NULL;
    return 0;
}

int outfile_commit(struct outfile *file, struct error *error)
{
    const int status = fflush(file->stream) != 0 || ferror(file->stream)
                           ? write_failed(file->path, error)
                           : outfile_publish(file, error);
    outfile_discard(file);
    return status;
}

void outfile_discard(struct outfile *file)
{
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->part)
        unlink(file->part);
    free(file->part);
    free(file->path);
    *file = (struct outfile){0};
}
