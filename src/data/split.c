/* Both choices take a prefix of a draw. */
#include "data/split.h"

#include <math.h>

#include "data/draw.h"

int quota_count(Quota quota, double pool) {
    return quota.share > 0 ? (int)fmin(fmax(round(quota.share * pool), 1), (double)quota.most) : 0;
}

static pith_status keep_some(Arena *arena, Samples *samples, int classes, int limit,
                             uint64_t seed) {
    Draw draw;
    TRY(draw_samples(arena, samples, classes, seed, &draw));
    for (int i = 0; i < limit; i++)
        draw.chosen[draw.units[i].first] = true;
    samples->count = 0;
    for (int i = 0; i < draw.count; i++)
        if (draw.chosen[i])
            samples->items[samples->count++] = samples->items[i];
    return PITH_OK;
}

pith_status split_limit(Samples *samples, int classes, int64_t limit, uint64_t seed) {
    if (limit == 0 || samples->count <= limit)
        return PITH_OK;
    Arena scratch = {0};
    pith_status status = keep_some(&scratch, samples, classes, (int)limit, seed);
    arena_free(&scratch);
    return status;
}

pith_status split_move(Dataset *dataset, Part part, const bool *chosen) {
    Samples *train = &dataset->parts[PART_TRAIN], *held = &dataset->parts[part];
    const int total = train->count;
    int count = 0;
    for (int i = 0; i < total; i++)
        count += chosen[i];
    TRY_NEW(&dataset->arena, held->items, count);
    train->count = 0;
    for (int i = 0; i < total; i++) {
        Samples *to = chosen[i] ? held : train;
        to->items[to->count++] = train->items[i];
    }
    return PITH_OK;
}

typedef struct {
    const Dataset *dataset;
    Draw draw;
    int *taken; /* of each class */
    int count;
} Choice;

static bool has_two_labels(const Draw *draw, const Unit *unit) {
    for (int i = 1; i < unit->count; i++) {
        const Sample *a = unit_sample(draw, unit, i - 1), *b = unit_sample(draw, unit, i);
        if (a->hash == b->hash && a->label != b->label)
            return true;
    }
    return false;
}

/* Adds the unit `times` to the choice's counts. False if that leaves a class nothing to train on.
 */
static bool count_unit(Choice *choice, const Unit *unit, int times) {
    bool leaves_some = true;
    for (int i = 0; i < unit->count; i++) {
        const int label = unit_sample(&choice->draw, unit, i)->label;
        leaves_some &= (choice->taken[label] += times) < choice->draw.class_sizes[label];
    }
    choice->count += times * unit->count;
    return leaves_some;
}

static void try_to_take(Choice *choice, const Unit *unit) {
    if (has_two_labels(&choice->draw, unit))
        return;
    if (count_unit(choice, unit, 1))
        unit_choose(&choice->draw, choice->dataset, unit);
    else
        count_unit(choice, unit, -1);
}

/* A few large groups can use up the count. A class that is then missing could not be scored, which
 * is worse than holding out too much; its smallest group costs least. */
static void complete_classes(Choice *choice, int wanted) {
    Draw *draw = &choice->draw;
    draw_sort_by_size(draw);
    for (const Unit *unit = draw->units + draw->count; unit-- > draw->units;)
        if (choice->taken[unit->stratum] == 0 &&
            (wanted >= choice->dataset->classes || choice->count == 0))
            try_to_take(choice, unit);
}

static pith_status move_some(Arena *arena, Dataset *dataset, Part part, int count, uint64_t seed) {
    Choice choice = {.dataset = dataset};
    const Draw *draw = &choice.draw;
    TRY(draw_units(arena, dataset, part, seed, &choice.draw));
    TRY_NEW(arena, choice.taken, dataset->classes);
    for (const Unit *unit = draw->units; unit < draw->units + draw->count; unit++)
        if ((dataset->grouped_by ? unit->count / 2 + 1 : unit->count) <= count - choice.count)
            try_to_take(&choice, unit);
    if (dataset->grouped_by)
        complete_classes(&choice, count);
    return split_move(dataset, part, draw->chosen);
}

pith_status split_off(Dataset *dataset, Part part, int count, uint64_t seed) {
    Arena scratch = {0};
    pith_status status = move_some(&scratch, dataset, part, count, seed);
    arena_free(&scratch);
    return status;
}
