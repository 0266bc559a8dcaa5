#include "trace/catalog.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "trace/block.h"

enum { INFO_MAX = 4096 };

void catalog_init(struct catalog *catalog, struct names *names)
{
    *catalog = (struct catalog){
        .names = names, .resolution_ns = NAN, .probe_cost_ns = NAN, .counter_cost_ns = NAN};
}

void catalog_free(struct catalog *catalog)
{
    map_free_all(&catalog->threads);
    map_free_all(&catalog->processes);
    names_free(&catalog->strings);
    free(catalog->probes.items);
    free(catalog->info.items);
    free(catalog->flight.totals.items);
    catalog_init(catalog, catalog->names);
}

static const char *keep(struct catalog *catalog, const char *text)
{
    const int32_t kept = names_add(&catalog->strings, text, RECORD_TEXT_BYTES_MAX);
    return kept < 0 ? NULL : names_text(&catalog->strings, (uint32_t)kept);
}

static int name_point(struct catalog *catalog, const char *name, enum probe_kind kind,
                      uint16_t *number, struct error *error)
{
    char text[RECORD_TEXT_BYTES_MAX + 16];
    snprintf(text, sizeof(text), "%s%s", name, kinds[kind].suffix);
    const int32_t added = names_add(catalog->names, text, sizeof(text));
    if (added > UINT16_MAX)
        return error_set(error, E2BIG, "the traces have more than 65,536 probe names");
    *number = (uint16_t)added;
    return added < 0 ? added : 0;
}

static int define_probe(struct catalog *catalog, const struct record *record, struct error *error)
{
    const int64_t id = record->probe.id, kind = record->probe.kind;
    if (id < 0 || id > UINT16_MAX || kind < 0 || kind >= KIND_ARRIVED)
        return -EBADMSG;
    while (catalog->probes.count <= (size_t)id)
        if (!ARRAY_PUSH(catalog->probes, (struct catalog_probe){0}))
            return -ENOMEM;
    const struct catalog_probe *old = &catalog->probes.items[id];
    if (old->source.kind != KIND_UNKNOWN)
        return 0;
    struct catalog_probe probe = {.hits = old->hits,
                                  .source = {.name = keep(catalog, record->name),
                                             .file = keep(catalog, record->file),
                                             .function = keep(catalog, record->function),
                                             .module = keep(catalog, record->module),
                                             .line = (uint32_t)record->probe.line,
                                             .kind = (enum probe_kind)kind}};
    if (!probe.source.name || !probe.source.file || !probe.source.function || !probe.source.module)
        return -ENOMEM;
    int status = name_point(catalog, probe.source.name, probe.source.kind, &probe.name, error);
    if (!status && kind == KIND_BEGIN_AT)
        status = name_point(catalog, probe.source.name, KIND_ARRIVED, &probe.arrived, error);
    if (!status)
        catalog->probes.items[id] = probe;
    return status;
}

static struct catalog_probe *find_probe(const struct catalog *catalog, int64_t id)
{
    const bool known =
        (uint64_t)id < catalog->probes.count && catalog->probes.items[id].source.name;
    return known ? &catalog->probes.items[id] : NULL;
}

struct catalog_probe *catalog_probe(struct catalog *catalog, uint16_t id)
{
    if (!find_probe(catalog, id)) {
        char name[32];
        snprintf(name, sizeof(name), "(probe %u)", id);
        define_probe(catalog, &(struct record){.probe = {.id = id}, .texts = {name, "", "", ""}},
                     NULL);
    }
    return find_probe(catalog, id);
}

static int set_state(struct catalog *catalog, const struct record *record)
{
    struct catalog_probe *probe = find_probe(catalog, record->state.id);
    if (probe) {
        probe->source.enabled = record->state.enabled;
        probe->was_enabled |= probe->source.enabled;
    }
    return 0;
}

static int set_info(struct catalog *catalog, const struct record *record)
{
    const struct catalog_info info = {keep(catalog, record->key), keep(catalog, record->value)};
    if (!info.key || !info.value)
        return -ENOMEM;
    if (strcmp(info.key, FLIGHT_KEY) == 0)
        catalog->flight.keep = info.value;
    ARRAY_EACH (known, catalog->info) {
        if (known->key == info.key) {
            *known = info;
            return 0;
        }
    }
    if (catalog->info.count == INFO_MAX)
        return -EBADMSG;
    return ARRAY_PUSH(catalog->info, info) ? 0 : -ENOMEM;
}

static bool ticks_sound(int64_t ticks)
{
    return ticks >= 0 && ticks <= TICKS_MAX;
}

static double measured_ns(int64_t ps)
{
    return ps > 0 ? (double)ps / 1e3 : NAN;
}

static int set_clock(struct catalog *catalog, const struct record *record)
{
    if (record->clock.millihertz < 1000 || !ticks_sound(record->clock.origin_ticks))
        return -EBADMSG;
    if (!catalog->ns_per_tick) {
        catalog->ns_per_tick = 1e12 / (double)record->clock.millihertz;
        catalog->origin_ticks = catalog->latest_ticks = record->clock.origin_ticks;
        catalog->origin_realtime_ns = record->clock.origin_realtime_ns;
    }
    catalog->resolution_ns = measured_ns(record->clock.resolution_ps);
    catalog->probe_cost_ns = measured_ns(record->clock.probe_cost_ps);
    catalog->counter_cost_ns = measured_ns(record->clock.counter_cost_ps);
    return 0;
}

static int add_counter(struct catalog *catalog, const struct record *record)
{
    if ((uint64_t)record->counter.index < catalog->counter_count)
        return 0;
    if (record->counter.index != catalog->counter_count || catalog->events ||
        catalog->counter_count == COUNTERS_MAX)
        return -EBADMSG;
    const char *name = keep(catalog, record->name);
    if (!name)
        return -ENOMEM;
    catalog->counters[catalog->counter_count++] = name;
    return 0;
}

static int add_process(struct catalog *catalog, const struct record *record)
{
    const uint64_t serial = (uint64_t)record->process.process;
    if (map_pointer(&catalog->processes, serial))
        return 0;
    struct catalog_process *process = malloc(sizeof(*process));
    if (!process || !map_put(&catalog->processes, serial, (uintptr_t)process)) {
        free(process);
        return -ENOMEM;
    }
    process->pid = (uint32_t)record->process.pid;
    snprintf(process->name, sizeof(process->name), "%s", record->name);
    return 0;
}

static int forget(struct map *entries, int64_t serial)
{
    free(map_pointer(entries, (uint64_t)serial));
    map_remove(entries, (uint64_t)serial);
    return 0;
}

static int add_thread(struct catalog *catalog, const struct record *record)
{
    const uint64_t serial = (uint64_t)record->thread.thread;
    struct catalog_thread *thread = map_pointer(&catalog->threads, serial);
    if (!thread) {
        thread = malloc(sizeof(*thread));
        if (!thread || !map_put(&catalog->threads, serial, (uintptr_t)thread)) {
            free(thread);
            return -ENOMEM;
        }
        catalog->thread_count++;
    }
    thread->tid = (uint32_t)record->thread.tid;
    snprintf(thread->name, sizeof(thread->name), "%s", record->name);
    return 0;
}

/* A blob starts with its generation. */
static int set_totals(struct catalog_flight *flight, const struct record *record)
{
    uint64_t offered, held = 0;
    if (record->blob_bytes < sizeof(offered))
        return -EBADMSG;
    memcpy(&offered, record->blob, sizeof(offered));
    if (flight->totals.count)
        memcpy(&held, flight->totals.items, sizeof(held));
    if (offered < held)
        return 0;
    if (!ARRAY_RESERVE(flight->totals, record->blob_bytes))
        return -ENOMEM;
    memcpy(flight->totals.items, record->blob, record->blob_bytes);
    flight->totals.count = record->blob_bytes;
    return 0;
}

static int count_events(struct catalog *catalog, const struct record *record)
{
    if (!catalog->ns_per_tick || record->events.count < 1 ||
        record->events.count > BLOCK_EVENTS_MAX || !record->blob_bytes)
        return -EBADMSG;
    catalog->events += (uint64_t)record->events.count;
    return 0;
}

static int count_timelines(struct catalog *catalog, const struct record *record)
{
    if (!catalog->ns_per_tick || !record->blob_bytes ||
        (uint64_t)record->count > record->blob_bytes)
        return -EBADMSG;
    catalog->flight.timelines += (uint64_t)record->count;
    return 0;
}

static int advance_time(struct catalog *catalog, const struct record *record)
{
    if (!ticks_sound(record->ticks))
        return -EBADMSG;
    catalog->latest_ticks = MAX(catalog->latest_ticks, record->ticks);
    catalog->stopped |= record->type == RECORD_STOP;
    return 0;
}

int catalog_apply(struct catalog *catalog, const struct record *record, struct error *error)
{
    switch (record->type) {
    case RECORD_INFO:
        return set_info(catalog, record);
    case RECORD_CLOCK:
        return set_clock(catalog, record);
    case RECORD_COUNTER:
        return add_counter(catalog, record);
    case RECORD_PROBE:
        return define_probe(catalog, record, error);
    case RECORD_STATE:
        return set_state(catalog, record);
    case RECORD_PROCESS:
        return add_process(catalog, record);
    case RECORD_THREAD:
        return add_thread(catalog, record);
    case RECORD_THREAD_END:
        return forget(&catalog->threads, record->thread.thread);
    case RECORD_PROCESS_END:
        return forget(&catalog->processes, record->process.process);
    case RECORD_EVENTS:
        return count_events(catalog, record);
    case RECORD_GAP:
        if (record->gap.lost < 0)
            return -EBADMSG;
        catalog->lost_events += (uint64_t)record->gap.lost;
        return 0;
    case RECORD_TOGGLE:
        catalog->toggles += record->toggle.to_ticks != TOGGLE_UNFINISHED;
        return 0;
    case RECORD_SYNC:
        return ticks_sound(record->sync.ticks) && record->sync.realtime_ns >= 0 ? 0 : -EBADMSG;
    case RECORD_OS:
        catalog->has_os_events = true;
        return 0;
    case RECORD_TIMELINES:
        return count_timelines(catalog, record);
    case RECORD_TOTALS:
        return set_totals(&catalog->flight, record);
    case RECORD_JUMP:
        catalog->clock_jumps++;
        return 0;
    case RECORD_STOP:
    case RECORD_WATERMARK:
        return advance_time(catalog, record);
    default:
        return 0;
    }
}

const char *catalog_info(const struct catalog *catalog, const char *key)
{
    ARRAY_EACH (info, catalog->info)
        if (strcmp(info->key, key) == 0)
            return info->value;
    return NULL;
}

struct catalog_process catalog_process(const struct catalog *catalog, int64_t serial)
{
    const struct catalog_process *process = map_pointer(&catalog->processes, (uint64_t)serial);
    return process ? *process : (struct catalog_process){0};
}

struct catalog_thread catalog_thread(const struct catalog *catalog, int64_t serial)
{
    const struct catalog_thread *thread = map_pointer(&catalog->threads, (uint64_t)serial);
    return thread ? *thread : (struct catalog_thread){0};
}

bool catalog_damage(const struct catalog *catalog, struct error *message)
{
    const uint64_t places = catalog->damaged_places;
    if (places)
        error_set(message, 0,
                  "is %s: skipped %s of its %s bytes, in %s place%s. The rest is sound, and is "
                  "shown.",
                  catalog->stopped ? "damaged"
                  : places > 1     ? "damaged and cut short"
                                   : "cut short",
                  units_count(catalog->skipped_bytes).text, units_count(catalog->bytes).text,
                  units_count(places).text, places == 1 ? "" : "s");
    else if (!catalog->stopped)
        error_set(
            message, 0,
            "is cut short, or still being recorded: it ends after %s, with 0 bytes skipped.",
            units_duration(catalog_ns(catalog, catalog->origin_ticks, catalog->latest_ticks)).text);
    const size_t used = catalog->stopped || !message ? 0 : strlen(message->text);
    if (used && catalog_info(catalog, INFO_RINGS))
        snprintf(message->text + used, sizeof(message->text) - used,
                 " If its program has crashed, 'nanolap recover' adds the last events.");
    return places || !catalog->stopped;
}

bool catalog_kept(const struct catalog *catalog, struct error *message)
{
    const struct catalog_flight *flight = &catalog->flight;
    if (!flight->keep || flight->shows_all)
        return false;
    char counts[128] = "";
    if (flight->transactions)
        snprintf(counts, sizeof(counts), ", %s of its %s transactions",
                 units_count(flight->timelines).text,
                 units_count(MAX(flight->transactions, flight->timelines)).text);
    error_set(message, 0,
              "is a flight recording, and this covers only what it kept%s: %s%.200s%s. 'nanolap "
              "report', with no option that selects or reshapes, covers all of the run.",
              counts, *flight->keep ? "the windows around '" : "the newest", flight->keep,
              *flight->keep ? "'" : "");
    return true;
}
