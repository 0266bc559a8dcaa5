#include "tests/support/script.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/names.h"
#include "tests/support/shell.h"
#include "trace/block.h"

enum { WORDS_MAX = 48 };

struct script {
    struct trace_writer writer;
    struct block_codec *codec;
    struct block_input input;
    struct record block; /* whose events are in `input` */
    struct names probes;
    struct map threads, processes, last_ticks;
    int64_t thread_count, latest;
    uint8_t words[UINT16_MAX + 1];
};

static int64_t number_in(const char *word)
{
    return word ? strtoll(word, NULL, 10) : 0;
}

struct script *script_open(const char *path)
{
    scratch_enter();
    struct script *script = calloc(1, sizeof(*script));
    cr_assert(script && (script->codec = block_codec_new()));
    script->writer = (struct trace_writer){trace_output_stream, fopen(path, "w")};
    cr_assert(script->writer.context);
    script_record(script, &(struct record){RECORD_CLOCK,
                                           .clock = {1000000000000, 0, SCRIPT_REALTIME_NS, 1000}});
    return script;
}

static void flush_block(struct script *script)
{
    if (!script->input.count)
        return;
    block_encode(script->codec, &script->input, script->words, &script->block);
    trace_write(&script->writer, &script->block);
    script->input.count = 0;
}

void script_record(struct script *script, const struct record *record)
{
    flush_block(script);
    trace_write(&script->writer, record);
}

static struct record find_thread(struct script *script, const char *word, uint64_t *key)
{
    const char *slash = strchr(word, '/');
    const int64_t pid = slash ? number_in(word) : 100, tid = number_in(slash ? slash + 1 : word);
    if (!map_get(&script->processes, pid)) {
        map_put(&script->processes, pid, script->processes.count + 1);
        script_record(script, &(struct record){RECORD_PROCESS,
                                               .process = {(int64_t)script->processes.count, pid},
                                               .name = "app"});
    }
    *key = (uint64_t)pid << 32 | (uint64_t)tid;
    struct record record = {RECORD_THREAD,
                            .thread = {(int64_t)map_get(&script->threads, *key),
                                       (int64_t)map_get(&script->processes, pid), tid}};
    if (!record.thread.thread) {
        record.thread.thread = ++script->thread_count;
        map_put(&script->threads, *key, record.thread.thread);
        script_record(script, &record);
    }
    return record;
}

static uint16_t find_probe(struct script *script, const char *kind_name, const char *name)
{
    const bool is_end = strstr(kind_name, "scope_end");
    const size_t length = strlen(kind_name) - (is_end ? 4 : 0);
    enum probe_kind kind = KIND_PROBE;
    while (strlen(kinds[kind].name) != length || strncmp(kinds[kind].name, kind_name, length) != 0)
        if (++kind == KIND_ARRIVED)
            cr_assert_fail("no kind %s", kind_name);
    char key[512];
    snprintf(key, sizeof(key), "%d %s", kind, name);
    const size_t known = script->probes.texts.count;
    const int32_t number = names_add(&script->probes, key, sizeof(key)), id = 2 * number + 1;
    for (int part = 0; (size_t)number == known && part <= kind_is_scope(kind); part++) {
        script->words[id + part] = kinds[kind].words;
        trace_write(&script->writer,
                    &(struct record){RECORD_PROBE, .probe = {id + part, kind + part, number + 1},
                                     .texts = {name, "app.c", "main", "app"}});
        trace_write(&script->writer, &(struct record){RECORD_STATE, .state = {id + part, 1}});
    }
    return (uint16_t)(id + is_end);
}

static void add_event(struct script *script, const struct record *thread, int64_t ticks,
                      char **words)
{
    struct block_input *input = &script->input;
    if (input->count == BLOCK_EVENTS_MAX || script->block.events.thread != thread->thread.thread)
        flush_block(script);
    script->block = *thread;
    const uint32_t i = input->count++;
    input->probe[i] = find_probe(script, words[0], words[1]);
    input->ticks[i] = ticks;
    input->data[i][0] = input->data[i][1] = 0;
    size_t at = 2;
    for (; words[at] && strcmp(words[at], "|") != 0; at++) {
        if (strcmp(words[0], "tag") == 0)
            memcpy(input->data[i], words[at], strnlen(words[at], TAG_BYTES));
        else
            input->data[i][at % 2] = strtoll(words[at], NULL, 0);
    }
    if (strcmp(words[0], "begin_at") == 0)
        input->data[i][0] += SCRIPT_REALTIME_NS;
    for (uint32_t c = 0; c < input->counter_count; c++) {
        const char *word = words[at] ? words[++at] : NULL;
        input->counters[i * input->counter_count + c] =
            word && strcmp(word, "-") != 0 ? number_in(word) : COUNTER_NONE;
    }
}

static void add_os(struct script *script, struct record record, int64_t ticks, char **words)
{
    static const char *const names[] = {"watched", "unwatched", "preempted",
                                        "blocked", "running",   "fault"};
    struct os_event event = {ticks, 0, words[1] ? number_in(words[1]) : 0};
    while (!words[0] || strcmp(names[event.kind], words[0]) != 0)
        if (++event.kind == OS_KIND_COUNT)
            cr_assert_fail("no OS event %s", words[0]);
    uint8_t bytes[OS_EVENT_BYTES_MAX];
    record.type = RECORD_OS;
    os_encode(&event, 1, bytes, &record);
    trace_write(&script->writer, &record);
}

static void add_thread_line(struct script *script, char **words)
{
    uint64_t key;
    if (!words[1] || !words[2])
        abort();
    struct record thread = find_thread(script, words[0], &key);
    const int64_t ticks = number_in(words[1]), process = thread.thread.process;
    script->latest = MAX(script->latest, ticks);
    if (strcmp(words[2], "exit") == 0) {
        thread.type = RECORD_THREAD_END;
        script_record(script, &thread);
        map_remove(&script->threads, key);
    } else if (strcmp(words[2], "gap") == 0) {
        const int64_t last = MAX((int64_t)map_get(&script->last_ticks, key) - 1, 0);
        script_record(
            script,
            &(struct record){RECORD_GAP, .gap = {thread.thread.thread, process, number_in(words[3]),
                                                 words[4] ? number_in(words[4]) : 0, last, ticks}});
    } else if (strcmp(words[2], "toggle") == 0) {
        script_record(script, &(struct record){RECORD_TOGGLE,
                                               .toggle = {process, ticks, number_in(words[3])}});
    } else if (strcmp(words[2], "os") == 0) {
        add_os(script, thread, ticks, words + 3);
    } else {
        add_event(script, &thread, ticks, words + 2);
        map_put(&script->last_ticks, key, (uint64_t)ticks + 1);
    }
}

static void add_line(struct script *script, char *line)
{
    char *words[WORDS_MAX + 4] = {0}, *rest;
    for (size_t i = 0; i < WORDS_MAX && (words[i] = strtok_r(i ? NULL : line, " \t", &rest));)
        i++;
    if (!words[0])
        return;
    if (strcmp(words[0], "watermark") == 0)
        script_record(script, &(struct record){RECORD_WATERMARK, .ticks = number_in(words[1])});
    else if (strcmp(words[0], "counter") == 0)
        script_record(script,
                      &(struct record){RECORD_COUNTER, .counter = {script->input.counter_count++},
                                       .name = words[1]});
    else if (strcmp(words[0], "info") == 0)
        script_record(script, &(struct record){RECORD_INFO, .key = words[1], .value = words[2]});
    else
        add_thread_line(script, words);
}

void script_add(struct script *script, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text;
    if (vasprintf(&text, format, values) < 0)
        abort();
    va_end(values);
    for (char *rest = text, *line; (line = strsep(&rest, ";\n"));)
        add_line(script, line);
    free(text);
}

void script_close(struct script *script)
{
    script_record(script, &(struct record){RECORD_WATERMARK, .ticks = script->latest});
    script_record(script, &(struct record){RECORD_STOP, .ticks = script->latest});
    cr_assert(trace_flush(&script->writer) == 0 && fclose(script->writer.context) == 0);
    trace_writer_free(&script->writer);
    names_free(&script->probes);
    map_free(&script->threads);
    map_free(&script->processes);
    map_free(&script->last_ticks);
    free(script->codec);
    free(script);
}

void script_write(const char *path, const char *lines)
{
    struct script *script = script_open(path);
    script_add(script, "%s", lines);
    script_close(script);
}
