/* A seeded order of samples of which every prefix is stratified. All choices of samples use it. */
#ifndef PITH_DATA_DRAW_H
#define PITH_DATA_DRAW_H

#include "data/members.h"

/* Samples that stay together. */
typedef struct {
    int first, count;
    int stratum;  /* its rarest class */
    uint64_t lot; /* orders the units of a stratum, and breaks ties between strata */
    double place;
} Unit;

typedef struct {
    Members members; /* that the units index; none after draw_samples */
    Unit *units;     /* in the order drawn */
    int count;
    int *class_sizes; /* in samples */
    bool *chosen;     /* for each sample; for the caller to set */
} Draw;

/* Each sample on its own. Needs no hashes. */
pith_status draw_samples(Arena *arena, const Samples *samples, int classes, uint64_t seed,
                         Draw *draw);

/* The units of the sorted training samples that may move to `part`: not those that reach into
 * another part, nor those that the starting model has used in a way that would flatter it there. */
pith_status draw_units(Arena *arena, const Dataset *dataset, Part part, uint64_t seed, Draw *draw);

/* The largest first, and else by lot. */
void draw_sort_by_size(Draw *draw);

/* Sets `chosen` for the unit's samples. */
void unit_choose(Draw *draw, const Dataset *dataset, const Unit *unit);

static inline const Sample *unit_sample(const Draw *draw, const Unit *unit, int i) {
    return draw->members.items[unit->first + i].sample;
}

#endif
