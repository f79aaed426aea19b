#include "train/intervals.h"

#include "base/arena.h"
#include "base/random.h"
#include "base/rank.h"

/* The normal distribution's 97.5th percentile. */
static const double Z_95 = 1.959963984540054;

pith_interval wilson_interval(double share, double cases) {
    double n = cases, p = share, z2 = Z_95 * Z_95;
    double centre = (p + z2 / (2 * n)) / (1 + z2 / n);
    double radius = Z_95 * sqrt(p * (1 - p) / n + z2 / (4 * n * n)) / (1 + z2 / n);
    return (pith_interval){p == 0 ? 0 : centre - radius, p == 1 ? 1 : centre + radius};
}

static pith_status measure_resample(Arena *arena, const Bootstrap *bootstrap, int resample,
                                    double *figures) {
    const int *patient_of = bootstrap->patients.of_case;
    int64_t units = patient_of ? bootstrap->patients.count : bootstrap->cases;
    int *draws, *weights;
    TRY_NEW(arena, draws, units);
    Random random = random_stream(0, "resample", 0, (uint64_t)resample);
    for (int64_t i = 0; i < units; i++)
        draws[random_below(&random, (uint64_t)units)]++;
    if (!patient_of)
        return bootstrap->measure(bootstrap->subject, draws, figures);
    TRY_NEW(arena, weights, bootstrap->cases);
    for (int64_t i = 0; i < bootstrap->cases; i++)
        weights[i] = draws[patient_of[i]];
    return bootstrap->measure(bootstrap->subject, weights, figures);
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
    double *figures, *sorted;
    TRY_NEW(arena, figures, (size_t)bootstrap->resamples * width);
    TRY_NEW(arena, sorted, bootstrap->resamples);
    bool failed = false;
#pragma omp parallel for reduction(|| : failed)
    for (int i = 0; i < bootstrap->resamples; i++) {
        Arena scratch = {0};
        failed |= measure_resample(&scratch, bootstrap, i, figures + (size_t)i * width) != PITH_OK;
        arena_free(&scratch);
    }
    if (failed)
        return FAIL(PITH_NO_MEMORY, "out of memory for the intervals; close other programs");
    for (size_t figure = 0; figure < width; figure++)
        intervals[figure] = percentiles(figures + figure, bootstrap->resamples, width, sorted);
    return PITH_OK;
}

pith_status bootstrap_intervals(const Bootstrap *bootstrap, pith_interval *intervals) {
    Arena arena = {0};
    pith_status status = resample_all(&arena, bootstrap, intervals);
    arena_free(&arena);
    return status;
}
