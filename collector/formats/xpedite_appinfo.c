/* Lines of "key: value", and then one of "Key=Value | Key=Value" for each site. */
#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "formats/source.h"
#include "formats/xpedite.h"

static const char *keep(struct xpedite *capture, const char *text)
{
    const int32_t kept = names_add(&capture->strings, text, RECORD_TEXT_BYTES_MAX - 1);
    MUST(kept >= 0);
    return names_text(&capture->strings, (uint32_t)kept);
}

int xpedite_add_site(struct xpedite *capture, uint64_t site, struct probe probe,
                     struct error *error)
{
    probe.name = keep(capture, probe.name);
    probe.file = keep(capture, probe.file ?: "");
    probe.function = keep(capture, probe.function ?: "");
    probe.module = capture->binary ? basename(capture->binary) : "";
    const uint64_t identity = probe_identity(&probe);
    if (!map_get(&capture->probe_of_identity, identity)) {
        if (capture->probes.count == PROBE_ID_MAX)
            return error_set(error, E2BIG, "it has more than %d probes", PROBE_ID_MAX);
        MUST(ARRAY_PUSH(capture->probes, probe));
        MUST(map_put(&capture->probe_of_identity, identity, capture->probes.count));
    }
    MUST(map_put(&capture->probe_of_site, site, map_get(&capture->probe_of_identity, identity)));
    return 0;
}

/* Any suspend may be resumed more than once. */
static enum probe_kind kind_of(const char *attributes)
{
    static const struct {
        const char *attribute;
        enum probe_kind kind;
    } table[] = {{"canBeginTxn", KIND_BEGIN},
                 {"canEndTxn", KIND_END},
                 {"canSuspendTxn", KIND_FANOUT},
                 {"canResumeTxn", KIND_RESUME},
                 {"canStoreData", KIND_DATA2}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcasestr(attributes, table[i].attribute))
            return table[i].kind;
    return KIND_PROBE;
}

static const char *after(const char *text, const char *key)
{
    text += strspn(text, " \t");
    const size_t length = strlen(key);
    return strncasecmp(text, key, length) == 0 ? text + length + strspn(text + length, " \t")
                                               : NULL;
}

static int read_site(struct xpedite *capture, char *line, struct error *error)
{
    struct probe probe = {0};
    uint64_t site = 0;
    for (char *field = line, *next; field; field = next) {
        next = strstr(field, " | ");
        if (next) {
            *next = '\0';
            next += strlen(" | ");
        }
        const char *value;
        if ((value = after(field, "RecorderReturnSite=")))
            site = strtoull(value, NULL, 16);
        else if ((value = after(field, "Name=")))
            probe.name = value;
        else if ((value = after(field, "File=")))
            probe.file = value;
        else if ((value = after(field, "Function=")))
            probe.function = value;
        else if ((value = after(field, "Line=")))
            probe.line = (uint32_t)strtoul(value, NULL, 10);
        else if ((value = after(field, "Attributes=")) &&
                 (after(value, "None") || kind_of(value) != KIND_PROBE))
            probe.kind = kind_of(value);
    }
    if (!site || !probe.name || !probe.kind)
        return error_set(error, EINVAL,
                         "a probe needs a RecorderReturnSite, a Name and its Attributes. Is the "
                         "file cut short?");
    return xpedite_add_site(capture, site, probe, error);
}

static int read_line(struct xpedite *capture, char *line, struct error *error)
{
    size_t length = strlen(line);
    while (length && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    const char *value;
    if ((value = after(line, "pid:")))
        capture->pid = (uint32_t)strtoul(value, NULL, 10);
    else if ((value = after(line, "binary:")))
        capture->binary = keep(capture, value);
    else if ((value = after(line, "tscHz:")))
        capture->hz = (double)strtoull(value, NULL, 10);
    else if (after(line, "Id=") || strstr(line, " | "))
        return read_site(capture, line, error);
    return 0;
}

int xpedite_read_appinfo(struct xpedite *capture, FILE *file, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0, number = 0;
    int status = 0;
    while (!status && getline(&line, &capacity, file) >= 0) {
        const bool marked = number++ == 0 && strncmp(line, UTF8_BYTE_ORDER_MARK, 3) == 0;
        status = read_line(capture, line + (marked ? 3 : 0), error);
    }
    free(line);
    if (status)
        return error_prefix(error, status, "line %zu", number);
    if (ferror(file))
        return error_set(error, EIO, "it cannot be read");
    return capture->probes.count
               ? 0
               : error_set(error, EINVAL, "it lists no probes. Is it the file that Xpedite wrote?");
}

void xpedite_free(struct xpedite *capture)
{
    free(capture->probes.items);
    free(capture->threads.items);
    map_free(&capture->probe_of_site);
    map_free(&capture->probe_of_identity);
    names_free(&capture->strings);
}
