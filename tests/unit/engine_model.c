/* Random programs, against a model that knows all the events in order of time and copies freely. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/outcome.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

enum { THREADS = 4, PROCESSES = 2, KEYS = 3, EVENTS = 160 };
enum { GAP = KIND_COUNT };

struct event {
    int thread, kind, key, reading;
};

struct transaction {
    char *text;
    int reading;
};

/* Transactions that move together. With none, it is a ghost. */
struct group {
    ARRAY(struct transaction) all;
    bool is_scope;
    int opened_at;
};

struct model {
    struct {
        struct group stack[EVENTS];
        int depth, scopes[EVENTS], scope_depth;
    } threads[THREADS];
    struct key {
        int kind, resumes_due;
        bool was_resumed;
        struct group group;
    } keys[PROCESSES][KEYS];
    struct group finished;
    uint64_t counts[OUTCOME_COUNT];
};

static void drop(struct model *model, struct group *group, enum outcome outcome)
{
    if (outcome != OUTCOME_COUNT)
        model->counts[outcome] += group->all.count;
    ARRAY_EACH (transaction, group->all)
        free(transaction->text);
    free(group->all.items);
    *group = (struct group){.opened_at = group->opened_at};
}

static void copy(struct group *to, const struct group *from)
{
    ARRAY_EACH (transaction, from->all)
        if (!ARRAY_PUSH(to->all,
                        (struct transaction){strdup(transaction->text), transaction->reading}))
            abort();
}

static void extend(struct group *group, const struct event *event, int ticks)
{
    ARRAY_EACH (transaction, group->all) {
        const bool waited = event->kind == KIND_RESUME && group->opened_at == ticks;
        const bool first = !transaction->text[0];
        char *old = transaction->text, delta[16] = "[-]";
        if (!waited)
            snprintf(delta, sizeof(delta), "[%d]", event->reading - transaction->reading);
        if (asprintf(&transaction->text, "%s%s%s%s%s@%d%s", old, first ? "" : " ",
                     waited ? "~" : "", kinds[event->kind].name, kinds[event->kind].suffix, ticks,
                     first ? "" : delta) < 0)
            abort();
        transaction->reading = event->reading;
        free(old);
    }
}

static void give(struct model *model, struct key *key, int kind, struct group *group)
{
    const bool joins = key->kind == KIND_PARK && kind == KIND_PARK;
    const bool replaces = key->was_resumed || (key->kind == KIND_FANOUT && kind == KIND_FANOUT) ||
                          (!key->group.all.count && key->resumes_due <= 1);
    if (!joins && replaces) {
        drop(model, &key->group, key->was_resumed ? OUTCOME_COUNT : OUTCOME_NEVER_RESUMED);
        *key = (struct key){0};
    } else if (!joins) {
        drop(model, &key->group, OUTCOME_KEY_REUSED);
        drop(model, group, OUTCOME_KEY_REUSED);
    }
    key->kind = kind;
    key->resumes_due = kind == KIND_PARK ? 1 : key->resumes_due + 1;
    copy(&key->group, group);
}

static void take(struct model *model, struct key *key, struct group *group)
{
    model->counts[OUTCOME_NO_SUSPEND] += !key->kind;
    copy(group, &key->group);
    key->was_resumed = true;
    if (key->kind != KIND_FANOUT && --key->resumes_due <= 0) {
        drop(model, &key->group, OUTCOME_COUNT);
        *key = (struct key){0};
    }
}

static void open_group(struct model *model, const struct event *event, int ticks)
{
    __auto_type thread = &model->threads[event->thread];
    const bool is_scope = event->kind == KIND_TXN_SCOPE;
    if (is_scope)
        thread->scopes[thread->scope_depth++] = ticks;
    else if (thread->depth && !thread->stack[thread->depth - 1].is_scope)
        drop(model, &thread->stack[--thread->depth], OUTCOME_ABANDONED);
    struct group *group = &thread->stack[thread->depth++];
    *group = (struct group){.is_scope = is_scope, .opened_at = ticks};
    if (event->kind == KIND_RESUME)
        take(model, &model->keys[event->thread % PROCESSES][event->key], group);
    else if (!ARRAY_PUSH(group->all, (struct transaction){strdup(""), 0}))
        abort();
}

static void close_group(struct model *model, const struct event *event)
{
    __auto_type thread = &model->threads[event->thread];
    struct group none = {0}, *group = thread->depth ? &thread->stack[--thread->depth] : &none;
    model->counts[OUTCOME_NO_BEGIN] += group == &none;
    if (kind_is_handoff(event->kind))
        give(model, &model->keys[event->thread % PROCESSES][event->key], event->kind, group);
    else if (event->kind != KIND_CANCEL)
        copy(&model->finished, group);
    drop(model, group, event->kind == KIND_CANCEL ? OUTCOME_CANCELLED : OUTCOME_COUNT);
}

static void step(struct model *model, const struct event *event, int ticks)
{
    __auto_type thread = &model->threads[event->thread];
    const bool opens = kind_is_begin(event->kind) || event->kind == KIND_RESUME;
    bool closes = !opens && event->kind != KIND_PROBE && event->kind != GAP;
    if (opens)
        open_group(model, event, ticks);
    if (event->kind == KIND_TXN_SCOPE_END) {
        const int entered = thread->scope_depth ? thread->scopes[--thread->scope_depth] : EVENTS;
        model->counts[OUTCOME_NO_BEGIN] += entered == EVENTS;
        while (thread->depth && thread->stack[thread->depth - 1].opened_at > entered)
            drop(model, &thread->stack[--thread->depth], OUTCOME_ABANDONED);
        closes = thread->depth && thread->stack[thread->depth - 1].opened_at == entered;
    }
    for (int i = 0; i < thread->depth; i++) {
        if (event->kind == GAP)
            drop(model, &thread->stack[i], OUTCOME_LOST);
        extend(&thread->stack[i], event, ticks);
    }
    if (closes)
        close_group(model, event);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct transaction *)a)->text, ((const struct transaction *)b)->text);
}

static char *model_outcome(const struct event *events)
{
    static struct model model;
    memset(&model, 0, sizeof(model));
    for (int ticks = 0; ticks < EVENTS; ticks++)
        step(&model, &events[ticks], ticks);
    for (int t = 0; t < THREADS; t++)
        for (int i = 0; i < model.threads[t].depth; i++)
            drop(&model, &model.threads[t].stack[i], OUTCOME_STILL_OPEN);
    for (int i = 0; i < PROCESSES * KEYS; i++) {
        struct key *key = &model.keys[i / KEYS][i % KEYS];
        drop(&model, &key->group, key->was_resumed ? OUTCOME_COUNT : OUTCOME_NEVER_RESUMED);
    }
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (model.finished.all.count)
        qsort(model.finished.all.items, model.finished.all.count, sizeof(struct transaction),
              by_text);
    ARRAY_EACH (transaction, model.finished.all)
        fprintf(out, "%s%s", transaction == model.finished.all.items ? "" : " / ",
                transaction->text);
    drop(&model, &model.finished, OUTCOME_COUNT);
    for (int i = 0; i < OUTCOME_COUNT; i++)
        if (model.counts[i])
            fprintf(out, " | %s=%" PRIu64, outcomes[i].key, model.counts[i]);
    fclose(out);
    return text;
}

/* Mostly what a sound program would do next, and now and then anything. */
static void invent(struct event *events, uint64_t *random)
{
    static const int choices[] = {KIND_BEGIN,  KIND_RESUME, KIND_RESUME,  KIND_TXN_SCOPE,
                                  KIND_PROBE,  KIND_END,    KIND_SUSPEND, KIND_TXN_SCOPE_END,
                                  KIND_FANOUT, KIND_PARK,   KIND_CANCEL,  GAP};
    const bool keys_keep_one_use = random_below(random, 2);
    const uint64_t rarity = random_below(random, 2) ? 4 : 40;
    bool is_open[THREADS] = {0};
    for (int i = 0, reading = 0; i < EVENTS; i++) {
        const int thread = (int)random_below(random, THREADS);
        const int kind =
            choices[!random_below(random, rarity) ? random_below(random, COUNT_OF(choices))
                    : is_open[thread]             ? 4 + random_below(random, rarity > 4 ? 3 : 6)
                                                  : random_below(random, rarity > 4 ? 2 : 4)];
        const bool gives = kind_is_handoff(kind) && kind != KIND_RESUME;
        const int key =
            keys_keep_one_use && gives ? kind - KIND_SUSPEND : (int)random_below(random, KEYS);
        is_open[thread] = kind_is_begin(kind) || kind == KIND_RESUME || kind == KIND_PROBE;
        events[i] = (struct event){thread, kind, key, reading += (int)random_below(random, 9)};
    }
}

static void write_event(struct script *script, const struct event *event, int ticks)
{
    const int pid = 1 + event->thread % PROCESSES, tid = 10 + event->thread;
    if (event->kind == GAP)
        script_add(script, "%d/%d %d gap 1", pid, tid, ticks);
    else
        script_add(script, "%d/%d %d %s%s %s %d | %d", pid, tid, ticks, kinds[event->kind].name,
                   kind_is_scope_end(event->kind) ? "_end" : "", kinds[event->kind].name,
                   event->key, event->reading);
}

/* Threads are drained in any order and by any amount; a watermark is any time that is true. */
static void write_drained(const struct event *events, bool counted, uint64_t *random)
{
    struct script *script = script_open("t.lap");
    if (counted)
        script_add(script, "counter c");
    const uint64_t stride = 1 + random_below(random, 40), rarity = 1 + random_below(random, 6);
    int next[THREADS] = {0};
    for (int given = 0, watermark = 0; given < EVENTS;) {
        const int thread = (int)random_below(random, THREADS);
        const int stop = next[thread] + 1 + (int)random_below(random, stride);
        for (; next[thread] < MIN(stop, EVENTS); next[thread]++)
            if (events[next[thread]].thread == thread)
                write_event(script, &events[next[thread]], next[thread]);
        given = EVENTS;
        for (int t = 0; t < THREADS; t++)
            given = MIN(given, next[t]);
        if (!random_below(random, rarity)) {
            watermark += (int)random_below(random, given - watermark + 1);
            script_add(script, "watermark %d", watermark);
        }
    }
    script_close(script);
}

static void strip_deltas(char *text)
{
    for (char *open; (open = strchr(text, '[')); text = open) {
        const char *rest = strchr(open, ']') + 1;
        memmove(open, rest, strlen(rest) + 1);
    }
}

/* Without counters the engine takes more short cuts, so half of the orders have none. */
Test(engine_model, agrees_in_any_drain_order_and_with_any_watermarks)
{
    size_t handed_off = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        uint64_t random = seed;
        struct event events[EVENTS];
        invent(events, &random);
        char *expected = model_outcome(events);
        handed_off += strchr(expected, '~') != NULL;
        for (int order = 0; order < 4; order++) {
            if (order == 2)
                strip_deltas(expected);
            write_drained(events, order < 2, &random);
            const char *got = outcome_of_file("t.lap", (struct query_options){0});
            if (strcmp(got, expected) != 0)
                cr_assert_fail("seed %d\nengine: %s\nmodel:  %s", (int)seed, got, expected);
        }
        free(expected);
    }
    cr_assert_gt(handed_off, 300);
}
