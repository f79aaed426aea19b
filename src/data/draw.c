/* A unit's place is the share of its stratum that comes before its middle, which is Sainte-Lague's
 * apportionment; but each stratum's first unit goes ahead of all others. */
#include "data/draw.h"

#include <stdlib.h>

#include "base/random.h"
#include "data/used.h"

static pith_status draw_create(Arena *arena, const Samples *samples, int classes, Draw *draw) {
    *draw = (Draw){0};
    TRY_NEW(arena, draw->units, samples->count);
    TRY_NEW(arena, draw->chosen, samples->count);
    TRY_NEW(arena, draw->class_sizes, classes);
    for (int i = 0; i < samples->count; i++)
        draw->class_sizes[samples->items[i].label]++;
    return PITH_OK;
}

static uint64_t draw_lot(uint64_t seed, const char *purpose, uint64_t round, uint64_t sample) {
    Random random = random_stream(seed, purpose, round, sample);
    return random_bits(&random);
}

static int compare_units(const void *left, const void *right) {
    const Unit *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->lot != b->lot)
        return a->lot < b->lot ? -1 : 1;
    return a->first - b->first;
}

static pith_status stratify(Arena *arena, Draw *draw, const int *stratum_sizes, int strata) {
    int *before;
    TRY_NEW(arena, before, strata);
    qsort(draw->units, (size_t)draw->count, sizeof(Unit), compare_units); /* by lot, so far */
    for (Unit *unit = draw->units; unit < draw->units + draw->count; unit++) {
        double share = (before[unit->stratum] + unit->count / 2.0) / stratum_sizes[unit->stratum];
        unit->place = before[unit->stratum] ? share : share - 1;
        before[unit->stratum] += unit->count;
    }
    qsort(draw->units, (size_t)draw->count, sizeof(Unit), compare_units);
    return PITH_OK;
}

pith_status draw_samples(Arena *arena, const Samples *samples, int classes, uint64_t seed,
                         Draw *draw) {
    TRY(draw_create(arena, samples, classes, draw));
    for (int i = 0; i < samples->count; i++)
        draw->units[draw->count++] =
            (Unit){i, 1, samples->items[i].label, .lot = draw_lot(seed, "limit", 0, (uint64_t)i)};
    return stratify(arena, draw, draw->class_sizes, classes);
}

/* Patients often have images of several classes, and the rare class is the one to spread. */
static int rarest_class(const Draw *draw, const Unit *unit) {
    int rarest = unit_sample(draw, unit, 0)->label;
    for (int i = 1; i < unit->count; i++) {
        const int label = unit_sample(draw, unit, i)->label;
        const int fewer = draw->class_sizes[rarest] - draw->class_sizes[label];
        if (fewer > 0 || (fewer == 0 && label < rarest))
            rarest = label;
    }
    return rarest;
}

static bool is_spent(const Draw *draw, const Unit *unit, const json_t *used, Part part) {
    for (int i = 0; used && i < unit->count; i++) {
        const Sample *sample = unit_sample(draw, unit, i);
        if (part == PART_VAL ? used_for_training(used, sample->hash)
                             : used_at_all(used, sample->hash) || used_group(used, sample->group))
            return true;
    }
    return false;
}

pith_status draw_units(Arena *arena, const Dataset *dataset, Part part, uint64_t seed, Draw *draw) {
    int *stratum_sizes;
    TRY(draw_create(arena, &dataset->parts[PART_TRAIN], dataset->classes, draw));
    TRY(members_list(arena, dataset, SAME_UNIT, &draw->members));
    TRY_NEW(arena, stratum_sizes, dataset->classes);
    for (int first = 0, end; first < draw->members.count; first = end) {
        end = members_run_end(&draw->members, first);
        if (draw->members.items[end - 1].part != PART_TRAIN)
            continue;
        Unit unit = {.first = first, .count = end - first};
        unit.stratum = rarest_class(draw, &unit);
        unit.lot = draw_lot(seed, "split", part, unit_sample(draw, &unit, 0)->hash);
        stratum_sizes[unit.stratum] += unit.count;
        if (!is_spent(draw, &unit, dataset->used_earlier, part))
            draw->units[draw->count++] = unit;
    }
    return stratify(arena, draw, stratum_sizes, dataset->classes);
}

void draw_sort_by_size(Draw *draw) {
    for (Unit *unit = draw->units; unit < draw->units + draw->count; unit++)
        unit->place = -unit->count;
    qsort(draw->units, (size_t)draw->count, sizeof(Unit), compare_units);
}

void unit_choose(Draw *draw, const Dataset *dataset, const Unit *unit) {
    for (int i = 0; i < unit->count; i++)
        draw->chosen[member_index(dataset, &draw->members.items[unit->first + i])] = true;
}
