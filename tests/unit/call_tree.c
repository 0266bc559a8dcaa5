/* Random programs and graphs, against answers worked out the slow way. */
#include <math.h>

#include "profile/clusters.h"
#include "profile/regions.h"
#include "tests/support/random.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

enum { NAMES = 10, CALLS_MAX = 3000, NONE = -1 };

struct call {
    int parent, name;
    long begin, end; /* `end` is NONE if it was jumped out of */
};

struct program {
    struct script *script;
    struct call calls[CALLS_MAX];
    int count;
    long now;
    uint64_t random;
};

/* A name is jumped out of only if it is the last, which never closes, so no end is ambiguous. */
static void run_call(struct program *program, int parent, int depth)
{
    const int own = program->count++, name = (int)random_below(&program->random, 5);
    program->now += (long)random_below(&program->random, 50);
    program->calls[own] = (struct call){parent, name, program->now, NONE};
    script_add(program->script, "1 %ld scope n%d", program->now, name);
    while (depth < 14 && program->count < CALLS_MAX && random_below(&program->random, 9) < 5)
        run_call(program, own, depth + 1);
    if (name == 4)
        return;
    program->now += (long)random_below(&program->random, 50);
    program->calls[own].end = program->now;
    script_add(program->script, "1 %ld scope_end n%d", program->now, name);
}

static void run_program(struct program *program, uint64_t seed)
{
    *program = (struct program){.script = script_open("random.lap"), .random = seed};
    while (program->count < CALLS_MAX)
        run_call(program, NONE, 0);
    script_close(program->script);
}

static uint32_t add_call(struct profile *profile, const struct program *program, int call)
{
    if (call == NONE)
        return NODE_NONE;
    const uint32_t parent = add_call(profile, program, program->calls[call].parent);
    const char name[] = {'n', (char)('0' + program->calls[call].name)};
    return program->calls[call].end == NONE
               ? parent
               : profile_child(profile, parent, profile_name(profile, name, sizeof(name)));
}

static void expect_profile(struct profile *profile, const struct program *program)
{
    profile_add_thread(profile, (struct profile_thread){0});
    profile_add_metric(profile, (struct profile_metric){METRIC_NS, .given = INCLUSIVE});
    for (int call = 0; call < program->count; call++)
        if (program->calls[call].end != NONE)
            profile_add(profile, profile_cell(profile, add_call(profile, program, call), 0), 0,
                        (double)(program->calls[call].end - program->calls[call].begin));
    profile_finish(profile);
}

static double exclusive_at(const struct profile *profile, const char *path)
{
    node_list found = {0};
    char *rooted;
    cr_assert(asprintf(&rooted, "/%s", path) > 0);
    cr_assert(profile_find_nodes(profile, rooted, &found, NULL) == 0 && found.count == 1);
    const double value = profile_value(profile, found.items[0], 0, EXCLUSIVE);
    free(found.items);
    free(rooted);
    return value;
}

Test(call_tree, equals_the_sum_of_calls_that_closed)
{
    static struct program program;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        run_program(&program, seed);
        struct profile got = {0}, expected = {0};
        cr_assert_eq(
            profile_from_trace(&got, "random.lap", &(struct trace_profile_options){0}, NULL), 0);
        expect_profile(&expected, &program);
        cr_assert_eq(got.nodes.count, expected.nodes.count);
        for (uint32_t node = 0; node < got.nodes.count; node += 7) {
            char *path = profile_path(&got, node);
            cr_assert_eq(profile_value(&got, node, 0, EXCLUSIVE), exclusive_at(&expected, path));
            free(path);
        }
        profile_free(&got);
        profile_free(&expected);
    }
}

Test(call_tree, clusters_add_up_to_each_regions_calls_and_time)
{
    static struct program program;
    run_program(&program, 4);
    struct profile profile = {0};
    struct invocations invocations = {0};
    const struct trace_profile_options options = {.observer = invocations_observe,
                                                  .context = &invocations};
    cr_assert_eq(profile_from_trace(&profile, "random.lap", &options, NULL), 0);
    struct regions regions;
    regions_init(&regions, &profile);
    cr_assert_eq(regions.list.count, 4);
    ARRAY_EACH (region, regions.list) {
        struct clustering found =
            clusters_find(&invocations, region->name, region->values[INCLUSIVE]);
        double ns = 0, calls = 0;
        ARRAY_EACH (cluster, found.clusters) {
            ns += cluster->weight * cluster->representative.ns;
            calls += (double)cluster->count;
            cr_assert(cluster->min_ns <= cluster->representative.ns &&
                      cluster->representative.ns <= cluster->max_ns);
        }
        cr_assert_float_eq(ns, region->values[INCLUSIVE], 1e-6);
        cr_assert_eq(calls, region->outermost_calls);
        free(found.clusters.items);
    }
    regions_free(&regions);
    invocations_free(&invocations);
    profile_free(&profile);
}

Test(call_tree, an_estimate_scales_up_the_calls_that_a_counter_saw)
{
    script_write("a.lap", "counter c; 1 0 scope a | -; 1 30 scope_end a | 0;"
                          "1 30 scope a | 0; 1 40 scope_end a | 5");
    struct profile profile = {0};
    const struct trace_profile_options options = {.estimate = true};
    cr_assert_eq(profile_from_trace(&profile, "a.lap", &options, NULL), 0);
    cr_assert_eq(profile_value(&profile, 0, 2, INCLUSIVE), 20);
    profile_free(&profile);
}

/* Name i has the number i. */
static void random_profile(struct profile *profile, uint64_t *random)
{
    profile_add_thread(profile, (struct profile_thread){0});
    profile_add_metric(profile, (struct profile_metric){METRIC_NS});
    profile_add_metric(profile, (struct profile_metric){METRIC_CALLS});
    for (uint32_t at = 0; at < NAMES + 4; at++) {
        const char name = (char)('a' + (at < NAMES ? at : random_below(random, NAMES)));
        const uint32_t parent = (uint32_t)random_below(random, profile->nodes.count + 1) - 1;
        const uint32_t cell = profile_cell(
            profile, profile_child(profile, parent, profile_name(profile, &name, 1)), 0);
        profile_add(profile, cell, 0, (double)(1 + random_below(random, 1000)));
        profile_add(profile, cell, 1, (double)(1 + random_below(random, 20)));
    }
    profile_finish(profile);
}

Test(call_tree, a_level_is_the_longest_chain_of_cycles_above)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct profile profile = {0};
        random_profile(&profile, &(uint64_t){seed});
        bool reaches[NAMES][NAMES] = {0};
        ARRAY_EACH (node, profile.nodes)
            if (node->parent != NODE_NONE)
                reaches[profile.nodes.items[node->parent].name][node->name] = true;
        for (int i = 0; i < NAMES * NAMES * NAMES; i++) {
            const int via = i / NAMES / NAMES, from = i / NAMES % NAMES, to = i % NAMES;
            reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
        struct region_level *levels = profile_levels(&profile);
        bool right = true;
        for (int to = 0; to < NAMES; to++) {
            uint32_t level = 0;
            for (int from = 0; from < NAMES; from++) {
                const bool cycle = from == to || (reaches[from][to] && reaches[to][from]);
                right &= cycle == (levels[from].cycle == levels[to].cycle);
                level = reaches[from][to] && !cycle ? MAX(level, levels[from].level + 1) : level;
            }
            right &= levels[to].level == level;
        }
        cr_assert(right, "seed %d", (int)seed);
        free(levels);
        profile_free(&profile);
    }
}

/* `set` has a bit for each name. INFINITY if its regions nest, or fall short. */
static double set_cost(const struct regions *regions, unsigned set, double target)
{
    const struct profile_node *nodes = regions->profile->nodes.items;
    ARRAY_EACH (node, regions->profile->nodes)
        for (uint32_t up = node->parent; set >> node->name & 1 && up != NODE_NONE;
             up = nodes[up].parent)
            if (nodes[up].name != node->name && set >> nodes[up].name & 1)
                return INFINITY;
    double cost = 0, covered = 0;
    ARRAY_EACH (region, regions->list) {
        if (set >> region->name_number & 1) {
            cost += region->values[INCLUSIVE] / region->outermost_calls;
            covered += region->values[INCLUSIVE];
        }
    }
    return covered / regions->whole >= target ? cost : INFINITY;
}

Test(call_tree, no_set_that_reaches_the_target_is_cheaper_than_the_cover)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct profile profile = {0};
        random_profile(&profile, &(uint64_t){seed});
        struct regions regions;
        regions_init(&regions, &profile);
        const double target = 0.2 + 0.003999 * (double)seed;
        double least = INFINITY;
        for (unsigned set = 0; set < 1 << NAMES; set++)
            least = fmin(least, set_cost(&regions, set, target));
        const struct cover cover = regions_cover(&regions, target);
        unsigned chosen = 0;
        ARRAY_EACH (place, cover.chosen)
            chosen |= 1u << regions.list.items[*place].name_number;
        cr_assert(cover.exact && cover.reached == (bool)isfinite(least), "seed %d", (int)seed);
        cr_assert_float_eq(set_cost(&regions, chosen, 0), cover.reached ? least : cover.cost, 1e-6);
        free(cover.chosen.items);
        regions_free(&regions);
        profile_free(&profile);
    }
}
