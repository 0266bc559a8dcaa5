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

/* The compiler is often given a relative path, where an editor shows the whole one. */
static bool is_longer_path(const char *path, const char *file)
{
    if (*file == '/' || (*path != '/' && strncmp(path, "./", 2) != 0))
        return false;
    while (strncmp(file, "./", 2) == 0 || strncmp(file, "../", 3) == 0)
        file = strchr(file, '/') + 1;
    const size_t length = strlen(path), tail = strlen(file);
    return length > tail && path[length - tail - 1] == '/' &&
           strcmp(path + length - tail, file) == 0;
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
            return is_longer_path(file, probe->file);
    }
}

static bool point_matches(const struct probe *probe, enum probe_kind kind, const char *pattern)
{
    char name[512];
    snprintf(name, sizeof(name), "%s%s", probe->name, kinds[kind].suffix);
    return fnmatch(pattern, name, 0) == 0;
}

/* The start of the brackets that end at `end`, or `end` if there are none. */
static size_t brackets_start(const char *name, size_t end, char open, char close)
{
    size_t depth = 0;
    for (size_t at = end; at && (depth || name[at - 1] == close);) {
        at--;
        depth += (name[at] == close) - (name[at] == open);
        if (!depth)
            return at;
    }
    return end;
}

size_t probe_stem_length(const char *name)
{
    const char *last = strrchr(name, ')');
    if (!last)
        return strlen(name);
    size_t end = brackets_start(name, (size_t)(last - name) + 1, '(', ')');
    end = brackets_start(name, end, '<', '>');
    const size_t tag = brackets_start(name, end, '[', ']');
    return strncmp(name + tag, "[abi:", 5) == 0 ? tag : end;
}

static bool function_matches(const struct probe *probe, const char *pattern)
{
    char stem[PROBE_TEXT_MAX + 1];
    snprintf(stem, sizeof(stem), "%.*s", (int)probe_stem_length(probe->name), probe->name);
    return strcmp(pattern, probe->name) == 0 || strcmp(pattern, stem) == 0 ||
           fnmatch(pattern, stem, 0) == 0;
}

bool probe_matches(const struct probe *probe, const char *pattern)
{
    if (probe_is_function(probe) && function_matches(probe, pattern))
        return true;
    const char *colon = strrchr(pattern, ':');
    if (colon && colon[1] != ']' && !strstr(pattern, "::") && !strstr(pattern, "[abi:"))
        return place_matches(probe, pattern, colon);
    /* Most probes differ before any wildcard, and this is far quicker to see. */
    if (strncmp(pattern, probe->name, strcspn(pattern, "*?[\\.")) != 0)
        return false;
    if (fnmatch(pattern, probe->name, 0) == 0)
        return true;
    if (!strchr(pattern, '.'))
        return false;
    if (kind_is_scope(probe->kind))
        return point_matches(probe, KIND_SCOPE, pattern) ||
               point_matches(probe, KIND_SCOPE_END, pattern);
    return probe->kind == KIND_BEGIN_AT && point_matches(probe, KIND_ARRIVED, pattern);
}

bool probe_matches_any(const struct probe *probe, const char *patterns, size_t bytes)
{
    const char *const end = patterns + bytes;
    for (const char *stop; (stop = memchr(patterns, 0, (size_t)(end - patterns)));
         patterns = stop + 1)
        if (probe_matches(probe, patterns))
            return true;
    return false;
}

struct packed_head {
    uint32_t line;
    uint16_t kind, enabled;
};

size_t probe_pack(const struct probe *probe, uint8_t out[PROBE_PACKED_MAX])
{
    const struct packed_head head = {probe->line, probe->kind, probe->enabled};
    const char *const texts[] = {probe->name, probe->file, probe->function, probe->module};
    uint8_t *end = mempcpy(out, &head, sizeof(head));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        end = mempcpy(end, texts[i], strnlen(texts[i], PROBE_TEXT_MAX));
        *end++ = 0;
    }
    return (size_t)(end - out);
}

size_t probe_unpack(const uint8_t *bytes, size_t size, struct probe *probe)
{
    struct packed_head head;
    if (size < sizeof(head))
        return 0;
    memcpy(&head, bytes, sizeof(head));
    *probe = (struct probe){.line = head.line, .kind = head.kind, .enabled = head.enabled};
    const char **const texts[] = {&probe->name, &probe->file, &probe->function, &probe->module};
    size_t used = sizeof(head);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = (const char *)bytes + used;
        used += strnlen(*texts[i], size - used) + 1;
        if (used > size)
            return 0;
    }
    return kind_has_site(probe->kind) ? used : 0;
}
