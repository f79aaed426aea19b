/* The words in which formulas are written into a graph. */
#ifndef PITH_REPORT_ONNX_WORDS_H
#define PITH_REPORT_ONNX_WORDS_H

#include <string.h>

#include "report/onnx/graph.h"

static inline const void *kept(Onnx *onnx, const void *data, size_t bytes) {
    void *copy = onnx_allocate(onnx, 1, bytes);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

static inline Value whole(Onnx *onnx, int64_t number) {
    return onnx_constant(onnx, NULL, ONNX_INT64, SCALAR, kept(onnx, &number, sizeof number));
}

static inline Value real(Onnx *onnx, float number) {
    return onnx_constant(onnx, NULL, ONNX_FLOAT, SCALAR, kept(onnx, &number, sizeof number));
}

static inline Value list(Onnx *onnx, Ints ints) {
    return onnx_constant(onnx, NULL, ONNX_INT64, INTS(ints.count),
                         kept(onnx, ints.list, sizeof ints.list));
}

/* From 0 up to `end`, a scalar. */
static inline Value range(Onnx *onnx, Value end) {
    return NODE(onnx, "Range", {whole(onnx, 0), end, whole(onnx, 1)});
}

static inline Value add(Onnx *onnx, Value a, Value b) {
    return NODE(onnx, "Add", {a, b});
}

static inline Value subtract(Onnx *onnx, Value a, Value b) {
    return NODE(onnx, "Sub", {a, b});
}

static inline Value multiply(Onnx *onnx, Value a, Value b) {
    return NODE(onnx, "Mul", {a, b});
}

static inline Value divide(Onnx *onnx, Value a, Value b) {
    return NODE(onnx, "Div", {a, b});
}

static inline Value cast(Onnx *onnx, Value x, OnnxType type) {
    return NODE(onnx, "Cast", {x}, {WHOLE("to", type)});
}

/* An extent of 0 stays as it is. */
static inline Value reshape(Onnx *onnx, Value x, Ints shape) {
    return NODE(onnx, "Reshape", {x, list(onnx, shape)});
}

static inline Value transpose(Onnx *onnx, Value x, Ints axes) {
    return NODE(onnx, "Transpose", {x}, {{"perm", .list = axes}});
}

static inline Value with_axes(Onnx *onnx, Value x, Ints axes) {
    return NODE(onnx, "Unsqueeze", {x, list(onnx, axes)});
}

static inline Value slice(Onnx *onnx, Value x, int axis, int first, int end) {
    return NODE(onnx, "Slice",
                {x, list(onnx, INTS(first)), list(onnx, INTS(end)), list(onnx, INTS(axis))});
}

static inline Value join(Onnx *onnx, Value a, Value b, int axis) {
    return NODE(onnx, "Concat", {a, b}, {WHOLE("axis", axis)});
}

/* The axis stays, with an extent of 1. */
static inline Value sum_over(Onnx *onnx, Value x, int axis) {
    return NODE(onnx, "ReduceSum", {x, list(onnx, INTS(axis))});
}

#endif
