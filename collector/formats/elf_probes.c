#include "formats/elf_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/must.h"

enum { MODULES_MAX = 4096 };

/* The head of /etc/ld.so.cache. Strings are offsets from the start of the file. */
struct loader_cache {
    char magic[20];
    uint32_t count, unused[6];
    struct {
        uint32_t flags, name, path, unused[3];
    } entries[];
};

struct search {
    struct elf_program *program;
    size_t parent;
    const char *name;
};

static const char *triplet(const struct elf_program *program)
{
    return program->modules.items[0].image.machine == EM_AARCH64 ? "aarch64-linux-gnu"
                                                                 : "x86_64-linux-gnu";
}

/* Like the loader, this passes over a library that was built for another machine. */
static bool try_file(const struct search *search, const char *path)
{
    struct elf_module module = {.parent = search->parent};
    if (elf_image_open(&module.image, path, NULL) < 0)
        return false;
    if (module.image.machine != search->program->modules.items[0].image.machine) {
        elf_image_close(&module.image);
        return false;
    }
    module.path = MUST(strdup(path));
    MUST(ARRAY_PUSH(search->program->modules, module));
    return true;
}

/* The length of $NAME or ${NAME} at the start of `text`, or 0. */
static size_t token_length(const char *text, const char *name)
{
    const size_t length = strlen(name);
    if (text[0] != '$')
        return 0;
    if (text[1] == '{')
        return strncmp(text + 2, name, length) == 0 && text[2 + length] == '}' ? length + 3 : 0;
    return strncmp(text + 1, name, length) == 0 ? length + 1 : 0;
}

/* Tries the first `length` bytes of `text`, with the tokens as module `owner` means them. */
static bool try_expanded(const struct search *search, size_t owner, const char *text, size_t length,
                         bool is_folder)
{
    const char *origin = search->program->modules.items[owner].path, *slash = strrchr(origin, '/');
    char *path;
    size_t bytes;
    FILE *out = MUST(open_memstream(&path, &bytes));
    for (size_t at = 0, token; at < length; at += MAX(token, 1)) {
        if ((token = token_length(text + at, "ORIGIN")))
            fprintf(out, "%.*s", (int)(slash - origin), origin);
        else if ((token = token_length(text + at, "LIB")))
            fprintf(out, "lib/%s", triplet(search->program));
        else
            fputc(text[at], out);
    }
    if (is_folder)
        fprintf(out, "%s/%s", length ? "" : ".", search->name);
    MUST(fclose(out) == 0);
    const bool found = strchr(path, '/') && try_file(search, path);
    free(path);
    return found;
}

static bool try_folders(const struct search *search, size_t owner, const char *folders)
{
    if (!folders || !*folders)
        return false;
    for (;; folders++) {
        const size_t length = strcspn(folders, ":;");
        if (try_expanded(search, owner, folders, length, true))
            return true;
        folders += length;
        if (!*folders)
            return false;
    }
}

/* An RPATH also serves all that its module loads, unless there is a RUNPATH. */
static bool try_rpaths(const struct search *search)
{
    if (search->program->modules.items[search->parent].image.runpath)
        return false;
    for (size_t owner = search->parent;; owner = search->program->modules.items[owner].parent) {
        const struct elf_image *image = &search->program->modules.items[owner].image;
        if (!image->runpath && try_folders(search, owner, image->rpath))
            return true;
        if (owner == 0)
            return false;
    }
}

static bool try_cache_entries(const struct search *search, const char *bytes, size_t size)
{
    const struct loader_cache *cache = (const void *)bytes;
    if (size < sizeof(*cache) || memcmp(cache->magic, "glibc-ld.so.cache1.1", 20) != 0 ||
        cache->count > (size - sizeof(*cache)) / sizeof(*cache->entries))
        return false;
    const size_t end = (size_t)((const char *)memrchr(bytes, 0, size) - bytes);
    for (uint32_t i = 0; i < cache->count; i++) {
        const uint32_t name = cache->entries[i].name, path = cache->entries[i].path;
        if (name < end && path < end && bytes[path] == '/' &&
            strcmp(bytes + name, search->name) == 0 && try_file(search, bytes + path))
            return true;
    }
    return false;
}

static bool try_cache(const struct search *search)
{
    const int file = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return false;
    const bool found = try_cache_entries(search, bytes, size);
    munmap(bytes, size);
    return found;
}

static bool library_open(const struct search *search)
{
    if (search->program->modules.count == MODULES_MAX)
        return false;
    if (strchr(search->name, '/'))
        return try_expanded(search, search->parent, search->name, strlen(search->name), false);
    return try_rpaths(search) || try_folders(search, 0, getenv("LD_LIBRARY_PATH")) ||
           try_folders(search, search->parent,
                       search->program->modules.items[search->parent].image.runpath) ||
           try_cache(search) ||
           try_folders(search, 0, "/$LIB:/usr/$LIB:/lib64:/usr/lib64:/lib:/usr/lib");
}

/* False if the name was there already. */
static bool name_note(struct names *names, const char *name)
{
    const size_t before = names->texts.count;
    MUST(names_add(names, name, strlen(name)) >= 0);
    return names->texts.count > before;
}

static void libraries_open(struct elf_program *program)
{
    for (size_t parent = 0; parent < program->modules.count; parent++) {
        const struct elf_image image = program->modules.items[parent].image;
        if (image.soname)
            name_note(&program->wanted, image.soname);
        ARRAY_EACH (name, image.needed)
            if (name_note(&program->wanted, *name) &&
                !library_open(&(struct search){program, parent, *name}))
                name_note(&program->missing, *name);
    }
}

int elf_program_open(struct elf_program *program, const char *path, bool libraries,
                     struct error *error)
{
    *program = (struct elf_program){0};
    /* The kernel follows links to a program, so its name and its $ORIGIN are the real ones. */
    struct elf_module module = {.path = realpath(path, NULL)};
    const int status = module.path ? elf_image_open(&module.image, module.path, error)
                                   : error_set(error, errno, "%s", strerror(errno));
    if (status < 0) {
        free(module.path);
        return error_prefix(error, status, "%s", path);
    }
    MUST(ARRAY_PUSH(program->modules, module));
    if (libraries)
        libraries_open(program);
    return 0;
}

void elf_program_close(struct elf_program *program)
{
    ARRAY_EACH (module, program->modules) {
        elf_image_close(&module->image);
        free(module->path);
    }
    free(program->modules.items);
    names_free(&program->wanted);
    names_free(&program->missing);
}

int elf_program_probes(const struct elf_program *program, struct probe_list *list,
                       struct error *error)
{
    ARRAY_EACH (module, program->modules) {
        const int status = elf_image_probes(&module->image, basename(module->path), list, error);
        if (status < 0)
            return error_prefix(error, status, "%s", module->path);
    }
    probe_list_sort(list);
    return 0;
}

bool elf_program_is_static(const struct elf_program *program)
{
    const struct elf_image *image = &program->modules.items[0].image;
    return !image->has_interpreter && !image->needed.count && !image->soname;
}

bool elf_program_imports(const struct elf_program *program, const char *symbol)
{
    ARRAY_EACH (module, program->modules)
        if (elf_image_imports(&module->image, symbol))
            return true;
    return false;
}
