#include "runtime/note.h"

#include <elf.h>
#include <string.h>

static const char owner[8] = "nanolap";

/* Each address is stored as its distance from its own field. The name follows. */
struct description {
    int32_t site, stub, token, file, function;
    uint32_t line;
    uint32_t kind;
};

static bool describe(const uint8_t *bytes, size_t size, uint64_t address, struct site_note *note)
{
    struct description stored;
    if (size <= sizeof(stored) || !memchr(bytes + sizeof(stored), 0, size - sizeof(stored)))
        return false;
    memcpy(&stored, bytes, sizeof(stored));
#define ADDRESS(field) (address + offsetof(struct description, field) + (uint64_t)stored.field)
    note->site = ADDRESS(site);
    note->stub = ADDRESS(stub);
    note->token = ADDRESS(token);
    note->file = ADDRESS(file);
    note->function = ADDRESS(function);
    note->line = stored.line;
    note->kind = stored.kind;
    note->name = (const char *)bytes + sizeof(stored);
    return note->type == NOTE_RUNTIME || kind_has_site(stored.kind);
}

static size_t padded(uint32_t bytes)
{
    return ((size_t)bytes + 3) & ~(size_t)3;
}

static bool find(const uint8_t *segment, size_t bytes, uint64_t address, size_t *offset,
                 bool runtime, struct site_note *note)
{
    /* Notes are taken as 4-aligned whatever the segment says, since mold marks it 8-aligned. */
    while (*offset + sizeof(Elf64_Nhdr) <= bytes) {
        Elf64_Nhdr header;
        memcpy(&header, segment + *offset, sizeof(header));
        if (header.n_namesz == 0) { /* padding between sections */
            *offset += 4;
            continue;
        }
        const size_t name = *offset + sizeof(header), body = name + padded(header.n_namesz);
        *offset = body + padded(header.n_descsz);
        note->type = header.n_type;
        if (*offset <= bytes && header.n_namesz == sizeof(owner) &&
            memcmp(segment + name, owner, sizeof(owner)) == 0 &&
            (runtime ? note->type == NOTE_RUNTIME
                     : note->type == NOTE_PATCHED || note->type == NOTE_FLAG) &&
            describe(segment + body, header.n_descsz, address + body, note))
            return true;
    }
    return false;
}

bool note_next(const uint8_t *segment, size_t bytes, uint64_t address, size_t *offset,
               struct site_note *note)
{
    return find(segment, bytes, address, offset, false, note);
}

bool note_next_runtime(const uint8_t *segment, size_t bytes, uint64_t address, size_t *offset,
                       struct site_note *note)
{
    return find(segment, bytes, address, offset, true, note);
}
