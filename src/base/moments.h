/* The mean and the spread of some numbers, taken one at a time (Welford, 1962). */
#ifndef PITH_BASE_MOMENTS_H
#define PITH_BASE_MOMENTS_H

#include <math.h>

/* `Moments moments = {0};` is empty. */
typedef struct {
    int count;
    double mean, squares; /* about the mean */
} Moments;

/* Passes over NaN. */
static inline void moments_add(Moments *moments, double value) {
    if (isnan(value))
        return;
    double step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (value - moments->mean);
}

static inline double moments_mean(Moments moments) {
    return moments.count > 0 ? moments.mean : NAN;
}

/* The sample's standard deviation. */
static inline double moments_deviation(Moments moments) {
    return moments.count > 1 ? sqrt(moments.squares / (moments.count - 1)) : NAN;
}

#endif
