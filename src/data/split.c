/* Both choices put groups of samples in an order of which every prefix is stratified, and take a
 * prefix. A group's place is the share of its class that comes before its middle, which is
 * Sainte-Lague's apportionment; but each class's first group goes ahead of all others. */
#include "data/split.h"

#include <stdlib.h>

#include "base/random.h"

/* Samples that stay together. */
typedef struct {
    int first, count, label;
    uint64_t lot; /* orders the groups of a class, and breaks ties between classes */
    double place;
} Group;

typedef struct {
    Group *groups;
    int count;
    int *class_sizes; /* in samples */
    bool *chosen;     /* for each sample */
} Draw;

static pith_status draw_create(Arena *arena, const Samples *samples, int classes, Draw *draw) {
    *draw = (Draw){0};
    TRY_NEW(arena, draw->groups, samples->count);
    TRY_NEW(arena, draw->chosen, samples->count);
    TRY_NEW(arena, draw->class_sizes, classes);
    for (int i = 0; i < samples->count; i++)
        draw->class_sizes[samples->items[i].label]++;
    return PITH_OK;
}

static int compare_groups(const void *left, const void *right) {
    const Group *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->lot != b->lot)
        return a->lot < b->lot ? -1 : 1;
    return a->first - b->first;
}

static pith_status stratify(Arena *arena, Draw *draw, int classes) {
    int *before;
    TRY_NEW(arena, before, classes);
    qsort(draw->groups, (size_t)draw->count, sizeof(Group), compare_groups); /* by lot, so far */
    for (Group *group = draw->groups; group < draw->groups + draw->count; group++) {
        double share =
            (before[group->label] + group->count / 2.0) / draw->class_sizes[group->label];
        group->place = before[group->label] ? share : share - 1;
        before[group->label] += group->count;
    }
    qsort(draw->groups, (size_t)draw->count, sizeof(Group), compare_groups);
    return PITH_OK;
}

static uint64_t draw_lot(uint64_t seed, const char *purpose, uint64_t round, uint64_t sample) {
    Random random = random_stream(seed, purpose, round, sample);
    return random_bits(&random);
}

static pith_status keep_some(Arena *arena, Samples *samples, int classes, int limit,
                             uint64_t seed) {
    Draw draw;
    TRY(draw_create(arena, samples, classes, &draw));
    for (int i = 0; i < samples->count; i++)
        draw.groups[draw.count++] =
            (Group){i, 1, samples->items[i].label, .lot = draw_lot(seed, "limit", 0, (uint64_t)i)};
    TRY(stratify(arena, &draw, classes));
    for (int i = 0; i < limit; i++)
        draw.chosen[draw.groups[i].first] = true;
    samples->count = 0;
    for (int i = 0; i < draw.count; i++)
        if (draw.chosen[i])
            samples->items[samples->count++] = samples->items[i];
        else
            image_free(&samples->items[i].kept);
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

static int compare_hashes(const void *left, const void *right) {
    uint64_t a = ((const Sample *)left)->hash, b = ((const Sample *)right)->hash;
    return (a > b) - (a < b);
}

static bool is_held_out(const Dataset *dataset, const Sample *sample) {
    for (Part part = PART_VAL; part < PART_COUNT; part++) {
        const Samples *held = &dataset->parts[part];
        if (held->count &&
            bsearch(sample, held->items, (size_t)held->count, sizeof *sample, compare_hashes))
            return true;
    }
    return false;
}

static void group_movable(const Dataset *dataset, Part part, uint64_t seed, Draw *draw) {
    const Samples *train = &dataset->parts[PART_TRAIN];
    for (int first = 0, end; first < train->count; first = end) {
        end = samples_run_end(train, first);
        const Sample *sample = &train->items[first];
        bool spent = part == PART_VAL ? used_for_training(dataset->used_earlier, sample->hash)
                                      : used_at_all(dataset->used_earlier, sample->hash);
        if (sample->label == train->items[end - 1].label && !spent && !is_held_out(dataset, sample))
            draw->groups[draw->count++] =
                (Group){first, end - first, sample->label,
                        .lot = draw_lot(seed, "split", part, sample->hash)};
    }
}

static pith_status move_some(Arena *arena, Dataset *dataset, Part part, int count, uint64_t seed) {
    Samples *train = &dataset->parts[PART_TRAIN], *held = &dataset->parts[part];
    Draw draw;
    TRY(draw_create(arena, train, dataset->classes, &draw));
    TRY_NEW(&dataset->arena, held->items, count);
    group_movable(dataset, part, seed, &draw);
    TRY(stratify(arena, &draw, dataset->classes));
    for (const Group *group = draw.groups; group < draw.groups + draw.count; group++) {
        if (group->count > count || group->count >= draw.class_sizes[group->label])
            continue;
        count -= group->count;
        draw.class_sizes[group->label] -= group->count;
        for (int i = 0; i < group->count; i++)
            draw.chosen[group->first + i] = true;
    }
    const int total = train->count;
    train->count = 0;
    for (int i = 0; i < total; i++) {
        Samples *to = draw.chosen[i] ? held : train;
        to->items[to->count++] = train->items[i];
    }
    return PITH_OK;
}

pith_status split_off(Dataset *dataset, Part part, int count, uint64_t seed) {
    Arena scratch = {0};
    pith_status status = move_some(&scratch, dataset, part, count, seed);
    arena_free(&scratch);
    return status;
}
