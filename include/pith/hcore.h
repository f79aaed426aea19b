/* Hcore-Init: redrawing a network's weights from the hypercores of those that it has learnt. */
#ifndef PITH_HCORE_H
#define PITH_HCORE_H

#include <stddef.h>

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Which layers are redrawn. Filters whose windows do not overlap count as dense layers. */
typedef enum { PITH_SCOPE_ALL, PITH_SCOPE_CONVOLUTIONS, PITH_SCOPE_DENSE } pith_scope;

/* Of a dense layer's new weights. Filters always get He's. */
typedef enum {
    PITH_VARIANCE_POSTER, /* 2 / outputs^2 */
    PITH_VARIANCE_HE,     /* 2 / inputs */
} pith_variance;

/* The same redraw without a part of the method, to learn what that part is worth. */
typedef enum {
    PITH_CONTROL_NONE,
    PITH_CONTROL_EQUAL_CORES, /* all of a dense layer's core numbers are the same */
    PITH_CONTROL_ZERO_MEANS,  /* every weight is drawn around 0 */
} pith_control;

/* All zeros is the method as published. */
typedef struct {
    pith_scope scope;
    pith_variance variance;
    pith_control control;
} pith_redraw_options;

/* How a run draws its convolutions and dense layers. */
typedef enum {
    PITH_INIT_DEFAULT, /* a checkpoint's stay; a new ViT's are as timm draws them; else He */
    PITH_INIT_HE,
    PITH_INIT_GLOROT,
    PITH_INIT_HCORE, /* He, and a redraw after `pretrain` epochs */
} pith_init;

/* With the default method, naming `pretrain` or a part of `redraw` asks for PITH_INIT_HCORE, but a
 * `pretrain` of 0 for no redraw. He and Glorot ignore both, so that a sweep may vary the method. */
typedef struct {
    pith_init method;
    pith_optional pretrain; /* they count among the run's epochs. Default: half, up to 10 */
    pith_redraw_options redraw;
    bool discard_weights; /* without it, a method is refused for a checkpoint */
} pith_init_options;

/* What became of a tensor. Pointers are valid during the callback. */
typedef struct {
    const char *name;
    const char *kept; /* why it is unchanged, and then nothing below is set; or NULL */
    bool is_bias;     /* of a redrawn layer, so now zero; then nothing below is set */
    bool is_convolution;

    /* The core numbers of its positive and of its negative weights: one for each output or, in a
     * convolution, each filter's mean over its output positions. */
    const double *positive, *negative;
    size_t count;
    double deviation; /* of the new weights about their means */
} pith_redrawn;

/* Gets the monitor's `user`. */
typedef void (*pith_tensor_callback)(void *user, const pith_redrawn *tensor);

typedef struct {
    const char *in, *out; /* safetensors files */
    const char *graphs;   /* a folder for each redrawn layer's two bipartite graphs; or NULL */
    pith_redraw_options redraw;
    pith_tensor_callback on_tensor;
} pith_hcore_options;

/* Redraws the dense layers and convolutions of a file that is laid out as PyTorch's are, and zeroes
 * their biases. Every other tensor, the types and the metadata stay as they are. Of the runtime it
 * takes the seed, the threads and the monitor; the result depends on the seed alone. */
PITH_API pith_status pith_hcore(const pith_hcore_options *options, const pith_runtime *runtime);

/* A dense layer or a convolution in memory. */
typedef struct {
    const char *name; /* with the seed it decides the draw, so give each layer its own */
    float *weights;   /* [outputs, inputs, height, width]; a dense layer's last two are 1 */
    int outputs, inputs, height, width;
    int stride_down, stride_across; /* they tell only whether the windows overlap; 0: 1 */
} pith_layer;

/* Redraws the weights in place, to the values that pith_hcore gives a tensor of that name, unless
 * the layer is outside the scope. The caller zeroes the bias. `callback` may be NULL. */
PITH_API pith_status pith_hcore_layer(const pith_layer *layer, const pith_redraw_options *options,
                                      const pith_runtime *runtime, pith_tensor_callback callback);

#ifdef __cplusplus
}
#endif
#endif
