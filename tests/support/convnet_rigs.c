/* The cases of the operations that only convolutional networks and MLPs use. */
#include "support/convnet_rigs.h"

#include <math.h>

#include "ops/convolution.h"

/* Planes are this much wider than high, to catch one read the wrong way round. */
enum { WIDER = 3 };

static Tensor planes(const OpCase *c, ElementType type, int pixels, int channels, bool has_grad) {
    const bool flat = c->flags & FLATTENED;
    return (Tensor){type, flat ? 1 : pixels, flat ? pixels * channels : channels,
                    .has_grad = has_grad};
}

void pixels_case(Rig *rig, const OpCase *c) {
    const ElementType type = c->flags & ALWAYS_F32 ? TYPE_F32 : rig->backend->activations;
    Op op = {.kind = OP_PIXELS, .mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.2F, 0.3F, 0.4F}};
    op.in[0] = rig_input(rig, "pixels", (Tensor){TYPE_U8, c->tokens, .width = 3 * c->width});
    op.out[0] = rig_output(rig, "planes", planes(c, type, c->tokens * c->width, c->size, false));
    rig_add(rig, op);
}

void convolution_case(Rig *rig, const OpCase *c) {
    const int side = c->queries, width = c->tokens + WIDER;
    const int windows = pooled_extent(c->tokens, side) * pooled_extent(width, side);
    Op op = {.kind = OP_CONVOLUTION, .patch = side, .plane_width = width};
    op.in[0] = rig_input(
        rig, "input",
        (Tensor){TYPE_F32, c->tokens * width, c->width, .has_grad = !(c->flags & NO_INPUT_GRAD)});
    if (c->flags & TIES)
        rig_fill(rig, op.in[0]->data, 0.5F, 0);
    op.out[0] = rig_output(rig, "output", planes(c, TYPE_F32, windows, c->size, true));
    Parameter *filters = rig_parameter(rig, "filters", c->size, c->width * side * side);
    rig_fill(rig, filters->value, 0, 0.7F / sqrtf((float)filters->columns));
    op.parameters[LINEAR_WEIGHT] = filters;
    op.parameters[LINEAR_BIAS] = rig_parameter(rig, "bias", 1, c->size);
    rig_add(rig, op);
}

/* `size` says which of the two is in the run's precision: 1 the input, 2 the output, 3 both. */
void relu_case(Rig *rig, const OpCase *c) {
    const ElementType act = rig->backend->activations;
    Op op = {.kind = OP_RELU};
    op.in[0] = rig_input(rig, "input",
                         (Tensor){c->size & 1 ? act : TYPE_F32, 1, c->width, .has_grad = true});
    op.out[0] = rig_output(rig, "output",
                           (Tensor){c->size & 2 ? act : TYPE_F32, 1, c->width, .has_grad = true});
    rig_add(rig, op);
}

/* `size` is the rate, in percent. */
void dropout_case(Rig *rig, const OpCase *c) {
    const Tensor row = {TYPE_F32, 1, c->width, .has_grad = true};
    Op op = {.kind = OP_DROPOUT, .dropout = (float)c->size / 100};
    op.in[0] = rig_input(rig, "input", row);
    op.in[DROPOUT_IN_KEY] = rig_input(rig, "keys", (Tensor){TYPE_I32, 1, .width = 1});
    uint32_t *keys = rig_find(rig, op.in[DROPOUT_IN_KEY]->data)->start;
    for (int image = 0; image < rig->images; image++)
        keys[image] = (uint32_t)random_bits(&rig->random);
    op.out[0] = rig_output(rig, "output", row);
    rig_add(rig, op);
}
