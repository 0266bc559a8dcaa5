/* The calls that need only the runtime. */
#include "session/api/probes.h"

#include <errno.h>
#include <string.h>

#include "base/names.h"
#include "nanolap_session.h"

struct search {
    const char *pattern;
    struct names passed;
};

static bool consider(const struct probe *probe, void *context)
{
    return probe_matches(probe, ((struct search *)context)->pattern);
}

static bool take_name(const struct probe *probe, void *context)
{
    names_add(&((struct search *)context)->passed, probe->name, strlen(probe->name));
    return false;
}

static int check_pattern(const struct runtime *runtime, const char *pattern, struct error *error)
{
    struct search search = {.pattern = pattern};
    if (runtime->find_probe(consider, &search))
        return 0;
    char near[256];
    runtime->find_probe(take_name, &search);
    names_suggest(pattern, (const char *const *)search.passed.texts.items,
                  search.passed.texts.count, near, sizeof(near));
    names_free(&search.passed);
    return error_set(error, ENOENT, "no probe matches '%.200s'.%s", pattern, near);
}

int probes_choose(const struct runtime *runtime, const char *given, struct patterns *patterns,
                  struct error *error)
{
    int status = patterns_add(patterns, given) ? 0 : -ENOMEM;
    const char *text = patterns->text.items;
    for (size_t at = 0; status == 0 && at < patterns->text.count; at += strlen(text + at) + 1)
        status = check_pattern(runtime, text + at, error);
    return status;
}

static int toggle(const char *given, bool enable)
{
    struct call call;
    call_begin(&call);
    const struct runtime *runtime;
    struct patterns patterns = {0};
    int status = call_runtime(&runtime, &call.error);
    if (status == 0)
        status = probes_choose(runtime, given ? given : "", &patterns, &call.error);
    if (status == 0 &&
        (status = runtime->toggle(patterns.text.items, patterns.text.count, enable)) < 0)
        call_patch_failed(status, &call.error);
    free(patterns.text.items);
    return call_end(&call, MIN(status, 0));
}

int nanolap_enable(const char *patterns)
{
    return toggle(patterns, true);
}

int nanolap_disable(const char *patterns)
{
    return toggle(patterns, false);
}

int nanolap_listen(void)
{
    struct call call;
    call_begin(&call);
    const struct runtime *runtime;
    int status = call_runtime(&runtime, &call.error);
    if (status == 0 && (status = runtime->listen()) < 0)
        error_set(&call.error, -status, "cannot listen for commands: %s", strerror(-status));
    return call_end(&call, status);
}

int nanolap_prepare_thread(void)
{
    struct call call;
    call_begin(&call);
    const struct runtime *runtime;
    int status = call_runtime(&runtime, &call.error);
    if (status == 0 && (status = runtime->prepare_thread()) < 0)
        error_set(&call.error, -status, "the rings are full; a larger buffer has room for more");
    return call_end(&call, status);
}
