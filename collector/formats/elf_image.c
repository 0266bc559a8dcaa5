#include "formats/elf_image.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "runtime/note.h"
#include "trace/record.h"

enum { SEGMENTS_MAX = 1024 };

static int damaged(struct error *error)
{
    return error_set(error, EINVAL,
                     "this ELF file is cut short or damaged, or holds only debug information");
}

/* NULL unless a string of a sensible length is stored at this address. */
static const char *text_at(const struct elf_image *image, uint64_t address)
{
    ARRAY_EACH (load, image->loads) {
        const uint64_t inside = address - load->p_vaddr;
        if (inside >= load->p_filesz)
            continue;
        const char *text = (const char *)image->bytes + load->p_offset + inside;
        return memchr(text, 0, MIN(load->p_filesz - inside, 16 * RECORD_TEXT_BYTES_MAX)) ? text
                                                                                         : NULL;
    }
    return NULL;
}

static bool dynamic_next(const struct elf_image *image, const Elf64_Phdr *dynamic, size_t *offset,
                         Elf64_Dyn *entry)
{
    if (*offset + sizeof(*entry) > dynamic->p_filesz)
        return false;
    memcpy(entry, image->bytes + dynamic->p_offset + *offset, sizeof(*entry));
    *offset += sizeof(*entry);
    return entry->d_tag != DT_NULL;
}

static void dynamic_read(struct elf_image *image, const Elf64_Phdr *dynamic)
{
    uint64_t strings = 0;
    Elf64_Dyn entry;
    for (size_t offset = 0; dynamic_next(image, dynamic, &offset, &entry);)
        if (entry.d_tag == DT_STRTAB)
            strings = entry.d_un.d_ptr;
    for (size_t offset = 0; dynamic_next(image, dynamic, &offset, &entry);) {
        const char *text = text_at(image, strings + entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && text)
            MUST(ARRAY_PUSH(image->needed, text));
        else if (entry.d_tag == DT_SONAME)
            image->soname = text;
        else if (entry.d_tag == DT_RPATH)
            image->rpath = text;
        else if (entry.d_tag == DT_RUNPATH)
            image->runpath = text;
    }
}

static int segments_read(struct elf_image *image, size_t count, struct error *error)
{
    Elf64_Phdr segment, dynamic = {0};
    if (!count || count > SEGMENTS_MAX)
        return damaged(error);
    for (size_t i = 0; i < count; i++) {
        if (!gelf_getphdr(image->elf, (int)i, &segment))
            return damaged(error);
        if (!segment.p_filesz)
            continue;
        if (segment.p_offset > image->size || segment.p_filesz > image->size - segment.p_offset)
            return damaged(error);
        if (segment.p_type == PT_LOAD)
            MUST(ARRAY_PUSH(image->loads, segment));
        else if (segment.p_type == PT_NOTE)
            MUST(ARRAY_PUSH(image->notes, segment));
        else if (segment.p_type == PT_DYNAMIC)
            dynamic = segment;
        image->has_interpreter |= segment.p_type == PT_INTERP;
    }
    dynamic_read(image, &dynamic);
    return 0;
}

static int header_read(struct elf_image *image, struct error *error)
{
    static const char unlinked[] = "probes are read from a linked program or shared library";
    Elf64_Ehdr header;
    if (!image->elf)
        return damaged(error);
    if (elf_kind(image->elf) == ELF_K_AR)
        return error_set(error, EINVAL, "this is a static library; %s", unlinked);
    if (elf_kind(image->elf) != ELF_K_ELF)
        return error_set(error, ENOEXEC, "this is not an ELF file");
    image->bytes = (const uint8_t *)elf_rawfile(image->elf, &image->size);
    if (!image->bytes || !gelf_getehdr(image->elf, &header))
        return damaged(error);
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return error_set(error, EINVAL, "this is %s file; %s",
                         header.e_type == ET_CORE ? "a core" : "an object", unlinked);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(error, EINVAL,
                         "this was not built for x86-64 or AArch64, so its probes compiled out");
    image->machine = header.e_machine;
    return segments_read(image, header.e_phnum, error);
}

static int image_read(struct elf_image *image, Elf *elf, struct error *error)
{
    *image = (struct elf_image){.elf = elf};
    const int status = header_read(image, error);
    if (status < 0)
        elf_image_close(image);
    return status;
}

int elf_image_open(struct elf_image *image, const char *path, struct error *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return error_set(error, ENOEXEC, "this is not a regular file");
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return error_set(error, errno, "%s", strerror(errno));
    elf_version(EV_CURRENT);
    const int status = image_read(image, elf_begin(file, ELF_C_READ_MMAP, NULL), error);
    close(file);
    return status;
}

int elf_image_open_memory(struct elf_image *image, char *bytes, size_t size, struct error *error)
{
    elf_version(EV_CURRENT);
    return image_read(image, elf_memory(bytes, size), error);
}

void elf_image_close(struct elf_image *image)
{
    elf_end(image->elf);
    free(image->loads.items);
    free(image->notes.items);
    free(image->needed.items);
    *image = (struct elf_image){0};
}

int elf_image_probes(const struct elf_image *image, const char *module, struct probe_list *list,
                     struct error *error)
{
    ARRAY_EACH (segment, image->notes) {
        struct site_note note;
        for (size_t offset = 0; note_next(image->bytes + segment->p_offset, segment->p_filesz,
                                          segment->p_vaddr, &offset, &note);) {
            const struct probe probe = {.name = note.name,
                                        .file = text_at(image, note.file),
                                        .function = text_at(image, note.function),
                                        .module = module,
                                        .line = note.line,
                                        .kind = note.kind};
            if (!probe.file || !probe.function)
                return damaged(error);
            probe_list_add(list, &probe, STATE_UNKNOWN);
        }
    }
    return 0;
}

bool elf_image_has_runtime(const struct elf_image *image)
{
    struct site_note note;
    ARRAY_EACH (segment, image->notes)
        if (note_next_runtime(image->bytes + segment->p_offset, segment->p_filesz, segment->p_vaddr,
                              &(size_t){0}, &note))
            return true;
    return false;
}

bool elf_image_imports(const struct elf_image *image, const char *symbol)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; gelf_getsym(symbols, i, &entry); i++) {
            const char *name = elf_strptr(image->elf, header.sh_link, entry.st_name);
            if (entry.st_shndx == SHN_UNDEF && name && strcmp(name, symbol) == 0)
                return true;
        }
    }
    return false;
}
