/* One macro in the source, however often it was inlined, and the patterns that choose it. */
#pragma once

#include <stddef.h>

#include "runtime/kind.h"

enum { PROBE_TEXT_MAX = 1000 /* bytes of each string that are kept */, PROBE_PACKED_MAX = 4096 };

struct probe {
    const char *name; /* the macro's argument */
    const char *file;
    const char *function;
    const char *module; /* the file name of its executable or library, without the folder */
    uint32_t line;
    enum probe_kind kind;
    bool enabled;
};

/* Whether -finstrument-functions made it. Such a probe is known only once it has run. */
static inline bool probe_is_function(const struct probe *probe)
{
    return probe->kind == KIND_SCOPE && !probe->line && !*probe->file;
}

/* The length of a function's name without its template arguments and parameters. */
size_t probe_stem_length(const char *name);

/* Equal for all copies of one macro, by whatever path its file was included. */
uint64_t probe_identity(const struct probe *probe);

/* A pattern is a glob on the name (a scope also answers to its points' names), or FILE:LINE, where
 * FILE is a glob on the path or on a tail of it, and LINE is a number or a glob. A function
 * also answers to its very name, and to its stem. */
bool probe_matches(const struct probe *probe, const char *pattern);
/* Each of the patterns ends with a NUL. */
bool probe_matches_any(const struct probe *probe, const char *patterns, size_t bytes);

/* A probe as bytes, for the pool and the control socket. Returns how many. */
size_t probe_pack(const struct probe *probe, uint8_t out[PROBE_PACKED_MAX]);
/* Returns how many bytes it took, or 0 if they are no probe. The strings point into them. */
size_t probe_unpack(const uint8_t *bytes, size_t size, struct probe *probe);
