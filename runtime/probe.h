/* One macro in the source, however often it was inlined, and the patterns that choose it. */
#pragma once

#include "runtime/kind.h"

struct probe {
    const char *name; /* the macro's argument */
    const char *file;
    const char *function;
    const char *module; /* the file name of its executable or library, without the folder */
    uint32_t line;
    enum probe_kind kind;
    bool enabled;
};

/* Equal for all copies of one macro, by whatever path its file was included. */
uint64_t probe_identity(const struct probe *probe);

/* A pattern is a glob on the name (a scope also answers to its points' names), or FILE:LINE, where
 * FILE is a glob on the path or on a tail of it, and LINE is a number or a glob. */
bool probe_matches(const struct probe *probe, const char *pattern);
