/* The cross compiler has no libelf, so the guest's `record` takes every command for a script. */
#include <errno.h>

#include "formats/elf_probes.h"

int elf_program_open(struct elf_program *program, const char *path, bool libraries,
                     struct error *error)
{
    (void)program;
    (void)libraries;
    return error_set(error, ENOEXEC, "%s was not examined", path);
}
