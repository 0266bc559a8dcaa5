#include "base/outfile.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINKS_MAX = 40, PART_SUFFIX_BYTES = 16 };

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
    const char *name = basename(file->path);
    const size_t kept = (size_t)(name - file->path) + strnlen(name, NAME_MAX - PART_SUFFIX_BYTES);
    if (asprintf(&part, "%.*s.%d.part", (int)kept, file->path, getpid()) < 0)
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

/* Where a file that does not exist yet would be made: realpath() refuses a link to one. */
static char *link_target(const char *path)
{
    char *place = strdup(path), target[PATH_MAX];
    ssize_t size;
    for (int links = 0; place && (size = readlink(place, target, sizeof(target))) > 0; links++) {
        const int folder = *target == '/' ? 0 : (int)(basename(place) - place);
        char *next;
        errno = ELOOP;
        if (links == LINKS_MAX || asprintf(&next, "%.*s%.*s", folder, place, (int)size, target) < 0)
            next = NULL;
        free(place);
        place = next;
    }
    return place;
}

bool outfile_would_replace(const char *path, const char *other)
{
    struct stat a, b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

int outfile_open(struct outfile *file, const char *path, struct error *error)
{
    struct stat old;
    const bool standard = strcmp(path, "-") == 0, exists = !standard && stat(path, &old) == 0;
    const bool regular = exists && S_ISREG(old.st_mode);
    /* A symbolic link stays, and its target is replaced. */
    *file = (struct outfile){.path = regular              ? realpath(path, NULL)
                                     : exists || standard ? strdup(path)
                                                          : link_target(path)};
    errno = *path ? errno : ENOENT;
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
