#include "runtime/functions/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static const struct link_map *map_of(void *address)
{
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
#else
    Dl_info unused;
    void *map;
    return dladdr1(address, &unused, &map, RTLD_DL_LINKMAP) ? map : NULL;
#endif
}

struct module_place modules_locate(uintptr_t address)
{
    const struct link_map *map = map_of((void *)address);
    return map ? (struct module_place){map->l_name, map->l_addr}
               : (struct module_place){"?", UINTPTR_MAX};
}

static uintptr_t dynamic_value(const struct link_map *map, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has made these addresses absolute, unless they are read-only. */
static const void *dynamic_part(const struct link_map *map, Elf64_Sxword tag)
{
    const uintptr_t address = dynamic_value(map, tag);
    return (const void *)(address && address < map->l_addr ? map->l_addr + address : address);
}

static bool relocates_hook(const struct link_map *map, Elf64_Sxword table, Elf64_Sxword size)
{
    const Elf64_Sym *symbols = dynamic_part(map, DT_SYMTAB);
    const char *strings = dynamic_part(map, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_part(map, table);
    if (!symbols || !strings || !relocations)
        return false;
    /* Most are relative, which come first and name nothing. */
    const size_t first = table == DT_RELA ? dynamic_value(map, DT_RELACOUNT) : 0;
    const size_t count = dynamic_value(map, size) / sizeof(*relocations);
    for (size_t i = first; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (symbol->st_shndx == SHN_UNDEF && strcmp(strings + symbol->st_name, ENTER_HOOK) == 0)
            return true;
    }
    return false;
}

static bool imports_hook(const struct link_map *map)
{
    return relocates_hook(map, DT_JMPREL, DT_PLTRELSZ) || relocates_hook(map, DT_RELA, DT_RELASZ);
}

bool modules_is_instrumented(void *address)
{
    const struct link_map *map = map_of(address);
    return map && imports_hook(map);
}

struct census {
    unsigned long long adds, subs;
};

static int census_take(struct dl_phdr_info *first, size_t size, void *census)
{
    (void)size;
    *(struct census *)census = (struct census){first->dlpi_adds, first->dlpi_subs};
    return 1;
}

/* New modules are at the end of the loader's list. If some have gone again, older ones are visited
 * twice, which does no harm. */
void modules_each_new(void (*visit)(struct module_news news))
{
    static struct census seen;
    struct census now;
    dl_iterate_phdr(census_take, &now);
    if (now.adds == seen.adds)
        return;
    const struct census before = seen;
    seen = now;
    const struct link_map *map = map_of(&seen);
    while (map && map->l_next)
        map = map->l_next;
    for (unsigned long long left = now.adds - before.adds; map && left; left--, map = map->l_prev)
        visit((struct module_news){{map->l_name, map->l_addr},
                                   imports_hook(map),
                                   now.subs != before.subs && !map->l_next});
}
