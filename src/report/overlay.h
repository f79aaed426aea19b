/* Showing which patches of an image were its core. */
#ifndef PITH_REPORT_OVERLAY_H
#define PITH_REPORT_OVERLAY_H

#include "io/fit.h"

typedef struct {
    Box seen;          /* the part of the image that the patches tile, from fit_box */
    int rows, columns; /* of the patches */
    const int *core;   /* indices of patches, row by row */
    int core_count;
    const float *importance; /* one for each patch, on any scale; or NULL */
} PatchMap;

/* The longest side of an overlay that stands alone, and of one among the examples of a report. */
enum { OVERLAY_SIDE = 768, OVERLAY_THUMBNAIL_SIDE = 384 };

/* Makes `overlay`: the image scaled up or down until its longest side is `side`, with the core left
 * as it is and outlined, the periphery dimmed (the more, the less it matters), and what the network
 * did not see in grey. A strip too thin to show its patches is made wider. The caller frees it with
 * image_free. */
pith_status overlay_draw(const Image *image, const PatchMap *map, int side, Image *overlay);

#endif
