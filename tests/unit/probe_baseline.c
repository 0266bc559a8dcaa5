#include "formats/probe_baseline.h"

#include "formats/probe_match.h"
#include "runtime/choice.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

static int parse(struct probe_list *list, const char *text, struct error *error)
{
    char *copy = strdup(text);
    const int status = probe_baseline_parse(list, copy, strlen(copy), error);
    free(copy);
    return status;
}

static void add(struct probe_list *list, const char *name, const char *function, uint32_t line,
                enum probe_state state)
{
    probe_list_add(list, &(struct probe){name, "src/a.c", function, "app", line, KIND_PROBE},
                   state);
}

/* The flags of each change in turn, as digits in base 32. It releases both lists. */
static uint64_t changes_between(struct probe_list *before, struct probe_list *now)
{
    probe_list_sort(before);
    probe_list_sort(now);
    const struct probe_changes changes = probe_changes_find(before, now);
    uint64_t digits = 0;
    ARRAY_EACH (change, changes.list)
        digits = digits * 32 + change->flags;
    free(changes.list.items);
    probe_list_free(before);
    probe_list_free(now);
    return digits;
}

Test(probe_baseline, any_list_reads_back_unchanged)
{
    static const char *const texts[] = {"a", "b", "q\"uote", "back\\", "x, ]", "# // é", "{"};
    scratch_enter();
    for (uint64_t seed = 1, state = 1; seed <= 30; seed++) {
        struct probe_list saved = {0}, loaded = {0};
        for (uint64_t i = 0; i < seed; i++)
            add(&saved, texts[random_below(&state, 7)], texts[random_below(&state, 7)],
                1 + random_below(&state, 4), random_below(&state, 3));
        cr_assert_eq(probe_baseline_save(&saved, "p.json", NULL), 0);
        cr_assert_eq(probe_baseline_load(&loaded, "p.json", NULL), 0);
        cr_assert_eq(changes_between(&saved, &loaded), 0);
    }
}

Test(probe_baseline, hand_edits_are_read)
{
    struct probe_list list = {0};
    struct error error;
    cr_assert_eq(
        parse(&list,
              "\xef\xbb\xbf# ours\r\n[\r\n\t{\"name\": \"z\", \"kind\": \"NANOLAP_DATA\",},\r\n"
              "  // {\"name\": \"gone\"},\r\n\r\n"
              "  {\"enabled\": false, \"name\": \"a\", \"comment\": \"noisy\"},\r\n]",
              &error),
        0, "%s", error.text);
    cr_assert_eq(list.probes.count, 2);
    cr_assert_eq(list.probes.items[0].state, STATE_OFF);
    cr_assert_eq(list.probes.items[1].source.kind, KIND_DATA);
    probe_list_free(&list);
}

Test(probe_baseline, mistakes_are_refused_with_line_and_cause)
{
    static const char *const cases[][2] = {
        {"{\"name\": \"b\"}\n{\"name\": \"c\"}", "line 4: not valid JSON"},
        {"{\"name\": \"b\",\n\"enabeld\": true}",
         "line 4: a probe has no \"enabeld\". Did you mean"},
        {"{\"name\": \"b\", \"enabled\": \"no\"}", "line 3: \"enabled\" must be true, false"},
        {"{\"name\": \"b\", \"line\": -4}", "line 3: \"line\" must be a line number"},
        {"{\"name\": \"b\", \"kind\": \"scop\"}", "line 3: 'scop' is no kind"},
        {"{\"name\": \"b\", \"name\": \"c\"}", "line 3: not valid JSON: duplicate"},
        {"\n{\"kind\": \"end\"}", "line 4: this probe has no \"name\""},
        {"{\"name\": \"a\", \"enabled\": false}", "line 3: 'a' is listed twice"},
        {"\"b\"", "line 3: each probe is an object"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof(text), "[\n{\"name\": \"a\", \"enabled\": true},\n%s\n]",
                 cases[i][0]);
        struct probe_list list = {0};
        struct error error;
        cr_assert_lt(parse(&list, text, &error), 0);
        assert_contains(error.text, cases[i][1]);
        probe_list_free(&list);
    }
}

Test(probe_baseline, probes_of_one_name_are_paired_by_their_functions)
{
    struct probe_list before = {0}, now = {0};
    add(&before, "done", "read", 10, STATE_ON);
    add(&before, "done", "write", 20, STATE_OFF);
    add(&now, "done", "open", 10, STATE_OFF);
    add(&now, "done", "read", 20, STATE_ON);
    add(&now, "done", "write", 30, STATE_OFF);
    cr_assert_eq(changes_between(&before, &now),
                 (CHANGE_ADDED * 32 + CHANGE_MOVED) * 32 + CHANGE_MOVED);
}

Test(probe_baseline, what_a_baseline_leaves_out_is_not_compared)
{
    struct probe_list before = {0}, now = {0};
    cr_assert_eq(parse(&before, "[{\"name\": \"a\"}]", NULL), 0);
    add(&now, "a", "main", 3, STATE_OFF);
    cr_assert_eq(changes_between(&before, &now), 0);
}

Test(probe_baseline, choices_follow_a_probe_that_moved)
{
    const struct probe saved[] = {{"done", "a.c", "read", "app", 10, KIND_PROBE, true},
                                  {"done", "a.c", "read", "app", 12, KIND_PROBE, false},
                                  {"done", "a.c", "write", "app", 20, KIND_PROBE, false},
                                  {"only_named", "", "", "", 0, KIND_UNKNOWN, true}};
    uint64_t choices[COUNT_OF(saved) * CHOICES_PER_PROBE];
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        choices_make(&saved[i], choices + i * CHOICES_PER_PROBE);
    choices_sort(choices, COUNT_OF(choices));
    struct probe probe = {"done", "/elsewhere/a.c", "read", "app2", 20, KIND_PROBE};
    cr_assert(choices_want(choices, COUNT_OF(choices), &probe));
    probe.line = 12;
    cr_assert(!choices_want(choices, COUNT_OF(choices), &probe));
    probe.function = "write";
    cr_assert(!choices_want(choices, COUNT_OF(choices), &probe));
    probe.name = "only_named";
    cr_assert(choices_want(choices, COUNT_OF(choices), &probe));
    probe.name = "unlisted";
    cr_assert(!choices_want(choices, COUNT_OF(choices), &probe));
}
