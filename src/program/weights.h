/* A network's weights on the host: named fp32 arrays in one block. */
#ifndef PITH_PROGRAM_WEIGHTS_H
#define PITH_PROGRAM_WEIGHTS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef enum {
    WEIGHT_MATRIX,      /* of a product in the run's precision */
    WEIGHT_FP32_MATRIX, /* of a product that stays in fp32, as the head does */
    WEIGHT_FILTERS,     /* of a convolution */
    WEIGHT_EMBEDDING,   /* the class token and the positions */
    WEIGHT_GAIN,        /* starts at 1 */
    WEIGHT_BIAS,        /* starts at 0 */
} WeightRole;

typedef struct {
    char name[48]; /* timm's */
    WeightRole role;
    int layer; /* how deep it sits, from 0, for layer decay */
    int rank, shape[4];
    size_t count, offset; /* in floats, within Weights.values */
} Weight;

/* A checkpoint that matrices are read from when they are needed. A CPU predicts from packed copies
 * alone, so holding the values too would double its memory. */
typedef struct MatrixStore {
    pith_status (*read)(struct MatrixStore *store, const Weight *matrix, float *values);
    void (*close)(struct MatrixStore *store);
} MatrixStore;

/* `Weights weights = {0};` is empty. */
typedef struct {
    Weight *list;
    int count, capacity;
    size_t floats; /* with the zeros that align each array */
    float *values;
    MatrixStore *store; /* if set, `values` lacks every WEIGHT_MATRIX */
} Weights;

/* Adds an entry; its `count` and `offset` are worked out here. */
pith_status weights_declare(Weights *weights, Weight weight);

/* Gives the declared weights their values, all zero. */
pith_status weights_allocate(Weights *weights);

/* Takes over `store`, before any value is written. */
void weights_keep_matrices_in(Weights *weights, MatrixStore *store);

static inline bool weight_is_stored(const Weights *weights, const Weight *weight) {
    return weights->store && weight->role == WEIGHT_MATRIX;
}

/* Reads the stored matrices into `values`, if there are any. */
pith_status weights_read_stored(const Weights *weights);

/* NULL if there is none of that name. */
const Weight *weights_find(const Weights *weights, const char *name);

static inline float *weight_values(const Weights *weights, const Weight *weight) {
    return weights->values + weight->offset;
}

/* How many numbers there are to learn. */
int64_t weights_total(const Weights *weights);

void weights_free(Weights *weights);

#endif
