/* An explanation as a picture, as in CP-ViT's Figure 5. */
#ifndef PITH_REPORT_OVERLAY_H
#define PITH_REPORT_OVERLAY_H

#include "train/explanation.h"

/* The longest side of a panel in a picture that stands alone, and in one within a report. */
enum { OVERLAY_SIDE = 448, OVERLAY_THUMBNAIL_SIDE = 320, OVERLAY_GAP = 4 };

/* Makes `overlay`: panels side by side, each the image in its own shape, scaled until its longest
 * side is `side`. A strip too thin to show its patches is made wider.
 *
 * 1. The image.
 * 2. Its core left as it is and outlined, the first patch framed, the periphery dimmed (the more,
 *    the less it matters), and what the network did not see in grey.
 * 3. Unless `truth` is empty: its outline, and the first patch again.
 *
 * The caller frees it with image_free. Safe on several threads at once. */
pith_status overlay_draw(const Image *image, const PatchMap *map, const Region *truth, int side,
                         Image *overlay);

#endif
