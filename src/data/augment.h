/* The random view of an image that training sees. */
#ifndef PITH_DATA_AUGMENT_H
#define PITH_DATA_AUGMENT_H

#include "base/random.h"
#include "io/fit.h"
#include "pith/train.h"

typedef struct {
    Box box;
    bool mirror;
} View;

/* For PITH_AUGMENT_LIGHT or PITH_AUGMENT_CROPS, and an image of this size. */
View augment_view(pith_augment augment, Random *random, int height, int width);

#endif
