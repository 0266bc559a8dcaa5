#include <string.h>

#include "base/must.h"
#include "formats/elf_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[3];
};

/* Sound headers, under which the rest is at once the notes, the dynamic section and the strings. */
static struct headers headers_for(size_t size)
{
    struct headers headers = {.file = {.e_ident = ELFMAG "\2\1\1",
                                       .e_type = ET_DYN,
                                       .e_version = EV_CURRENT,
                                       .e_phoff = sizeof(Elf64_Ehdr),
                                       .e_phentsize = sizeof(Elf64_Phdr),
                                       .e_phnum = COUNT_OF(headers.segments)}};
    static const uint32_t types[] = {PT_LOAD, PT_NOTE, PT_DYNAMIC};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        headers.segments[i] =
            (Elf64_Phdr){.p_type = types[i], .p_offset = sizeof(headers), .p_filesz = size};
    return headers;
}

static void image_try(char *bytes, size_t size)
{
    struct elf_image image;
    if (elf_image_open_memory(&image, bytes, size, NULL) < 0)
        return;
    struct probe_list list = {0};
    elf_image_probes(&image, "fuzz", &list, NULL);
    ARRAY_EACH (name, image.needed)
        elf_image_imports(&image, *name);
    probe_list_sort(&list);
    probe_list_free(&list);
    elf_image_close(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct headers headers = headers_for(size);
    char *bytes = MUST(malloc(sizeof(headers) + size));
    memcpy(mempcpy(bytes, &headers, sizeof(headers)), data, size);
    image_try(bytes, sizeof(headers) + size);
    image_try(bytes + sizeof(headers), size);
    free(bytes);
    return 0;
}
