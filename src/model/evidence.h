/* A patch's importance, as the evidence for the answer that the class token takes from it.
 *
 * Attention adds the patch's value, weighted and projected, to the class token, which the head
 * reads. How far that alone raises the predicted class above the others needs no backward pass.
 * Attention by itself would not do: it rests on patches of background that add next to nothing. The
 * geometric mean over the last third of the blocks keeps what they agree on, and a blur favours a
 * region over a lone patch. docs/studies.md compares this with Eq. 4. */
#ifndef PITH_MODEL_EVIDENCE_H
#define PITH_MODEL_EVIDENCE_H

#include "model/cores.h"

/* A head that pools the patches does not read the class token. */
static inline bool has_evidence(const Model *model) {
    return model->classes > 0 && model->shape.pooling != POOLING_MEAN;
}

static inline int first_block_of_evidence(const Model *model) {
    return 2 * model->shape.depth / 3;
}

/* Room on the host for one group of images. */
typedef struct {
    const float *projections[MAX_DEPTH], *layer_scales[MAX_DEPTH];
    void *qkv;
    float *logits;
    float *readouts; /* for each image: the direction in the class token that favours its answer */
    float *scratch;
} Evidence;

pith_status evidence_create(Arena *arena, const Model *model, const Routine *routine,
                            Evidence *evidence);

/* After a run of `routine`, which was built to explain: call these in order, `add` for each block
 * from the first with the trace before it. */
pith_status evidence_begin(const Evidence *evidence, const Model *model, const Routine *routine,
                           int images, float *importance);
pith_status evidence_add(const Evidence *evidence, const Model *model, const Routine *routine,
                         const CoreTrace *trace, int block, int images, float *importance);
void evidence_finish(const Evidence *evidence, const Model *model, int images, float *importance);

#endif
