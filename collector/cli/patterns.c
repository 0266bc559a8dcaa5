#include "cli/patterns.h"

#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "cli/command.h"
#include "report/term.h"

static int unmatched(const char *pattern, const struct probe_list *list, struct error *error)
{
    const char **names = NEW_ARRAY(const char *, list->probes.count);
    size_t count = 0;
    ARRAY_EACH (probe, list->probes)
        if (!count || strcmp(names[count - 1], probe->source.name) != 0)
            names[count++] = probe->source.name;
    char near[256];
    names_suggest(pattern, names, count, near, sizeof(near));
    free(names);
    return error_set(error, ENOENT, "no probe matches '%s'.%s 'nanolap probes' lists them.",
                     term_text(pattern, TERM_COLUMNS).text, near);
}

int patterns_check(const struct patterns *patterns, const struct probe_list *list,
                   struct error *error)
{
    for (size_t at = 0; at < patterns->text.count; at += strlen(patterns->text.items + at) + 1) {
        const char *pattern = patterns->text.items + at;
        size_t i = 0;
        while (i < list->probes.count && !probe_matches(&list->probes.items[i].source, pattern))
            i++;
        if (i == list->probes.count)
            return unmatched(pattern, list, error);
    }
    return 0;
}

int patterns_check_names(const struct names *saved, const struct probe_list *list,
                         struct error *error)
{
    struct names present = {0};
    ARRAY_EACH (probe, list->probes)
        MUST(names_add(&present, probe->source.name, strlen(probe->source.name)) >= 0);
    int status = 0;
    ARRAY_EACH (name, saved->texts)
        if (!status && names_find(&present, *name) < 0)
            status = error_prefix(error, unmatched(*name, list, error), "--probes");
    names_free(&present);
    return status;
}

int patterns_check_live(const struct patterns *patterns, const struct probe_list *list,
                        struct error *error)
{
    const int status = patterns_check(patterns, list, error);
    for (size_t i = 0; status < 0 && i < list->probes.count; i++) {
        if (probe_is_function(&list->probes.items[i].source)) {
            cli_say("warning: %s A function that has yet to run will be matched when it does.",
                    error->text);
            return 0;
        }
    }
    return status;
}
