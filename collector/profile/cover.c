/* A knapsack with conflicts. For a set of candidates we keep the front of its choices: those that
 * no other beats in both coverage and cost. Parts of the set with no conflict between them multiply
 * their fronts; otherwise the candidate with most conflicts is either taken or not. Where regions
 * form a tree, that candidate is the root, and this is the usual recursion over subtrees. */
#include "profile/cover.h"

#include <string.h>

#include "base/must.h"

enum { SET_WORDS = COVER_CANDIDATES_MAX / 64 };
/* Limits on the choices weighed: in one product, in all, and in each product after that. */
enum { PRODUCT_MAX = 1 << 16, WORK_MAX = 1 << 21, LATE_PRODUCT_MAX = 1 << 9 };

struct set {
    uint64_t words[SET_WORDS];
};

/* Choices are numbered: 0 is the empty one, then each candidate alone, then unions of two. */
enum { FIRST_UNION = 1 + COVER_CANDIDATES_MAX };

struct choice {
    double coverage, cost;
    uint32_t number, other; /* `other` is still to be joined to it, unless 0 */
};

typedef ARRAY(struct choice) front; /* by rising cost and coverage */

struct solver {
    const struct cover_candidate *candidates;
    struct set *conflicts;
    ARRAY(uint64_t) unions;
    double target;
    size_t work;
    bool exact;
};

static bool set_has(const struct set *set, uint32_t item)
{
    return set->words[item / 64] >> item % 64 & 1;
}

static void set_flip(struct set *set, uint32_t item)
{
    set->words[item / 64] ^= UINT64_C(1) << item % 64;
}

static struct set set_without(struct set set, const struct set *other)
{
    for (size_t i = 0; i < SET_WORDS; i++)
        set.words[i] &= ~other->words[i];
    return set;
}

/* The first item from `from` on, or COVER_CANDIDATES_MAX. */
static uint32_t set_next(const struct set *set, uint32_t from)
{
    for (; from < COVER_CANDIDATES_MAX; from = (from | 63) + 1)
        if (set->words[from / 64] >> from % 64)
            return from + (uint32_t)__builtin_ctzll(set->words[from / 64] >> from % 64);
    return COVER_CANDIDATES_MAX;
}

static struct set *find_conflicts(const struct profile *profile,
                                  const struct cover_candidate *candidates, uint32_t count)
{
    const struct profile_node *nodes = profile->nodes.items;
    struct set *conflicts = NEW_ARRAY(struct set, count), open = {0};
    uint32_t *places = NEW_ARRAY(uint32_t, profile->names.texts.count); /* from 1 */
    for (uint32_t i = 0; i < count; i++)
        places[candidates[i].name] = i + 1;
    for (uint32_t at = 0; at < profile->nodes.count; at++) {
        for (uint32_t left = at - 1; left != nodes[at].parent; left = nodes[left].parent)
            if (places[nodes[left].name] && !nodes[left].recursion)
                set_flip(&open, places[nodes[left].name] - 1);
        const uint32_t place = places[nodes[at].name];
        if (place && !nodes[at].recursion)
            set_flip(&open, place - 1);
        for (size_t i = 0; place && i < SET_WORDS; i++)
            conflicts[place - 1].words[i] |= open.words[i];
    }
    for (uint32_t a = 0; a < count; a++)
        for (uint32_t b = 0; b < count; b++)
            if (set_has(&conflicts[a], b) && !set_has(&conflicts[b], a))
                set_flip(&conflicts[b], a);
    free(places);
    return conflicts;
}

static bool comes_before(const struct choice *a, const struct choice *b)
{
    if (a->cost != b->cost)
        return a->cost < b->cost;
    if (a->coverage != b->coverage)
        return a->coverage > b->coverage;
    return a->number != b->number ? a->number < b->number : a->other < b->other;
}

/* Merges in each of `others` joined to `with`. It drops the choices that others beat, and those
 * that cost more than one that is enough. */
static void front_merge(const struct solver *solver, front *into, const front *others,
                        const struct choice *with)
{
    const size_t most = into->count + others->count;
    front merged = {MUST(reallocarray(NULL, most + 1, sizeof(struct choice))), 0, most};
    double best = -1;
    for (size_t old = 0, fresh = 0; (old < into->count || fresh < others->count) &&
                                    (!merged.count || best < solver->target);) {
        const struct choice *other = &others->items[MIN(fresh, others->count - 1)];
        const struct choice joined = {with->coverage + other->coverage, with->cost + other->cost,
                                      with->number, other->number};
        const bool is_new = old == into->count ||
                            (fresh < others->count && comes_before(&joined, &into->items[old]));
        const struct choice next = is_new ? joined : into->items[old++];
        fresh += is_new;
        if (next.coverage > best) {
            merged.items[merged.count++] = next;
            best = next.coverage;
        }
    }
    free(into->items);
    *into = merged;
}

static void number_unions(struct solver *solver, front *choices)
{
    ARRAY_EACH (choice, *choices) {
        if (choice->other) {
            MUST(ARRAY_PUSH(solver->unions, (uint64_t)choice->number << 32 | choice->other));
            choice->number = FIRST_UNION + (uint32_t)solver->unions.count - 1;
            choice->other = 0;
        }
    }
}

/* Halves a front, and keeps both its ends. */
static void front_thin(front *choices)
{
    const size_t last = choices->count - 1, steps = (last + 1) / 2;
    for (size_t at = 1; at <= steps; at++)
        choices->items[at] = choices->items[MIN(2 * at, last)];
    choices->count = steps + 1;
}

static void add_product(struct solver *solver, front *into, front *left, front *right)
{
    const size_t most = solver->work < WORK_MAX ? PRODUCT_MAX : LATE_PRODUCT_MAX;
    while (left->count * right->count > most) {
        front_thin(left->count > right->count ? left : right);
        solver->exact = false;
    }
    solver->work += into->count + left->count * right->count;
    const front *few = left->count < right->count ? left : right;
    ARRAY_EACH (choice, *few)
        front_merge(solver, into, few == left ? right : left, choice);
    number_unions(solver, into);
}

/* Removes from `rest` the part that conflicts tie to `first`, and returns it. */
static struct set take_part(const struct solver *solver, struct set *rest, uint32_t first)
{
    const struct set before = *rest;
    struct set waiting = {0};
    set_flip(&waiting, first);
    set_flip(rest, first);
    for (uint32_t item; (item = set_next(&waiting, 0)) < COVER_CANDIDATES_MAX;) {
        set_flip(&waiting, item);
        for (size_t i = 0; i < SET_WORDS; i++) {
            waiting.words[i] |= rest->words[i] & solver->conflicts[item].words[i];
            rest->words[i] &= ~waiting.words[i];
        }
    }
    return set_without(before, rest);
}

static uint32_t most_conflicted(struct solver *solver, const struct set *part)
{
    uint32_t best = 0;
    int most = -1;
    for (uint32_t item = 0; (item = set_next(part, item)) < COVER_CANDIDATES_MAX; item++) {
        int count = 0;
        for (size_t i = 0; i < SET_WORDS; i++)
            count += __builtin_popcountll(part->words[i] & solver->conflicts[item].words[i]);
        best = count > most ? item : best;
        most = MAX(most, count);
        solver->work++;
    }
    return best;
}

static front solve(struct solver *solver, struct set rest);

static front solve_part(struct solver *solver, struct set part)
{
    const uint32_t pivot = most_conflicted(solver, &part);
    set_flip(&part, pivot);
    struct set beside = set_without(part, &solver->conflicts[pivot]);
    if (solver->work > WORK_MAX && set_next(&beside, 0) < COVER_CANDIDATES_MAX) {
        solver->exact = false;
        beside = (struct set){0};
    }
    front with = solve(solver, beside);
    front choices = solve(solver, part);
    const struct cover_candidate *own = &solver->candidates[pivot];
    struct choice alone = {own->coverage, own->cost, pivot + 1, 0};
    add_product(solver, &choices, &(front){&alone, 1, 1}, &with);
    free(with.items);
    return choices;
}

static front solve(struct solver *solver, struct set rest)
{
    front choices = {NEW_ARRAY(struct choice, 1), 1, 1};
    for (uint32_t first; (first = set_next(&rest, 0)) < COVER_CANDIDATES_MAX;) {
        front before = choices, part = solve_part(solver, take_part(solver, &rest, first));
        choices = (front){NEW_ARRAY(struct choice, 0), 0, 0};
        add_product(solver, &choices, &part, &before);
        free(before.items);
        free(part.items);
    }
    return choices;
}

static void gather(const struct solver *solver, uint32_t number, struct set *chosen)
{
    while (number >= FIRST_UNION && number - FIRST_UNION < solver->unions.count) {
        const uint64_t pair = solver->unions.items[number - FIRST_UNION];
        gather(solver, (uint32_t)(pair >> 32), chosen);
        number = (uint32_t)pair;
    }
    if (number)
        set_flip(chosen, number - 1);
}

/* A search that was cut short may have taken more than it needs. */
static void drop_spares(struct cover *cover, const struct solver *solver)
{
    size_t kept = 0;
    ARRAY_EACH (item, cover->chosen) {
        const struct cover_candidate *own = &solver->candidates[*item];
        if (cover->coverage - own->coverage < solver->target) {
            cover->chosen.items[kept++] = *item;
        } else {
            cover->coverage -= own->coverage;
            cover->cost -= own->cost;
        }
    }
    cover->chosen.count = kept;
}

struct cover cover_choose(const struct profile *profile, const struct cover_candidate *candidates,
                          size_t count, double target)
{
    const uint32_t used = (uint32_t)MIN(count, COVER_CANDIDATES_MAX);
    struct solver solver = {candidates, find_conflicts(profile, candidates, used),
                            .target = target * COVER_SLACK, .exact = used == count};
    struct set all = {0}, chosen = {0};
    for (uint32_t i = 0; i < used; i++)
        set_flip(&all, i);
    const front choices = solve(&solver, all);
    const struct choice best = choices.items[choices.count - 1];
    struct cover cover = {
        {0}, best.coverage, best.cost, best.coverage >= solver.target, solver.exact};
    gather(&solver, best.number, &chosen);
    for (uint32_t i = 0; (i = set_next(&chosen, i)) < COVER_CANDIDATES_MAX; i++)
        MUST(ARRAY_PUSH(cover.chosen, i));
    if (!cover.exact)
        drop_spares(&cover, &solver);
    free(choices.items);
    free(solver.conflicts);
    free(solver.unions.items);
    return cover;
}
