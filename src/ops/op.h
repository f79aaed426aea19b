/* The operations that every network is a list of.
 *
 * They are few and coarse, so that a back end can fuse what is inside one. Each tensor with a
 * gradient has one reader; a backward pass therefore overwrites the gradients of its inputs, and
 * never adds to them. It does add to the gradients of its parameters, which is how small groups of
 * images make up a batch.
 *
 * Shapes below are [tokens, width] for one image. "act" is the run's precision, F32 or BF16.
 * A `?` marks a slot that may be NULL. */
#ifndef PITH_OPS_OP_H
#define PITH_OPS_OP_H

#include <stdbool.h>

#include "base/element.h"

/* For a function that a GPU's kernels call too. */
#ifdef __CUDACC__
#define SHARED_INLINE static inline __host__ __device__
#else
#define SHARED_INLINE static inline
#endif

/* [images, tokens, width], dense, in the back end's memory. */
typedef struct {
    ElementType type;
    int tokens, width;
    bool has_grad; /* without it, an output's gradient is zero and an input's is not wanted */
    void *data;
    void *grad; /* of the same type and shape */
} Tensor;

/* [rows, columns] in the back end's memory; a linear layer's is [outputs, inputs]. */
typedef struct Parameter {
    int rows, columns;
    float *value;
    float *grad, *first_moment, *second_moment; /* NULL unless it is being trained */
    float rate_scale;                           /* of the learning rate */
    bool decays;

    /* The matrix of a product also has a copy in the layout that its back end likes. */
    bool is_matrix;
    bool backward;  /* the copy serves backward passes too */
    bool trained;   /* `value` stays in memory, so they may read that instead */
    bool quantised; /* forward passes round it, and their input, to 8 bits */
    ElementType packed_type;
    void *packed;
    const struct Parameter *earlier, *later; /* the matrices around it, to prefetch; may be NULL */
} Parameter;

typedef enum {
    /* Cuts an image into patches, row by row, as (pixel / 255 - mean) / deviation.
     * in: U8 [height, width * 3].  out: act [P, 3 * patch * patch], as channel, row, column.
     * Pixels past the last whole patch are left out. No gradient. */
    OP_PATCHES,

    /* y = x W' + b.  in: F32 or BF16 [T, inputs].  out: the same type, [T, outputs]. */
    OP_LINEAR,

    /* y = gelu(x W1' + b1) W2' + b2, with the exact (erf) GELU.  in, out: act [T, D]. */
    OP_MLP,

    /* Puts the class token before the patches and adds the positions, [P + 1, D].
     * in: act [P, D].  out: the stream, F32 [P + 1, D]; importance?, F32 [P, 1], which the
     * backward pass writes: the mean of |gradient| over a patch's features (CP-ViT, Eq. 4). */
    OP_EMBED,

    /* sum = stream + layer_scale * branch; normed = LayerNorm(sum) * weight + bias.
     * in: stream F32 [T, D]; branch? act [T, D].  out: sum F32; normed F32 or BF16.
     * The layer scale? is a vector. `sum` may lack a gradient. */
    OP_NORM,

    /* softmax(mask(q k' / sqrt(d)) + key_bias) v for each head, for the first Q tokens.
     * in: act [T, 3 D], as q, k and v of all heads; key_bias? F32 [T, 1], without a gradient.
     * out: act [Q, D]. The queries past Q get a gradient of zero. */
    OP_ATTENTION,

    /* The class token's unmasked attention to each patch, as the mean over heads.
     * in: act [T, 3 D]; key_bias? F32 [T, 1].  out: F32 [T - 1, 1]. No gradient. */
    OP_CLASS_ATTENTION,

    /* Token indices: 0, then the patches (from 1) as rank_descending orders their scores.
     * in: F32 [P, 1].  out: I32 [P + 1, 1]. No gradient. */
    OP_RANK,

    /* out[i] = in[index[i]], or in[i] without an index. No index repeats, and rows that are not
     * taken get a gradient of zero.
     * in: F32 or BF16 [T, D]; index? I32 [Q, 1].  out: the same type, [Q, D]. */
    OP_GATHER,

    /* Deals T tokens to Q nodes, where core + 1 < Q <= T. The first core + 1 of `order` each keep a
     * node to themselves. The rest are the periphery. Its first is a seed; then, until there are Q
     * nodes, so is the token that is farthest from its nearest seed; and the others join their
     * nearest. Distance is 1 - the cosine of two tokens' keys, summed over heads; NaN is infinite.
     * Ties go to the earlier token or seed. Nodes are numbered as their seeds come in `order`.
     * in: act [T, 3 D]; order I32 [T, 1]; sizes? F32 [T, 1], the patches in each token, else 1.
     * out: each token's node, I32 [T, 1], and its share of the node's size, F32 [T, 1]; each node's
     * size, F32 [Q, 1], and its key_bias, log(size), F32 [Q, 1]. No gradient. */
    OP_DEAL,

    /* out[node] = the sum of share * in, over the node's tokens. No node is empty.
     * in: F32 or BF16 [T, D]; nodes I32 [T, 1]; shares F32 [T, 1].  out: the same type, [Q, D]. */
    OP_FOLD,

    /* The mean of all tokens but the class token, weighted by their sizes. If `out` is twice as
     * wide, the class token comes before it.
     * in: F32 or BF16 [T, D]; sizes? F32 [T, 1].  out: the same type, [1, D] or [1, 2 D]. */
    OP_POOL,

    /* Planes are [H * W, C], a pixel's channels side by side. Where an operation's `out` has one
     * token they are flattened: [1, C * H * W], channel by channel, as PyTorch flattens them. */

    /* (pixel / 255 - mean) / deviation, of the three channels or of grey_level alone.
     * in: U8 [H, W * 3].  out: F32 or BF16 planes, with C = 3 or 1. No gradient. */
    OP_PIXELS,

    /* tanh(max_pool(convolution(x) + b)). Filters are `patch` pixels square, with a stride of 1 and
     * no padding; W is [outputs, C * patch * patch], as channel, row, column. The pooling's windows
     * are 2 x 2 and apart; an odd row or column is left out, and a tie goes to the first.
     * in: F32 planes, `plane_width` wide.  out: F32 planes. Parameters as OP_LINEAR's. */
    OP_CONVOLUTION,

    /* max(x, 0).  in, out: [1, D], each F32 or BF16. */
    OP_RELU,

    /* 0 where dropout_drops, else x / (1 - dropout).  in: F32 [1, D]; key I32 [1, 1].  out: F32. */
    OP_DROPOUT,

    /* The objectives end a list: their backward pass starts the gradient, and `out` has none. */

    /* Cross-entropy with label smoothing, as PyTorch's. The gradient is that of the sum over
     * images of weight * loss.
     * in: logits F32 [1, C]; label I32 [1, 1]; weight F32 [1, 1].  out: loss F32 [1, 1]. */
    OP_CROSS_ENTROPY,

    /* The logit of the labelled class or, for a negative label, the first of the largest.
     * in: logits F32 [1, C]; label I32 [1, 1].  out: F32 [1, 1]. */
    OP_CLASS_LOGIT,

    OP_KINDS
} OpKind;

/* Slots. An operation's main input and output are in[0] and out[0]. */
enum { OP_INPUTS = 3, OP_OUTPUTS = 4, OP_PARAMETERS = 4 };
enum { LINEAR_WEIGHT, LINEAR_BIAS };
enum { MLP_UP_WEIGHT, MLP_UP_BIAS, MLP_DOWN_WEIGHT, MLP_DOWN_BIAS };
enum { EMBED_CLASS_TOKEN, EMBED_POSITIONS };
enum { EMBED_OUT_STREAM, EMBED_OUT_IMPORTANCE };
enum { NORM_WEIGHT, NORM_BIAS, NORM_LAYER_SCALE };
enum { NORM_IN_STREAM, NORM_IN_BRANCH };
enum { NORM_OUT_SUM, NORM_OUT_NORMED };
enum { ATTENTION_IN_QKV, ATTENTION_IN_KEY_BIAS };
enum { GATHER_IN_ROWS, GATHER_IN_INDEX };
enum { DEAL_IN_QKV, DEAL_IN_ORDER, DEAL_IN_SIZES };
enum { DEAL_OUT_NODES, DEAL_OUT_SHARES, DEAL_OUT_SIZES, DEAL_OUT_KEY_BIAS };
enum { FOLD_IN_ROWS, FOLD_IN_NODES, FOLD_IN_SHARES };
enum { POOL_IN_ROWS, POOL_IN_SIZES };
enum { DROPOUT_IN_VALUES, DROPOUT_IN_KEY };
enum { OBJECTIVE_IN_LOGITS, OBJECTIVE_IN_LABEL, OBJECTIVE_IN_WEIGHT };

/* Who may attend to whom; the same for all images and heads. A query is joined to itself. */
typedef struct {
    /* T rows of mask_words(T) words, in the back end's memory; NULL for all pairs. Key k is bit
     * k % 32 of word k / 32, and the bits past T are 0. */
    const uint32_t *bits;
    bool multiplies; /* an absent pair has logit 0 (Eq. 3), not minus infinity (Eq. 2) */
} Mask;

static inline int mask_words(int tokens) {
    return (tokens + 31) / 32;
}

static inline bool mask_joins(const uint32_t *bits, int tokens, int query, int key) {
    return bits[(size_t)query * (size_t)mask_words(tokens) + (size_t)key / 32] >> (key % 32) & 1;
}

/* Added to the squared length of a token's keys, so that a cosine is never 0 / 0. */
#define DIRECTION_EPSILON 1e-12F

/* Pillow's rule, which leaves a grey pixel as it is. */
SHARED_INLINE uint32_t grey_level(const uint8_t *rgb) {
    return (rgb[0] * 19595U + rgb[1] * 38470U + rgb[2] * 7471U + 0x8000) >> 16;
}

/* A function of the image's key and the element's index, by MurmurHash3's finaliser. */
SHARED_INLINE bool dropout_drops(uint32_t key, uint32_t index, float rate) {
    uint32_t bits = key + index * 0x9E3779B9U;
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return (float)(int32_t)(bits >> 8) < rate * 0x1p24F;
}

/* A network's width, and each head's, is a multiple of this. */
enum { WIDTH_MULTIPLE = 16 };

typedef struct {
    OpKind kind;
    Tensor *in[OP_INPUTS], *out[OP_OUTPUTS];
    Parameter *parameters[OP_PARAMETERS];

    int patch;                   /* PATCHES, CONVOLUTION */
    int plane_width;             /* CONVOLUTION */
    float mean[3], deviation[3]; /* PATCHES, PIXELS */
    float dropout;               /* DROPOUT */
    float epsilon;               /* NORM */
    int heads;                   /* ATTENTION, CLASS_ATTENTION, DEAL */
    int core;                    /* DEAL */
    Mask mask;                   /* ATTENTION */
    float smoothing;             /* CROSS_ENTROPY */

    bool backward; /* its backward pass will run */
    bool trains;   /* and add to the gradients of its parameters */
    void *saved;   /* the back end's own, from the forward pass to the backward one */
    void *scratch; /* the back end's own, during one pass */
} Op;

static inline size_t tensor_count(const Tensor *tensor, int images) {
    return (size_t)images * (size_t)tensor->tokens * (size_t)tensor->width;
}

static inline size_t tensor_bytes(const Tensor *tensor, int images) {
    return tensor_count(tensor, images) * element_bytes(tensor->type);
}

static inline size_t parameter_count(const Parameter *parameter) {
    return (size_t)parameter->rows * (size_t)parameter->columns;
}

const char *op_name(OpKind kind);

/* Whether a gradient flows from the operation's outputs to its input `slot`. */
bool op_differentiates(const Op *op, int slot);

bool op_is_objective(const Op *op);

/* Whether the backward pass may read the data of this tensor, one of the operation's own. The
 * others' memory is reused before it runs. */
bool op_backward_reads(const Op *op, const Tensor *tensor);

/* Of the forward pass, for one image. */
int64_t op_multiply_adds(const Op *op);

/* One step of AdamW (Loshchilov and Hutter, 2019), as PyTorch takes it, after scaling the gradient
 * by min(1, clip / (norm + 1e-6)). A parameter's rate is `rate * rate_scale`.
 *
 * With `sgd` it is PyTorch's SGD with a momentum of beta1, which has no second moment:
 * m = beta1 m + gradient + weight_decay value; value -= rate m. */
typedef struct {
    float rate, weight_decay;
    float beta1, beta2, epsilon;
    float clip;   /* 0: none */
    int64_t step; /* from 1 */
    bool sgd;
} OptimiserStep;

#endif
