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

/* How many times, along a side, a view may be enlarged, rounded up. 1 only without augmentation. */
int augment_most_zoom(pith_augment augment);

/* For an augmentation that zooms, and an image of this size. */
View augment_view(pith_augment augment, Random *random, int height, int width);

#endif
