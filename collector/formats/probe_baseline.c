#include "formats/probe_baseline.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/must.h"
#include "base/outfile.h"

static const char *const keys[] = {"name",     "kind",   "file",    "line",
                                   "function", "module", "enabled", "comment"};

json_t *listed_probe_json(const struct listed_probe *probe, json_t *unknown)
{
    const struct probe *source = &probe->source;
    json_t *object = MUST(json_object());
    json_put(object, "name", json_text(source->name));
    json_put(object, "kind", json_text(source->kind ? kinds[source->kind].name : NULL));
    json_put(object, "file", json_text(source->file));
    json_put(object, "line", source->line ? json_count(source->line) : json_null());
    json_put(object, "function", json_text(source->function));
    json_put(object, "module", json_text(source->module));
    json_put(object, "enabled", probe->state ? json_boolean(probe->state == STATE_ON) : unknown);
    return object;
}

void probe_list_print_json(const struct probe_list *list, json_t *unknown, FILE *file)
{
    fputc('[', file);
    ARRAY_EACH (probe, list->probes) {
        fputs(probe == list->probes.items ? "\n  " : ",\n  ", file);
        json_write(listed_probe_json(probe, unknown), file, 0);
    }
    fputs(list->probes.count ? "\n]\n" : "]\n", file);
}

int probe_baseline_save(const struct probe_list *list, const char *path, struct error *error)
{
    struct outfile file;
    const int status = outfile_open(&file, path, error);
    if (status < 0)
        return status;
    probe_list_print_json(list, json_null(), file.stream);
    return outfile_commit(&file, error);
}

/* jansson knows lines only while it parses, so the entries' places are found beforehand. */
struct document {
    char *text;
    ARRAY(const char *) starts; /* of each entry of the outer array */
    const char *entry;          /* the one being read */
    struct error *error;
};

static char *string_end(char *quote)
{
    char *at = quote + 1;
    for (; *at && *at != '"' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at : at - 1;
}

/* Finds the entries, and blanks out what editing leaves behind and JSON forbids: a byte order mark,
 * comments to the end of a line, and the comma after a last item. */
static void document_scan(struct document *document)
{
    char *at = document->text, *previous = NULL;
    if (strncmp(at, "\xef\xbb\xbf", 3) == 0)
        memset(at, ' ', 3);
    for (int depth = 0; *at; at++) {
        if (*at == '#' || (at[0] == '/' && at[1] == '/'))
            memset(at, ' ', strcspn(at, "\r\n"));
        if (isspace((unsigned char)*at))
            continue;
        const bool closes = *at == ']' || *at == '}';
        if (previous && closes && *previous == ',')
            *previous = ' ';
        if (previous && depth == 1 && (*previous == '[' || *previous == ','))
            MUST(ARRAY_PUSH(document->starts, at));
        depth += (*at == '[' || *at == '{') - closes;
        previous = at;
        at = *at == '"' ? string_end(at) : at;
    }
}

/* Blames the line of `key` in the current entry, or with NULL the entry's first. */
__attribute__((format(printf, 3, 4))) static int refuse(const struct document *document,
                                                        const char *key, const char *format, ...)
{
    char quoted[80];
    snprintf(quoted, sizeof(quoted), "\"%s\"", key ? key : "");
    const char *found = key ? strstr(document->entry, quoted) : NULL;
    size_t line = 1;
    for (const char *at = document->text; at < (found ? found : document->entry); at++)
        line += *at == '\n';
    struct error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.text, sizeof(cause.text), format, values);
    va_end(values);
    return error_set(document->error, EINVAL, "line %zu: %s", line, cause.text);
}

/* 0 unless it is a line number. */
static uint32_t line_of(const json_t *value)
{
    const double number = json_number_value(value);
    return number >= 1 && number <= UINT32_MAX && number == (uint32_t)number ? (uint32_t)number : 0;
}

static int keys_check(const struct document *document, json_t *entry)
{
    for (void *pair = json_object_iter(entry); pair; pair = json_object_iter_next(entry, pair)) {
        const char *key = json_object_iter_key(pair);
        const json_t *value = json_object_iter_value(pair);
        size_t known = 0;
        while (known < COUNT_OF(keys) && strcmp(keys[known], key) != 0)
            known++;
        if (known == COUNT_OF(keys)) {
            char near[128];
            names_suggest(key, keys, COUNT_OF(keys), near, sizeof(near));
            return refuse(document, key, "a probe has no \"%s\".%s", key,
                          *near ? near : " Notes go under \"comment\".");
        }
        const char *wanted = json_is_string(value) ? NULL : "text in double quotes";
        if (strcmp(key, "enabled") == 0)
            wanted = json_is_boolean(value) ? NULL : "true, false or null, without quotes";
        if (strcmp(key, "line") == 0)
            wanted = line_of(value) ? NULL : "a line number, without quotes";
        if (wanted && !json_is_null(value))
            return refuse(document, key, "\"%s\" must be %s", key, wanted);
    }
    return 0;
}

static int kind_read(const struct document *document, const char *text, enum probe_kind *kind)
{
    const char *name = text + (strncasecmp(text, "nanolap_", 8) == 0 ? 8 : 0), *names[KIND_COUNT];
    size_t count = 0;
    for (*kind = KIND_PROBE; *kind < KIND_ARRIVED; ++*kind) {
        if (strcasecmp(kinds[*kind].name, name) == 0)
            return 0;
        if (!kind_is_scope_end(*kind))
            names[count++] = kinds[*kind].name;
    }
    char near[128];
    names_suggest(name, names, count, near, sizeof(near));
    return refuse(document, "kind", "'%s' is no kind of probe, such as begin, data or scope.%s",
                  text, near);
}

static const char *text_of(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));
    return text ? text : "";
}

static int entry_read(const struct document *document, json_t *entry, struct probe_list *list)
{
    if (!json_is_object(entry))
        return refuse(document, NULL, "each probe is an object, such as {\"name\": \"decoded\"}");
    struct probe probe = {.name = text_of(entry, "name"),
                          .file = text_of(entry, "file"),
                          .function = text_of(entry, "function"),
                          .module = text_of(entry, "module"),
                          .line = line_of(json_object_get(entry, "line"))};
    int status = keys_check(document, entry);
    if (status == 0 && !*probe.name)
        status = refuse(document, NULL, "this probe has no \"name\"");
    if (status == 0 && *text_of(entry, "kind"))
        status = kind_read(document, text_of(entry, "kind"), &probe.kind);
    if (status < 0)
        return status;
    const json_t *enabled = json_object_get(entry, "enabled");
    const enum probe_state state = json_is_true(enabled)    ? STATE_ON
                                   : json_is_false(enabled) ? STATE_OFF
                                                            : STATE_UNKNOWN;
    const uint64_t earlier = map_get(&list->by_identity, probe_identity(&probe));
    if (earlier && list->probes.items[earlier - 1].state != state)
        return refuse(document, NULL, "'%s' is listed twice, with different states", probe.name);
    probe_list_add(list, &probe, state);
    return 0;
}

int probe_baseline_parse(struct probe_list *list, char *text, size_t size, struct error *error)
{
    if (memchr(text, 0, size))
        return error_set(error, EINVAL, "line 1: this is not UTF-8 text, as a baseline must be");
    struct document document = {.text = text, .entry = text, .error = error};
    document_scan(&document);
    json_error_t failure;
    json_t *entries = json_loadb(text, size, JSON_REJECT_DUPLICATES, &failure);
    int status = 0;
    if (!entries)
        status = error_set(error, EINVAL, "line %d: not valid JSON: %s", MAX(failure.line, 1),
                           failure.text);
    else if (!json_is_array(entries))
        status = refuse(&document, NULL, "this is not a list of probes, as 'probes --save' writes");
    for (size_t i = 0; status == 0 && i < json_array_size(entries); i++) {
        document.entry = i < document.starts.count ? document.starts.items[i] : text;
        status = entry_read(&document, json_array_get(entries, i), list);
    }
    probe_list_sort(list);
    json_decref(entries);
    free(document.starts.items);
    return status;
}

int probe_baseline_load(struct probe_list *list, const char *path, struct error *error)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return error_set(error, errno, "%s: %s", path, strerror(errno));
    /* Pages that the file does not reach are never touched. */
    char *text = MUST(malloc(PROBE_BASELINE_BYTES_MAX + 1));
    const size_t size = fread(text, 1, PROBE_BASELINE_BYTES_MAX, file);
    text[size] = '\0';
    const int status = ferror(file) ? error_set(error, errno, "%s", strerror(errno))
                       : size == PROBE_BASELINE_BYTES_MAX
                           ? error_set(error, EFBIG, "a probe baseline must be under 64 MiB")
                           : probe_baseline_parse(list, text, size, error);
    free(text);
    if (file != stdin)
        fclose(file);
    return status < 0 ? error_prefix(error, status, "%s", path) : 0;
}
