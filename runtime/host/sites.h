/* The sites in the modules that are loaded. All of this is under the runtime's lock. */
#pragma once

#include <link.h>
#include <stdbool.h>

#include "runtime/note.h"

/* Calls `work` while no module can be unloaded, with the table brought up to date, and returns its
 * result. With `if_changed`, it does nothing unless modules have come or gone. */
int sites_hold(int (*work)(void *context), void *context, bool if_changed);
/* Inside `work`: turns each site on or off as its entry is due, and sets the entries' `is_on`. */
int sites_apply(void);

/* Whether any module has a site. It needs no lock. */
bool sites_exist(void);

/* Calls `visit` for each of a module's notes that `next` finds. */
void sites_each_note(const struct dl_phdr_info *module, typeof(note_next) *next,
                     void (*visit)(const struct site_note *note, void *context), void *context);
