#include "runtime/functions/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/macros.h"

enum {
    MODULES_MAX = 1024, /* past it, the tables are read afresh */
    MANGLED_BYTES_MAX = 8192,
};

struct module {
    uintptr_t base;
    char name[NAME_MAX + 1];
    const char *file; /* mapped; NULL if it cannot be read */
    size_t file_bytes;
    const Elf64_Sym *symbols;
    const char *strings;
    size_t string_bytes;
    uint32_t *slots; /* a hash table of symbols' numbers, by value; NULL if there are none */
    size_t slot_count;
};

static struct module modules[MODULES_MAX];
static size_t module_count;

/* NULL unless all of it is in the file. */
static const void *file_part(const struct module *module, uint64_t offset, uint64_t bytes)
{
    const bool inside = offset <= module->file_bytes && bytes <= module->file_bytes - offset;
    return inside ? module->file + offset : NULL;
}

static uint32_t *slot_of(const struct module *module, uintptr_t value)
{
    size_t at = (value * 0x9e3779b97f4a7c15 >> 32) % module->slot_count;
    while (module->slots[at] && module->symbols[module->slots[at]].st_value != value)
        at = (at + 1) % module->slot_count;
    return &module->slots[at];
}

static void index_symbols(struct module *module, size_t count)
{
    module->slot_count = 2 * count;
    uint32_t *slots = mmap(NULL, module->slot_count * sizeof(*slots), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        return;
    module->slots = slots;
    /* Of several names for one address, the last holds, since global ones follow local ones. A
     * function of another module has a value where its address here is that of a stub. */
    for (uint32_t at = 1; at < count; at++) {
        const Elf64_Sym *symbol = &module->symbols[at];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value &&
            symbol->st_name < module->string_bytes && module->strings[symbol->st_name])
            *slot_of(module, symbol->st_value) = at;
    }
}

/* The full table, or the loader's if the file is stripped. */
static void read_symbols(struct module *module)
{
    const Elf64_Ehdr *header = file_part(module, 0, sizeof(*header));
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *table = NULL;
    const Elf64_Shdr *sections =
        file_part(module, header->e_shoff, header->e_shnum * sizeof(*sections));
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (!table || table->sh_link >= header->e_shnum)
        return;
    module->string_bytes = sections[table->sh_link].sh_size;
    module->strings = file_part(module, sections[table->sh_link].sh_offset, module->string_bytes);
    module->symbols = file_part(module, table->sh_offset, table->sh_size);
    if (module->symbols && module->strings && module->string_bytes &&
        !module->strings[module->string_bytes - 1])
        index_symbols(module, MIN(table->sh_size / sizeof(*module->symbols), INT32_MAX));
}

static void module_open(struct module *module, struct module_place place)
{
    static const char program[] = "/proc/self/exe";
    char target[PATH_MAX];
    const ssize_t length = *place.path ? 0 : readlink(program, target, sizeof(target) - 1);
    target[MAX(length, 0)] = '\0';
    const char *path = *place.path ? place.path : target, *slash = strrchr(path, '/');
    *module = (struct module){.base = place.base};
    snprintf(module->name, sizeof(module->name), "%.*s", NAME_MAX, slash ? slash + 1 : path);

    const int descriptor = open(*place.path ? place.path : program, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    const char *file = fstat(descriptor, &status) < 0
                           ? MAP_FAILED
                           : mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    module->file = file;
    module->file_bytes = status.st_size;
    read_symbols(module);
}

static void module_close(struct module *module)
{
    const struct module closed = *module;
    *module = modules[--module_count];
    if (closed.file)
        munmap((void *)closed.file, closed.file_bytes);
    if (closed.slots)
        munmap(closed.slots, closed.slot_count * sizeof(*closed.slots));
}

static struct module *module_find(struct module_place place)
{
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].base == place.base)
            return &modules[i];
    return NULL;
}

static const struct module *module_get(struct module_place place)
{
    const struct module *known = module_find(place);
    if (known)
        return known;
    if (module_count == MODULES_MAX)
        while (module_count)
            module_close(modules);
    module_open(&modules[module_count], place);
    return &modules[module_count++];
}

void symbols_take(struct module_place place, bool read_now)
{
    struct module *earlier = module_find(place);
    if (earlier)
        module_close(earlier);
    if (read_now)
        module_get(place);
}

static void append(const char *text, size_t length, void *context)
{
    char *name = context;
    const size_t used = strlen(name);
    *(char *)mempcpy(name + used, text, MIN(length, PROBE_TEXT_MAX - used)) = '\0';
}

/* A symbol may end with a version, or with a suffix that the compiler gave to its copy of a
 * function, such as ".lto_priv.0". */
static void demangle(const char *symbol, char name[PROBE_TEXT_MAX + 1])
{
    const int style = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    char bare[MANGLED_BYTES_MAX];
    snprintf(bare, sizeof(bare), "%.*s", 1 + (int)strcspn(symbol + 1, ".@"), symbol);
    *name = '\0';
    if (!cplus_demangle_v3_callback(bare, style, append, name))
        snprintf(name, PROBE_TEXT_MAX + 1, "%.*s", PROBE_TEXT_MAX, bare);
}

const char *symbols_name(struct module_place place, uintptr_t address,
                         char name[PROBE_TEXT_MAX + 1])
{
    const struct module *module = module_get(place);
    const uintptr_t offset = address - place.base;
    const uint32_t number = module->slots ? *slot_of(module, offset) : 0;
    if (number)
        demangle(module->strings + module->symbols[number].st_name, name);
    else
        snprintf(name, PROBE_TEXT_MAX + 1, "%s+%#lx", module->name, offset);
    return module->name;
}
