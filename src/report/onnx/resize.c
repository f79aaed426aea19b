/* Pillow's resizing as two matrix products, whose weights the graph works out from the images'
 * size.
 *
 * ONNX's own Resize will not do: its antialiasing is optional, and OpenVINO leaves it out without a
 * word. The arithmetic is that of io/resize.c, whose sums are exact in fp64. */
#include "io/centre_crop.h"
#include "report/onnx/pixels.h"
#include "report/onnx/words.h"

/* Scalars, as in a ResizeAxis that spans the image. */
typedef struct {
    Value extent, size, first;
    int count;
} Axis;

static Value precise(Onnx *onnx, double number) {
    return onnx_constant(onnx, NULL, ONNX_DOUBLE, SCALAR, kept(onnx, &number, sizeof number));
}

static Value to_double(Onnx *onnx, Value x) {
    return cast(onnx, x, ONNX_DOUBLE);
}

/* Halves go to the even number, as with llrint. */
static Value nearest_whole(Onnx *onnx, Value x) {
    return cast(onnx, NODE(onnx, "Round", {x}), ONNX_INT64);
}

/* The size that an axis is scaled to, so that the image covers its target and the other's. */
static Value covering(Onnx *onnx, Value extent, int64_t target, Value other, int64_t other_target,
                      bool rounds) {
    Value size;
    if (rounds) {
        Value ratio = divide(onnx, to_double(onnx, other), precise(onnx, (double)other_target));
        size = nearest_whole(onnx, divide(onnx, to_double(onnx, extent), ratio));
    } else {
        size = divide(onnx, multiply(onnx, extent, whole(onnx, other_target)), other);
    }
    return NODE(onnx, "Max", {size, whole(onnx, target)});
}

static Value centred(Onnx *onnx, const Fit *fit, Axis axis) {
    Value spare = subtract(onnx, axis.size, whole(onnx, axis.count));
    if (fit->mode != FIT_CROP_TIMM)
        return divide(onnx, spare, whole(onnx, 2));
    return nearest_whole(onnx, divide(onnx, to_double(onnx, spare), precise(onnx, 2)));
}

static void crop_centre(Onnx *onnx, const Fit *fit, Axis *rows, Axis *columns) {
    const Cover to = centre_crop_cover(fit);
    rows->size = covering(onnx, rows->extent, to.height, columns->extent, to.width, to.rounds);
    columns->size = covering(onnx, columns->extent, to.width, rows->extent, to.height, to.rounds);
    rows->first = centred(onnx, fit, *rows);
    columns->first = centred(onnx, fit, *columns);
}

static Value cubic(Onnx *onnx, Value x, const double coefficients[4]) {
    Value sum = precise(onnx, coefficients[0]);
    for (int i = 1; i < 4; i++)
        sum = add(onnx, multiply(onnx, sum, x), precise(onnx, coefficients[i]));
    return sum;
}

/* For x of at least 0. Each filter is 0 at the end of its reach. */
static Value filter_at(Onnx *onnx, Filter filter, Value x) {
    if (filter == FILTER_BILINEAR)
        return subtract(onnx, precise(onnx, 1), NODE(onnx, "Min", {x, precise(onnx, 1)}));
    x = NODE(onnx, "Min", {x, precise(onnx, 2)});
    Value near = cubic(onnx, x, (double[]){1.5, -2.5, 0, 1}); /* Keys's, with a = -0.5 */
    Value far = cubic(onnx, x, (double[]){-0.5, 2.5, -4, 2});
    return NODE(onnx, "Where", {NODE(onnx, "Less", {x, precise(onnx, 1)}), near, far});
}

/* In units of 1 / (2 `scale`), so that they stay whole in a runtime that rounds reals to bf16. */
static Value centres(Onnx *onnx, Value pixels, Value scale) {
    return multiply(onnx, add(onnx, add(onnx, pixels, pixels), whole(onnx, 1)), scale);
}

/* [count, extent], rounded to RESIZE_FRACTION_BITS. */
static Value weights_of(Onnx *onnx, Filter filter, Axis axis) {
    Value outputs = add(onnx, range(onnx, whole(onnx, axis.count)), axis.first);
    Value to = with_axes(onnx, centres(onnx, outputs, axis.extent), INTS(1));
    Value from = centres(onnx, range(onnx, axis.extent), axis.size);
    Value stretch = multiply(onnx, NODE(onnx, "Max", {axis.extent, axis.size}), whole(onnx, 2));
    Value apart = NODE(onnx, "Abs", {to_double(onnx, subtract(onnx, from, to))});
    Value weights = filter_at(onnx, filter, divide(onnx, apart, to_double(onnx, stretch)));
    weights = divide(onnx, weights, sum_over(onnx, weights, 1));
    Value unit = precise(onnx, 1.0 / (1 << RESIZE_FRACTION_BITS));
    return multiply(onnx, NODE(onnx, "Round", {divide(onnx, weights, unit)}), unit);
}

/* A product, rounded to the levels of a byte. */
static Value pass(Onnx *onnx, Value left, Value right) {
    Value sums = add(onnx, NODE(onnx, "MatMul", {left, right}), precise(onnx, 0.5));
    return NODE(onnx, "Clip", {NODE(onnx, "Floor", {sums}), precise(onnx, 0), precise(onnx, 255)});
}

static GraphProto *both_passes(Onnx *onnx, const Fit *fit, Value planes, Value down, Value across,
                               bool down_first) {
    onnx_enter(onnx);
    planes = to_double(onnx, planes);
    planes = down_first ? pass(onnx, pass(onnx, down, planes), across)
                        : pass(onnx, down, pass(onnx, planes, across));
    onnx_output(onnx, NULL, ONNX_FLOAT, INTS(ANY_BATCH, 3, fit->height, fit->width),
                cast(onnx, planes, ONNX_FLOAT));
    return onnx_leave(onnx);
}

/* As ResizePlan.down_first. */
static Value goes_down_first(Onnx *onnx, Axis rows, Axis columns) {
    Value columns_lost = subtract(onnx, columns.extent, columns.size);
    Value bar = NODE(onnx, "Max", {add(onnx, columns_lost, columns_lost), whole(onnx, 0)});
    return NODE(onnx, "Greater", {subtract(onnx, rows.extent, rows.size), bar});
}

static Axis axis_of(Onnx *onnx, Value shape, int axis, int count) {
    return (Axis){NODE(onnx, "Gather", {shape, whole(onnx, axis)}), .count = count};
}

static void squash(Onnx *onnx, Axis *axis) {
    axis->size = whole(onnx, axis->count);
    axis->first = whole(onnx, 0);
}

Value onnx_fit(Onnx *onnx, const Fit *fit, Value images) {
    Value shape = NODE(onnx, "Shape", {images});
    Axis rows = axis_of(onnx, shape, 1, fit->height);
    Axis columns = axis_of(onnx, shape, 2, fit->width);
    if (crops_centre(fit)) {
        crop_centre(onnx, fit, &rows, &columns);
    } else {
        squash(onnx, &rows);
        squash(onnx, &columns);
    }
    Value down = weights_of(onnx, fit->filter, rows);
    Value across = transpose(onnx, weights_of(onnx, fit->filter, columns), INTS(1, 0));
    Value planes = transpose(onnx, images, INTS(0, 3, 1, 2));
    GraphProto *down_first = both_passes(onnx, fit, planes, down, across, true);
    GraphProto *across_first = both_passes(onnx, fit, planes, down, across, false);
    Value fitted =
        NODE(onnx, "If", {goes_down_first(onnx, rows, columns)},
             {{"then_branch", .graph = down_first}, {"else_branch", .graph = across_first}});
    return reshape(onnx, fitted, INTS(0, 3, fit->height, fit->width));
}
