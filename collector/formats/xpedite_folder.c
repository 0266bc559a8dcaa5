#include "formats/xpedite_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"

#define NAME_FORM "xpedite-PROCESS-RUN-TID-POINTER.data"

struct file_name {
    int64_t run;
    struct xpedite_thread thread;
};

static int is_samples(const struct dirent *entry)
{
    return fnmatch("[!.]*.data", entry->d_name, 0) == 0 && strncmp(entry->d_name, "perf.", 5) != 0;
}

/* From the right, since a process's name may hold dashes. */
static bool parse_name(const char *name, struct file_name *parsed)
{
    const char *at = name + strlen(name);
    for (int dashes = 0; dashes < 3 && at > name;)
        dashes += *--at == '-';
    char *end;
    parsed->run = strtoll(at + 1, &end, 10);
    if (*at != '-' || *end != '-')
        return false;
    parsed->thread = (struct xpedite_thread){.tid = (uint32_t)strtoul(end + 1, &end, 10)};
    if (*end != '-')
        return false;
    parsed->thread.pointer = strtoull(end + 1, &end, 16);
    return strcmp(end, ".data") == 0;
}

static int map_file(const char *path, struct xpedite_mapping *mapping, struct error *error)
{
    struct stat facts = {0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool sound = descriptor >= 0 && fstat(descriptor, &facts) == 0;
    *mapping = (struct xpedite_mapping){.size = (size_t)facts.st_size};
    if (sound && mapping->size) {
        mapping->bytes = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        sound = mapping->bytes != MAP_FAILED;
    }
    const int status = sound ? 0 : error_set(error, EIO, "%s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static int add_file(struct xpedite_folder *folder, const char *path, struct xpedite_thread thread,
                    struct error *error)
{
    struct xpedite_mapping mapping;
    int status = map_file(path, &mapping, error);
    if (!status) {
        MUST(ARRAY_PUSH(folder->mappings, mapping));
        status = xpedite_add_thread(&folder->capture, thread, mapping.bytes ?: (const void *)"",
                                    mapping.size, error);
    }
    if (status)
        error_prefix(error, status, "%s", path);
    if (status > 0)
        folder->warn(error->text);
    return MIN(status, 0);
}

static int add_files(struct xpedite_folder *folder, const char *path, struct dirent **entries,
                     int count, struct error *error)
{
    int64_t run = folder->run;
    int status = 0;
    for (int i = 0; i < count && !status; i++) {
        struct file_name name;
        if (!parse_name(entries[i]->d_name, &name))
            return error_set(error, EINVAL,
                             "%s/%s: its name must be " NAME_FORM
                             ", since only the name says which thread it is from",
                             path, entries[i]->d_name);
        if (!folder->run && i && name.run != run)
            return error_set(error, EINVAL,
                             "%s holds several runs, among them %" PRId64 " and %" PRId64
                             ". Choose one with --run.",
                             path, run, name.run);
        if (folder->run && name.run != run)
            continue;
        run = name.run;
        char *file;
        MUST(asprintf(&file, "%s/%s", path, entries[i]->d_name) >= 0);
        status = add_file(folder, file, name.thread, error);
        free(file);
    }
    if (status || folder->mappings.count)
        return status;
    return error_set(error, ENOENT,
                     "%s has no samples%s. Copy each " NAME_FORM " into it; Xpedite writes them in "
                     "/dev/shm.",
                     path, folder->run ? " of that run" : "");
}

static int add_appinfo(struct xpedite *capture, const char *folder, struct error *error)
{
    char *path;
    MUST(asprintf(&path, "%s/" XPEDITE_APPINFO, folder) >= 0);
    FILE *file = fopen(path, "re");
    const int status =
        file ? xpedite_read_appinfo(capture, file, error)
             : error_set(error, EIO,
                         "%s. It names the probes: copy it here from where the program wrote it.",
                         strerror(errno));
    if (status)
        error_prefix(error, status, "%s", path);
    if (file)
        fclose(file);
    free(path);
    return status;
}

int xpedite_folder_open(struct xpedite_folder *folder, const char *path, struct error *error)
{
    struct dirent **entries;
    const int count = scandir(path, &entries, is_samples, alphasort);
    if (count < 0)
        return error_set(error, EIO,
                         "%s: %s. Name the folder that holds " XPEDITE_APPINFO
                         " and the .data files.",
                         path, strerror(errno));
    int status = add_appinfo(&folder->capture, path, error);
    if (!status)
        status = add_files(folder, path, entries, count, error);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return status;
}

void xpedite_folder_close(struct xpedite_folder *folder)
{
    ARRAY_EACH (mapping, folder->mappings)
        if (mapping->size)
            munmap(mapping->bytes, mapping->size);
    free(folder->mappings.items);
    xpedite_free(&folder->capture);
}
