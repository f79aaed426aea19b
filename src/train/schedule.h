/* How an epoch is cut into steps, and each step's learning rate. */
#ifndef PITH_TRAIN_SCHEDULE_H
#define PITH_TRAIN_SCHEDULE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/numbers.h"

/* Steps are equal to within one image, so a last batch of one image cannot jolt the weights. */
static inline int steps_per_epoch(int images, int batch) {
    return CEIL_DIV(images, batch);
}

static inline int step_start(int images, int steps, int step) {
    return (int)((int64_t)images * step / steps);
}

typedef struct {
    double peak;
    int64_t warmup_steps, steps;
    bool constant; /* after the warm-up */
} Schedule;

/* Up in a line, then down half a cosine to a thousandth of the peak, as in the paper. `step` counts
 * from 0. */
static inline double schedule_rate(const Schedule *schedule, int64_t step) {
    if (step < schedule->warmup_steps)
        return schedule->peak * (double)(step + 1) / (double)(schedule->warmup_steps + 1);
    if (schedule->constant)
        return schedule->peak;
    double done = (double)(step - schedule->warmup_steps) /
                  (double)(schedule->steps - schedule->warmup_steps);
    double least = schedule->peak / 1000;
    return least + (schedule->peak - least) * (1 + cos(M_PI * done)) / 2;
}

#endif
