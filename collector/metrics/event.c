#include "metrics/event.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "metrics/pfm.h"

/* The parts of an x86 config. */
static const struct field {
    const char *names;
    uint8_t shift, bits;
} fields[] = {{"event", 0, 12}, {"umask", 8, 8},         {"e edge", 18, 1},
              {"t any", 21, 1}, {"i inv invert", 23, 1}, {"c cmask", 24, 8}};

static int plain(char byte)
{
    return byte == '-' || byte == '.' || byte == ':' ? '_' : tolower((unsigned char)byte);
}

bool event_is_named(const char *names, const char *name)
{
    for (size_t i; *names; names += strspn(names, " ")) {
        for (i = 0; name[i] && names[i] != ' ' && plain(names[i]) == plain(name[i]);)
            i++;
        if (!name[i] && (!names[i] || names[i] == ' '))
            return true;
        names += strcspn(names, " ");
    }
    return false;
}

static struct event_code raw_code(uint64_t config)
{
    return (struct event_code){.type = PERF_TYPE_RAW, .config = config, .exclude_kernel = true};
}

static bool find_generic(const char *name, struct event_code *code)
{
    for (const struct generic_event *event = generic_events; event->names; event++) {
        if (event_is_named(event->names, name)) {
            *code = (struct event_code){event->source, event->type, event->config,
                                        .exclude_kernel = true};
            return true;
        }
    }
    return false;
}

struct event_code event_of_model(const struct pmu_event *event)
{
    struct event_code code;
    return islower((unsigned char)*event->names) && find_generic(event->names, &code)
               ? code
               : raw_code(event->config);
}

bool event_same(struct event_code a, struct event_code b)
{
    return a.source == b.source && a.type == b.type && a.config == b.config &&
           a.config1 == b.config1;
}

struct event_code event_canonical(const struct cpu_model *model, struct event_code code)
{
    if (!model || code.source != SOURCE_HARDWARE || code.type != PERF_TYPE_HARDWARE)
        return code;
    MODEL_EACH (event, model->events) {
        if (event_same(event_of_model(event), code)) {
            code.type = PERF_TYPE_RAW;
            code.config = event->config;
            return code;
        }
    }
    return code;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return isxdigit((unsigned char)*text) && !*end && !errno;
}

/* "c=2", "c2" as Intel's metrics have it, or "edge". */
static bool set_field(const char *text, uint64_t *config)
{
    char name[16];
    const size_t length = strcspn(text, "=0123456789");
    snprintf(name, sizeof(name), "%.*s", (int)length, text);
    uint64_t value = 1;
    if (text[length] && !parse_number(text + length + (text[length] == '='), 0, &value))
        return false;
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (!event_is_named(field->names, name) || value >> field->bits)
            continue;
        const uint64_t mask = ((UINT64_C(1) << MIN(field->bits, 8)) - 1) << field->shift;
        *config = (*config & ~mask) | (value & 0xff) << field->shift | value >> 8 << 32;
        return true;
    }
    return false;
}

static bool modify(const struct cpu_model *model, const char *modifier, struct event_code *code,
                   bool *privileged)
{
    if (code->source != SOURCE_HARDWARE && strcmp(modifier, "u") != 0)
        return false;
    if (*modifier && !modifier[strspn(modifier, "uk")]) {
        code->exclude_user = (!*privileged || code->exclude_user) && !strchr(modifier, 'u');
        code->exclude_kernel = (!*privileged || code->exclude_kernel) && !strchr(modifier, 'k');
        *privileged = true;
        return true;
    }
    *code = event_canonical(model, *code);
    return code->type == PERF_TYPE_RAW && set_field(modifier, &code->config);
}

/* "cpu/event=0x9c,umask=1/" */
static bool parse_fields(char *name, struct event_code *code)
{
    char *open = strchr(name, '/'), *close = strrchr(name, '/'), *rest;
    if (strncmp(name, "cpu/", 4) != 0 || open == close || close[1] || !strstr(name, "event="))
        return false;
    *code = raw_code(0);
    for (char *field = strtok_r(open, ",/", &rest); field; field = strtok_r(NULL, ",/", &rest))
        if (!set_field(field, &code->config))
            return false;
    return true;
}

static bool parse_bare(const struct cpu_model *model, const char *name, struct event_code *code)
{
    if (find_generic(name, code))
        return true;
    if (model) {
        MODEL_EACH (event, model->events) {
            if (event_is_named(event->names, name)) {
                *code = raw_code(event->config);
                return true;
            }
        }
    }
    *code = raw_code(0);
    if (*name == 'r' || strncasecmp(name, "0x", 2) == 0)
        return parse_number(name + (*name == 'r'), 16, &code->config);
    char copy[EVENT_NAME_BYTES];
    snprintf(copy, sizeof(copy), "%s", name);
    return parse_fields(copy, code);
}

bool event_parse(const struct cpu_model *model, const char *name, struct event_code *code)
{
    const char *prefix_end = strstr(name, "::");
    name = prefix_end ? prefix_end + 2 : name;
    char copy[EVENT_NAME_BYTES], *rest;
    const size_t length = strlen(name);
    if (length >= sizeof(copy))
        return false;
    /* A colon also comes before a unit mask, so the longest name that is known wins. */
    size_t end = length;
    for (memcpy(copy, name, length + 1); !parse_bare(model, copy, code); copy[end] = '\0') {
        const char *colon = strrchr(copy, ':');
        if (!colon)
            return false;
        end = (size_t)(colon - copy);
    }
    memcpy(copy, name, length + 1);
    bool privileged = false;
    for (char *word = strtok_r(copy + end, ":", &rest); word; word = strtok_r(NULL, ":", &rest))
        if (!modify(model, word, code, &privileged))
            return false;
    return true;
}

static void add_first_name(struct names *known, const char *names)
{
    names_add(known, names, strcspn(names, " "));
}

int event_encode(const struct cpu *cpu, const char *name, struct event_code *code,
                 struct error *error)
{
    if (event_parse(cpu->model, name, code) || pfm_encode(cpu, name, code))
        return 0;
    struct names known = {0};
    add_first_name(&known, "topdown");
    for (const struct generic_event *event = generic_events; event->names; event++)
        add_first_name(&known, event->names);
    if (cpu->model)
        MODEL_EACH (event, cpu->model->events)
            add_first_name(&known, event->names);
    char near[256];
    names_suggest(name, (const char *const *)known.texts.items, known.texts.count, near,
                  sizeof(near));
    names_free(&known);
    return error_set(error, ENOENT,
                     "no event is named '%.128s' on %s.%s 'nanolap events' lists the names; a raw "
                     "code such as r10e also works.",
                     name, cpu->model ? cpu->model->title : cpu->id, near);
}

int event_list_next(const char **list, char name[EVENT_NAME_BYTES], struct error *error)
{
    static const char separators[] = ",; \t\r\n";
    const char *start = *list + strspn(*list, separators), *end = start;
    for (bool inside = false; *end && (inside || !strchr(separators, *end)); end++)
        inside ^= *end == '/';
    *list = end;
    if (end - start >= EVENT_NAME_BYTES)
        return error_set(error, ENAMETOOLONG, "the counter '%.40s...' has a name over %d bytes",
                         start, EVENT_NAME_BYTES - 1);
    snprintf(name, EVENT_NAME_BYTES, "%.*s", (int)(end - start), start);
    return end > start;
}
