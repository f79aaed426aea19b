/* A network's weights on the host: named fp32 arrays in one block. */
#ifndef PITH_PROGRAM_WEIGHTS_H
#define PITH_PROGRAM_WEIGHTS_H

#include <stdint.h>

#include "base/arena.h"

typedef enum {
    WEIGHT_MATRIX,    /* of a product in the run's precision */
    WEIGHT_HEAD,      /* of a product that stays in fp32 */
    WEIGHT_EMBEDDING, /* the class token and the positions */
    WEIGHT_GAIN,      /* starts at 1 */
    WEIGHT_BIAS,      /* starts at 0 */
} WeightRole;

typedef struct {
    char name[48]; /* timm's */
    WeightRole role;
    int layer; /* how deep it sits, from 0, for layer decay */
    int rank, shape[4];
    size_t count, offset; /* in floats, within Weights.values */
} Weight;

/* `Weights weights = {0};` is empty. */
typedef struct {
    Weight *list;
    int count, capacity;
    size_t floats; /* with the zeros that align each array */
    float *values;
} Weights;

/* Adds an entry; its `count` and `offset` are worked out here. */
pith_status weights_declare(Weights *weights, Weight weight);

/* Gives the declared weights their values, all zero. */
pith_status weights_allocate(Weights *weights);

/* NULL if there is none of that name. */
const Weight *weights_find(const Weights *weights, const char *name);

static inline float *weight_values(const Weights *weights, const Weight *weight) {
    return weights->values + weight->offset;
}

/* How many numbers there are to learn. */
int64_t weights_total(const Weights *weights);

void weights_free(Weights *weights);

#endif
