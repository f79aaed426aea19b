/* Following each patch through the folds, to show the cores that an answer really came from. */
#ifndef PITH_MODEL_CORES_H
#define PITH_MODEL_CORES_H

#include "model/routine.h"

/* Room on the host for one group of images. */
typedef struct {
    int32_t *tokens; /* that each patch is in by now */
    int32_t *nodes, *sizes;
    float *attention;
} CoreTrace;

pith_status core_trace_create(Arena *arena, const Model *model, int images, CoreTrace *trace);

/* After a run of `routine`, gives each patch of each image its `coreness`, the number of folds at
 * which its token was core; and its `importance`, its share of the class token's attention, summed
 * over the folds. Either may be NULL. */
pith_status core_trace_read(const CoreTrace *trace, const Model *model, const Routine *routine,
                            int images, int32_t *coreness, float *importance);

#endif
