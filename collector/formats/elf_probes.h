/* What can be learnt about a program without running it. */
#pragma once

#include "formats/elf_image.h"

struct elf_module {
    struct elf_image image;
    char *path;
    size_t parent; /* the place of the module that first needed it */
};

struct elf_program {
    ARRAY(struct elf_module) modules; /* the file itself, then its libraries in loading order */
    struct names wanted;              /* each library that has been asked for */
    struct names missing;             /* those that were not found */
};

/* With `libraries`, it also opens all that the file links, looking where the loader would: RPATH,
 * LD_LIBRARY_PATH, RUNPATH, ld.so.cache and the system's folders. -ENOEXEC if the file is not ELF,
 * such as a script. Messages name the path. After a failure there is nothing to close. */
int elf_program_open(struct elf_program *program, const char *path, bool libraries,
                     struct error *error);
void elf_program_close(struct elf_program *program);

/* Adds the probes of all its modules, and sorts the list. */
int elf_program_probes(const struct elf_program *program, struct probe_list *list,
                       struct error *error);

/* True if no loader runs for it, so that nothing can be preloaded. */
bool elf_program_is_static(const struct elf_program *program);
/* True if any of its modules imports the symbol, such as "dlopen". */
bool elf_program_imports(const struct elf_program *program, const char *symbol);
