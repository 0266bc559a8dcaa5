/* Names functions by their modules' symbol tables. All of it runs aside, so it cannot use libelf,
 * which calls malloc(). */
#pragma once

#include "runtime/functions/modules.h"
#include "runtime/probe.h"

/* For a module that has just been loaded, perhaps where another was. */
void symbols_take(struct module_place place, bool read_now);
/* The name is demangled, or "MODULE+0xOFFSET" if there is no symbol. Returns the module's name,
 * which lasts until the next call. */
const char *symbols_name(struct module_place place, uintptr_t address,
                         char name[PROBE_TEXT_MAX + 1]);
