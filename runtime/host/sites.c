#include "runtime/host/sites.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/host/patch.h"
#include "runtime/host/ring.h"
#include "runtime/host/table.h"

struct site {
    struct table_entry *entry;
    uintptr_t at, stub, token;
    bool is_flag;
};

/* Good while the loader's counts of modules added and removed are these. */
static struct {
    struct site *items;
    size_t count, capacity;
    unsigned long long adds, subs;
} sites;

void sites_each_note(const struct dl_phdr_info *module, typeof(note_next) *next,
                     void (*visit)(const struct site_note *note, void *context), void *context)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        const uintptr_t address = module->dlpi_addr + segment->p_vaddr;
        struct site_note note;
        for (size_t offset = 0; segment->p_type == PT_NOTE &&
                                next((void *)address, segment->p_memsz, address, &offset, &note);)
            visit(&note, context);
    }
}

static void site_notice(const struct site_note *note, void *found)
{
    (void)note;
    *(bool *)found = true;
}

static int module_has_site(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    bool found = false;
    sites_each_note(module, note_next, site_notice, &found);
    return found;
}

bool sites_exist(void)
{
    return dl_iterate_phdr(module_has_site, NULL);
}

/* Read once, since the file may be replaced, and /proc may go out of reach. */
static const char *program_name(void)
{
    static char name[NAME_MAX + 1];
    if (!*name) {
        char path[PATH_MAX] = "";
        const bool found = readlink("/proc/self/exe", path, sizeof(path) - 1) > 0;
        strncat(name, found ? basename(path) : program_invocation_short_name, NAME_MAX);
    }
    return name;
}

static void site_add(const struct site_note *note, void *path)
{
    struct table_entry *entry = table_intern(&(struct probe){
        .name = note->name,
        .file = (const char *)note->file,
        .function = (const char *)note->function,
        .module = *(char *)path ? basename(path) : program_name(),
        .line = note->line,
        .kind = note->kind,
    });
    if (sites.count == sites.capacity) {
        struct site *items = reallocarray(sites.items, 2 * sites.count + 64, sizeof(*items));
        sites.capacity += items ? sites.count + 64 : 0;
        sites.items = items ? items : sites.items;
    }
    if (entry && sites.count < sites.capacity)
        sites.items[sites.count++] =
            (struct site){entry, note->site, note->stub, note->token, note->type == NOTE_FLAG};
}

static int module_add(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    sites_each_note(module, note_next, site_add, (void *)module->dlpi_name);
    return 0;
}

static void rescan(void)
{
    sites.count = 0;
    dl_iterate_phdr(module_add, NULL);
    TABLE_EACH (entry)
        entry->is_loaded = entry->is_dynamic;
    for (size_t i = 0; i < sites.count; i++)
        sites.items[i].entry->is_loaded = true;
}

struct holding {
    int (*work)(void *context);
    void *context;
    bool if_changed;
    int status;
};

/* The loader unmaps nothing while it is in a call such as this. */
static int hold(struct dl_phdr_info *first, size_t size, void *context)
{
    (void)size;
    struct holding *holding = context;
    const bool changed = first->dlpi_adds != sites.adds || first->dlpi_subs != sites.subs;
    sites.adds = first->dlpi_adds;
    sites.subs = first->dlpi_subs;
    if (changed)
        rescan();
    if (changed || !holding->if_changed)
        holding->status = holding->work(holding->context);
    return 1;
}

int sites_hold(int (*work)(void *context), void *context, bool if_changed)
{
    struct holding holding = {work, context, if_changed, 0};
    dl_iterate_phdr(hold, &holding);
    return holding.status;
}

/* These two add an edit, or make it at once in data, unless the value is already in place. */
static struct edit *code_put(struct edit *edits, uintptr_t address, uint64_t value, uint32_t bytes)
{
    if (memcmp((const void *)address, &value, bytes) != 0)
        *edits++ = (struct edit){address, value, bytes};
    return edits;
}

static struct edit *data_put(struct edit *edits, uintptr_t address, uint64_t value)
{
    if (*(_Atomic uint64_t *)address != value)
        *(_Atomic uint64_t *)address = value;
    return edits;
}

#ifdef __x86_64__
typedef uint8_t instruction;
enum { SITE_OFF = 0xa9, STUB_OFFSET_AT = 3 };

static instruction site_jump(const struct site *site)
{
    (void)site;
    return 0xe9;
}
#else
typedef uint32_t instruction;
static const instruction SITE_OFF = 0xd503201f;

static instruction site_jump(const struct site *site)
{
    return 0x14000000 | ((site->stub - site->at) >> 2 & 0x3ffffff);
}
#endif

static struct edit *token_put(struct edit *edits, const struct site *site)
{
    const uint64_t token = ring_token(site->entry->id);
#ifdef __x86_64__
    if (!site->is_flag && kind_is_scope(site->entry->probe.kind))
        return code_put(edits, site->token, token, sizeof(token));
    if (!site->is_flag)
        return code_put(code_put(edits, site->stub + STUB_OFFSET_AT, token >> 32, 4), site->token,
                        (uint32_t)token, 4);
#endif
    return data_put(edits, site->token, token);
}

static struct edit *switch_put(struct edit *edits, const struct site *site)
{
    const bool on = site->entry->is_due;
    if (site->is_flag)
        return data_put(edits, site->at, on);
    const instruction now = *(const instruction *)site->at, jump = site_jump(site);
    if (now != SITE_OFF && now != jump) /* a debugger's breakpoint */
        return edits;
    return code_put(edits, site->at, on ? jump : SITE_OFF, sizeof(instruction));
}

int sites_apply(void)
{
    struct edit *const edits = reallocarray(NULL, 2 * sites.count + 1, sizeof(*edits));
    if (!edits)
        return -ENOMEM;
    /* A stub has its token, on every core, before anything jumps to it. */
    struct edit *end = edits;
    for (size_t i = 0; i < sites.count; i++)
        end = sites.items[i].entry->is_due ? token_put(end, &sites.items[i]) : end;
    int status = patch_apply(edits, (size_t)(end - edits));
    end = edits;
    for (size_t i = 0; i < sites.count; i++)
        end = !status || sites.items[i].is_flag ? switch_put(end, &sites.items[i]) : end;
    if (!status)
        status = patch_apply(edits, (size_t)(end - edits));
    free(edits);
    for (size_t i = 0; i < sites.count; i++)
        if (!status || sites.items[i].is_flag)
            sites.items[i].entry->is_on = sites.items[i].entry->is_due;
    return status;
}
