/* A program's operations as nodes of a graph, so that no network is written a second time.
 *
 * With N images, a tensor of [tokens, width] becomes [N, tokens, width]. Scores, sizes and indices
 * are [N, tokens], planes are [N, channels, height, width], and flattened ones [N, width]. */
#ifndef PITH_REPORT_ONNX_TRANSLATION_H
#define PITH_REPORT_ONNX_TRANSLATION_H

#include "model/routine.h"
#include "report/onnx/words.h"

typedef struct {
    Onnx *onnx;
    const Program *program;
    const Parameters *parameters;
    Value *values; /* of the program's tensors */
    Value batch;   /* [1]: the number of images */

    /* The latest mask, which the next block is likely to have too. */
    const uint32_t *mask_bits;
    int mask_queries;
    Value mask;
} Translation;

/* From `pixels`, which are normalised planes, to [N, width] of the routine's `result`. */
Value translate(Onnx *onnx, const Model *model, const Parameters *parameters,
                const Routine *routine, Value pixels, const Tensor *result);

/* For the translators. */

/* NULL for an empty slot. */
static inline Value value_of(const Translation *t, const Tensor *tensor) {
    return tensor ? t->values[tensor - t->program->tensors] : NULL;
}

static inline void set_value(const Translation *t, const Tensor *tensor, Value value) {
    t->values[tensor - t->program->tensors] = value;
}

/* Repeats `x`, which has `rank` axes, along a new first one. */
Value for_each_image(const Translation *t, Value x, int rank);

/* [N, Q, width], from rows [N, T, width] and indices [N, Q]. */
Value take_rows(const Translation *t, Value rows, Value indices);

/* Of an operation that reads q, k and v: [N, tokens, heads, head's width]. */
typedef enum { PART_QUERIES, PART_KEYS, PART_VALUES } AttentionPart;
Value attention_part(const Translation *t, const Op *op, AttentionPart part, int tokens);

/* Each gives the operation's first output, and sets any others. */
typedef Value Translator(Translation *t, const Op *op);
Translator translate_attention, translate_class_attention, translate_rank, translate_deal,
    translate_fold, translate_pool, translate_patches, translate_pixels;

#endif
