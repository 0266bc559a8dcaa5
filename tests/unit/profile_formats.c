/* Properties of the call tree's formats, on random trees. */
#include <criterion/criterion.h>
#include <math.h>

#include "formats/cost.h"
#include "formats/cubex.h"
#include "formats/input_file.h"
#include "formats/profile_output.h"
#include "formats/stacks.h"
#include "tests/support/random.h"

enum { TIME, CALLS, LEVEL, PEAK, METRICS, SEEDS = 60 };

typedef int (*tree_writer)(struct profile *, uint32_t, FILE *, struct error *);
typedef int (*tree_reader)(struct profile *, struct source *, struct error *);

static void make_profile(struct profile *profile, uint64_t seed)
{
    static const char *const names[] = {
        "main", "f", "a<b, c>::d(e&) const", "\"é\"", "x 12", "7", "#3", "]]>&amp"};
    const struct profile_metric metrics[METRICS] = {{METRIC_NS, "ns", .whole = true},
                                                    {METRIC_CALLS, "occ", .whole = true},
                                                    {"level <&>", "", .given = INCLUSIVE},
                                                    {"peak", "bytes", COMBINE_MAX}};
    for (int i = 0; i < METRICS; i++)
        profile_add_metric(profile, metrics[i]);
    const uint32_t threads = 1 + random_below(&seed, 3);
    for (uint32_t i = 0; i < threads; i++)
        profile_add_thread(profile, (struct profile_thread){names[i], i / 2, 10 + i});
    for (uint64_t left = 4 + random_below(&seed, 80); left; left--) {
        const uint32_t parent = (uint32_t)random_below(&seed, profile->nodes.count + 1) - 1;
        const char *name = names[random_below(&seed, COUNT_OF(names))];
        const uint32_t node = profile_child(profile, parent, profile_name(profile, name, SIZE_MAX));
        for (uint32_t thread = 0; thread < threads; thread++) {
            const uint32_t cell = profile_cell(profile, node, thread);
            profile_add(profile, cell, TIME, (double)(random_next(&seed) >> 24) * (left % 4 > 0));
            profile_add(profile, cell, CALLS, (double)(1 + random_below(&seed, 9)));
            profile_add(profile, cell, LEVEL, (double)random_below(&seed, 1000) / 7 - 20);
            profile_add(profile, cell, PEAK, (double)random_below(&seed, 1000));
        }
    }
    profile_finish(profile);
}

static char *write_text(tree_writer writer, struct profile *profile, size_t *size)
{
    char *text;
    struct error error;
    FILE *file = open_memstream(&text, size);
    cr_assert_eq(writer(profile, TIME, file, &error), 0, "%s", error.text);
    fclose(file);
    return text;
}

static int read_text(tree_reader reader, struct profile *profile, const char *text, size_t size)
{
    struct source source;
    struct error error;
    enum input_format format;
    source_of_bytes(&source, text, size);
    int status = input_recognise(&source, &format, &error);
    if (!status)
        status = format == (reader == cubex_read ? INPUT_CUBEX : INPUT_FOLDED)
                     ? reader(profile, &source, &error)
                     : -1;
    source_close(&source);
    return status;
}

static void round_trip(tree_writer writer, tree_reader reader, uint32_t metrics)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile before = {0}, after = {0};
        make_profile(&before, seed);
        size_t size;
        char *text = write_text(writer, &before, &size);
        cr_assert_eq(read_text(reader, &after, text, size), 0, "seed %d", (int)seed);
        bool same = after.nodes.count == before.nodes.count && after.metrics.count == metrics;
        for (uint32_t at = 0; same && at < before.nodes.count; at++) {
            same = before.nodes.items[at].parent == after.nodes.items[at].parent &&
                   strcmp(profile_node_name(&before, at), profile_node_name(&after, at)) == 0;
            for (uint32_t i = 0; i < metrics * SCOPE_COUNT; i++)
                same &= profile_value(&before, at, i / 2, i % 2) ==
                        profile_value(&after, at, i / 2, i % 2);
        }
        for (uint32_t i = 0; same && metrics == METRICS && i < METRICS; i++)
            same = strcmp(before.metrics.items[i].name, after.metrics.items[i].name) == 0 &&
                   before.cells.count == after.cells.count &&
                   memcmp(before.metrics.items[i].cells[INCLUSIVE],
                          after.metrics.items[i].cells[INCLUSIVE],
                          before.cells.count * sizeof(double)) == 0;
        cr_assert(same, "seed %d", (int)seed);
        free(text);
        profile_free(&before);
        profile_free(&after);
    }
}

Test(profile_formats, cubex_round_trips)
{
    round_trip(cubex_write, cubex_read, METRICS);
}

Test(profile_formats, folded_stacks_round_trip)
{
    round_trip(folded_write, folded_read, 1);
}

Test(profile_formats, a_cut_cubex_is_always_refused)
{
    struct profile whole = {0};
    make_profile(&whole, 3);
    size_t size, accepted = 0;
    char *text = write_text(cubex_write, &whole, &size);
    /* The second block of zeros at the end says nothing. */
    for (size_t length = 0; length < size - 512; length += 16) {
        struct profile cut = {0};
        accepted += read_text(cubex_read, &cut, text, length) == 0;
        profile_free(&cut);
    }
    cr_assert_eq(accepted, 0);
    free(text);
    profile_free(&whole);
}

Test(profile_formats, a_cutoff_changes_no_inclusive_time)
{
    size_t folded = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct profile whole = {0}, cut = {0};
        make_profile(&whole, seed);
        make_profile(&cut, seed);
        const double least = profile_total(&whole, TIME) / 10;
        folded += cost_cut_off(&cut, TIME, least);
        size_t kept = 0;
        for (uint32_t at = 0; at < whole.nodes.count; at++)
            kept +=
                !whole.nodes.items[at].level || profile_value(&whole, at, TIME, INCLUSIVE) >= least;
        bool same = kept == cut.nodes.count;
        double exclusive = 0;
        for (uint32_t at = 0; at < cut.nodes.count; at++) {
            const uint32_t id = cut.nodes.items[at].id;
            exclusive += profile_value(&cut, at, TIME, EXCLUSIVE);
            same &= profile_value(&cut, at, TIME, INCLUSIVE) ==
                        profile_value(&whole, id, TIME, INCLUSIVE) &&
                    profile_value(&cut, at, CALLS, EXCLUSIVE) ==
                        profile_value(&whole, id, CALLS, EXCLUSIVE);
        }
        cr_assert(same && exclusive == profile_total(&whole, TIME), "seed %d", (int)seed);
        profile_free(&whole);
        profile_free(&cut);
    }
    cr_assert_gt(folded, SEEDS);
}
