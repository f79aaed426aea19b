/* 95% intervals: Wilson's for a share of independent cases, and the percentile bootstrap, over
 * patients where there are any, for all else. */
#ifndef PITH_TRAIN_INTERVALS_H
#define PITH_TRAIN_INTERVALS_H

#include <stddef.h>

#include "base/error.h"
#include "pith/scores.h"
#include "train/outcomes.h"

/* Resamples are measured side by side, so that one pass over the cases serves many. */
enum { RESAMPLES = 2000, LANES = 16 };

/* How often each lane's resample drew one case. The chance of overflow is below 1 in 256 factorial.
 */
typedef struct {
    uint8_t in[LANES];
} Draws;

/* NULL counts each case once. */
static inline int draws_of(const Draws *draws, int64_t index, int lane) {
    return draws ? draws[index].in[lane] : 1;
}

pith_interval wilson_interval(double share, double cases);

/* The least interval that holds both. One that is NaN counts for nothing. */
static inline pith_interval interval_hull(pith_interval a, pith_interval b) {
    return (pith_interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

typedef struct {
    int64_t cases;
    Patients patients;
    int resamples, figures;

    /* Writes the figures of each lane, one list after another. It runs on several threads at once,
     * each with its own `scratch`. */
    void (*measure)(const void *subject, const Draws *draws, void *scratch, double *figures);
    const void *subject;
    size_t scratch_bytes;
} Bootstrap;

/* Writes an interval for each figure, from the resamples in which it is a number. The draws are
 * fixed, so the same cases always get the same intervals. */
pith_status bootstrap_intervals(const Bootstrap *bootstrap, pith_interval *intervals);

#endif
