#include "formats/probe_list.h"

#include <string.h>

#include "base/must.h"
#include "trace/reader.h"

static const char *keep(struct probe_list *list, const char *text)
{
    const int32_t kept = names_add(&list->strings, text, strlen(text));
    MUST(kept >= 0);
    return names_text(&list->strings, (uint32_t)kept);
}

struct listed_probe *probe_list_add(struct probe_list *list, const struct probe *probe,
                                    enum probe_state state)
{
    const uint64_t identity = probe_identity(probe);
    uint64_t place = map_get(&list->by_identity, identity);
    if (!place) {
        const struct probe source = {.name = keep(list, probe->name),
                                     .file = keep(list, probe->file),
                                     .function = keep(list, probe->function),
                                     .module = keep(list, probe->module),
                                     .line = probe->line,
                                     .kind = probe->kind};
        MUST(ARRAY_PUSH(list->probes, (struct listed_probe){.source = source}));
        place = list->probes.count;
        MUST(map_put(&list->by_identity, identity, place));
    }
    struct listed_probe *listed = &list->probes.items[place - 1];
    listed->state = MAX(listed->state, state);
    listed->source.enabled = listed->state == STATE_ON;
    return listed;
}

static int probe_order(const void *left, const void *right)
{
    const struct probe *a = &((const struct listed_probe *)left)->source;
    const struct probe *b = &((const struct listed_probe *)right)->source;
    const int orders[] = {
        strcmp(a->name, b->name),
        strcmp(basename(a->file), basename(b->file)),
        (a->line > b->line) - (a->line < b->line),
        strcmp(a->function, b->function),
        strcmp(a->module, b->module),
        (int)a->kind - (int)b->kind,
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void probe_list_sort(struct probe_list *list)
{
    if (list->probes.count)
        qsort(list->probes.items, list->probes.count, sizeof(*list->probes.items), probe_order);
    for (size_t i = 0; i < list->probes.count; i++)
        MUST(map_put(&list->by_identity, probe_identity(&list->probes.items[i].source), i + 1));
}

void probe_list_free(struct probe_list *list)
{
    free(list->probes.items);
    names_free(&list->strings);
    map_free(&list->by_identity);
    *list = (struct probe_list){0};
}

int probe_list_read_trace(struct probe_list *list, const char *path, struct error *damage,
                          struct error *error)
{
    struct names names = {0};
    struct catalog catalog;
    catalog_init(&catalog, &names);
    const int status = trace_read_file(path, &catalog, NULL, NULL, error);
    if (status < 0 || !catalog_damage(&catalog, damage))
        damage->text[0] = '\0';
    ARRAY_EACH (probe, catalog.probes)
        if (probe->source.name && !kind_is_scope_end(probe->source.kind))
            probe_list_add(list, &probe->source, probe->source.enabled ? STATE_ON : STATE_OFF);
    catalog_free(&catalog);
    names_free(&names);
    return status;
}
