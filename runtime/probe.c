#include "runtime/probe.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "runtime/hash.h"
#include "runtime/macros.h"

uint64_t probe_identity(const struct probe *probe)
{
    const char *const parts[] = {probe->name, basename(probe->file), probe->function,
                                 probe->module};
    uint64_t hash = (uint64_t)probe->line << 8 | probe->kind;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_bytes(parts[i], strlen(parts[i]), hash);
    return hash;
}

static bool place_matches(const struct probe *probe, const char *pattern, const char *colon)
{
    char line[16], file[PATH_MAX];
    snprintf(line, sizeof(line), "%u", probe->line);
    if (fnmatch(colon + 1, line, 0) != 0)
        return false;
    snprintf(file, sizeof(file), "%.*s", (int)(colon - pattern), pattern);
    for (const char *tail = probe->file;; tail++) {
        if (fnmatch(file, tail, 0) == 0)
            return true;
        tail = strchr(tail, '/');
        if (!tail)
            return false;
    }
}

static bool point_matches(const struct probe *probe, enum probe_kind kind, const char *pattern)
{
    char name[512];
    snprintf(name, sizeof(name), "%s%s", probe->name, kinds[kind].suffix);
    return fnmatch(pattern, name, 0) == 0;
}

bool probe_matches(const struct probe *probe, const char *pattern)
{
    const char *colon = strrchr(pattern, ':');
    if (colon && colon[1] != ']')
        return place_matches(probe, pattern, colon);
    if (fnmatch(pattern, probe->name, 0) == 0)
        return true;
    if (!strchr(pattern, '.'))
        return false;
    if (kind_is_scope(probe->kind))
        return point_matches(probe, KIND_SCOPE, pattern) ||
               point_matches(probe, KIND_SCOPE_END, pattern);
    return probe->kind == KIND_BEGIN_AT && point_matches(probe, KIND_ARRIVED, pattern);
}
