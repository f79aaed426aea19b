/* MNIST's IDX files of bytes, plain or gzip. */
#ifndef PITH_IO_IDX_H
#define PITH_IO_IDX_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    int count;
    int height, width; /* of each item; both 1 for labels */
    uint8_t *bytes;
} IdxArray;

enum { IDX_LABELS = 1, IDX_IMAGES = 3 }; /* their numbers of dimensions */

pith_status idx_read(Arena *arena, const char *path, int dimensions, IdxArray *array);

#endif
