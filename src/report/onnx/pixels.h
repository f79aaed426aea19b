/* From images to the pixels that a network reads, inside a graph. */
#ifndef PITH_REPORT_ONNX_PIXELS_H
#define PITH_REPORT_ONNX_PIXELS_H

#include "io/fit.h"
#include "report/onnx/graph.h"

/* As image_fit, for any fit but the foreground: from bytes [N, H, W, 3] of any size to planes of
 * levels, [N, 3, height, width]. */
Value onnx_fit(Onnx *onnx, const Fit *fit, Value images);

/* (level / 255 - mean) / deviation, for each of the planes. */
Value onnx_normalise(Onnx *onnx, Value levels, const float *mean, const float *deviation,
                     int channels);

#endif
