/* One ELF file, read through its program headers as the loader would, so stripping loses nothing.
 */
#pragma once

#include <libelf.h>

#include "formats/probe_list.h"

struct elf_image {
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    uint16_t machine;
    bool has_interpreter;
    ARRAY(Elf64_Phdr) loads;
    ARRAY(Elf64_Phdr) notes;
    const char *soname, *rpath, *runpath; /* or NULL */
    ARRAY(const char *) needed;
};

/* -ENOEXEC if it is not ELF; -EINVAL if it is not a 64-bit program or shared library. Messages do
 * not name the path. After a failure there is nothing to close. */
int elf_image_open(struct elf_image *image, const char *path, struct error *error);
/* The same for bytes that outlast the image. */
int elf_image_open_memory(struct elf_image *image, char *bytes, size_t size, struct error *error);
void elf_image_close(struct elf_image *image);

int elf_image_probes(const struct elf_image *image, const char *module, struct probe_list *list,
                     struct error *error);
/* True if it was linked with libnanolap.a. */
bool elf_image_has_runtime(const struct elf_image *image);
/* True if it leaves the symbol for another module to define. */
bool elf_image_imports(const struct elf_image *image, const char *symbol);
