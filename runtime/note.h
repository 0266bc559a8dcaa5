/* The ELF note that nanolap.h leaves for each site, as found in memory or in a file. */
#pragma once

#include <stddef.h>

#include "runtime/kind.h"

enum note_type {
    NOTE_PATCHED = 1,
    NOTE_FLAG = 2,    /* -DNANOLAP_NO_PATCH */
    NOTE_RUNTIME = 3, /* no site: a copy of the runtime, so that another copy can find it */
};

/* Addresses are in the terms of the `address` given to note_next(). */
struct site_note {
    enum note_type type;
    enum probe_kind kind;
    uint32_t line;
    const char *name;        /* inside the segment */
    uint64_t file, function; /* NUL-terminated strings */
    uint64_t site;           /* the instruction, or the flag, that turns it on */
    uint64_t stub;
    uint64_t token; /* where its id and the TLS offset go */
};

/* Finds the next site in a PT_NOTE segment that is loaded at `address`, moving `*offset`, which
 * starts at 0. False at the end. Any bytes are safe to give. */
bool note_next(const uint8_t *segment, size_t bytes, uint64_t address, size_t *offset,
               struct site_note *note);
/* The same for copies of the runtime. Only note->site is meaningful. */
bool note_next_runtime(const uint8_t *segment, size_t bytes, uint64_t address, size_t *offset,
                       struct site_note *note);
