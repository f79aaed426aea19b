/* Resizing a grid of vectors, such as the positions, for another image size. */
#ifndef PITH_MODEL_RESAMPLE_H
#define PITH_MODEL_RESAMPLE_H

#include <stdbool.h>

#include "base/error.h"

/* [rows, columns, channels] */
typedef struct {
    int rows, columns;
    float *values;
} Grid;

/* PyTorch's interpolate(mode="bicubic", align_corners=False, antialias=antialiased). */
pith_status grid_resample(Grid from, Grid to, int channels, bool antialiased);

#endif
