/* Following each patch through a run, as it is reordered and folded, to the token that it is in. */
#ifndef PITH_MODEL_CORES_H
#define PITH_MODEL_CORES_H

#include "model/routine.h"

/* Room on the host for one group of images. */
typedef struct {
    int32_t *tokens; /* that each patch of each image is in by now */
    int32_t *moves;
    int folds; /* passed so far */
} CoreTrace;

pith_status core_trace_create(Arena *arena, const Model *model, int images, CoreTrace *trace);

/* Goes to where the patches entered the first block, in the `order` that was uploaded, or NULL. */
void core_trace_begin(CoreTrace *trace, const Model *model, const int32_t *order, int images);

/* Goes past each block in turn. Adds 1 to the `coreness` of each patch that a fold keeps in its
 * core, unless that is NULL. */
pith_status core_trace_pass(CoreTrace *trace, const Model *model, const Routine *routine, int block,
                            int images, int32_t *coreness);

#endif
