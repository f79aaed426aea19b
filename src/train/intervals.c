#include "train/intervals.h"

#include <string.h>

#include "base/arena.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/rank.h"
#include "base/threads.h"

/* The normal distribution's 97.5th percentile. */
static const double Z_95 = 1.959963984540054;

pith_interval wilson_interval(double share, double cases) {
    double n = cases, p = share, z2 = Z_95 * Z_95;
    double centre = (p + z2 / (2 * n)) / (1 + z2 / n);
    double radius = Z_95 * sqrt(p * (1 - p) / n + z2 / (4 * n * n)) / (1 + z2 / n);
    return (pith_interval){p == 0 ? 0 : centre - radius, p == 1 ? 1 : centre + radius};
}

/* One thread's memory. */
typedef struct {
    Draws *draws;    /* of each patient or, without those, of each case */
    Draws *of_cases; /* of each case, if there are patients */
    void *scratch;
} Desk;

typedef struct {
    const Bootstrap *bootstrap;
    int64_t units;
    Desk *desks;
    double *figures;
} Resampling;

static void measure_resamples(const void *context, int pass, int thread) {
    const Resampling *all = context;
    const Bootstrap *bootstrap = all->bootstrap;
    const Desk *desk = &all->desks[thread];
    const int *patient_of = bootstrap->patients.of_case;
    const size_t first = (size_t)pass * LANES;
    memset(desk->draws, 0, (size_t)all->units * sizeof *desk->draws);
    for (int lane = 0; lane < LANES; lane++) {
        Random random = random_stream(0, "resample", 0, first + (size_t)lane);
        for (int64_t i = 0; i < all->units; i++)
            desk->draws[random_below(&random, (uint64_t)all->units)].in[lane]++;
    }
    for (int64_t i = 0; patient_of && i < bootstrap->cases; i++)
        desk->of_cases[i] = desk->draws[patient_of[i]];
    bootstrap->measure(bootstrap->subject, patient_of ? desk->of_cases : desk->draws, desk->scratch,
                       all->figures + first * (size_t)bootstrap->figures);
}

/* `values` are `stride` apart. */
static pith_interval percentiles(const double *values, int count, size_t stride, double *sorted) {
    int numbers = 0;
    for (size_t i = 0; i < (size_t)count; i++)
        if (!isnan(values[i * stride]))
            sorted[numbers++] = values[i * stride];
    if (numbers == 0)
        return PITH_NO_INTERVAL;
    sort_ascending(sorted, (size_t)numbers);
    int tail = (int)(0.025 * (numbers - 1));
    return (pith_interval){sorted[tail], sorted[numbers - 1 - tail]};
}

static pith_status resample_all(Arena *arena, const Bootstrap *bootstrap,
                                pith_interval *intervals) {
    size_t width = (size_t)bootstrap->figures;
    const bool has_patients = bootstrap->patients.of_case;
    Resampling all = {bootstrap,
                      .units = has_patients ? bootstrap->patients.count : bootstrap->cases};
    const int passes = CEIL_DIV(bootstrap->resamples, LANES);
    double *sorted;
    TRY_NEW(arena, all.figures, (size_t)passes * LANES * width);
    TRY_NEW(arena, sorted, bootstrap->resamples);
    TRY_NEW(arena, all.desks, threads_count());
    for (Desk *desk = all.desks; desk < all.desks + threads_count(); desk++) {
        TRY_NEW(arena, desk->draws, all.units);
        TRY_NEW(arena, desk->of_cases, has_patients ? bootstrap->cases : 0);
        TRY_SET(desk->scratch, arena_allocate(arena, bootstrap->scratch_bytes, 1));
    }
    threads_for(passes, measure_resamples, &all);
    for (size_t figure = 0; figure < width; figure++)
        intervals[figure] = percentiles(all.figures + figure, bootstrap->resamples, width, sorted);
    return PITH_OK;
}

pith_status bootstrap_intervals(const Bootstrap *bootstrap, pith_interval *intervals) {
    Arena arena = {0};
    pith_status status = resample_all(&arena, bootstrap, intervals);
    arena_free(&arena);
    return status;
}
