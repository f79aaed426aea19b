/* The walk over a program, and the operations that have weights. Their formulas take the forms that
 * PyTorch's exporter gives them, since those are what runtimes know how to fuse. */
#include "report/onnx/translation.h"

#include <math.h>

#include "base/numbers.h"
#include "ops/convolution.h"

Value for_each_image(const Translation *t, Value x, int rank) {
    const Ints ones = {rank, {1, 1}};
    return NODE(t->onnx, "Expand", {x, join(t->onnx, t->batch, list(t->onnx, ones), 0)});
}

Value take_rows(const Translation *t, Value rows, Value indices) {
    return NODE(t->onnx, "GatherND", {rows, with_axes(t->onnx, indices, INTS(2))},
                {WHOLE("batch_dims", 1)});
}

static const char *name_of(const Translation *t, const Parameter *parameter) {
    return t->parameters->weights->list[parameter - t->parameters->list].name;
}

static Value weight(const Translation *t, const Parameter *parameter, Ints shape) {
    return onnx_constant(t->onnx, name_of(t, parameter), ONNX_FLOAT, shape, parameter->value);
}

static Value vector(const Translation *t, const Parameter *parameter) {
    return weight(t, parameter, INTS(parameter->columns));
}

/* Quantisers look for a matrix that MatMul reads directly, so it is stored as [inputs, outputs]. */
static Value transposed(const Translation *t, const Parameter *matrix) {
    enum { BAND = 16 };
    const size_t rows = (size_t)matrix->rows, columns = (size_t)matrix->columns;
    float *values = onnx_allocate(t->onnx, rows * columns, sizeof *values);
    for (size_t top = 0; values && top < rows; top += BAND)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = top; row < MIN(top + BAND, rows); row++)
                values[column * rows + row] = matrix->value[row * columns + column];
    return onnx_constant(t->onnx, name_of(t, matrix), ONNX_FLOAT,
                         INTS(matrix->columns, matrix->rows), values);
}

static Value affine(const Translation *t, Value x, const Parameter *matrix, const Parameter *bias) {
    Value product = NODE(t->onnx, "MatMul", {x, transposed(t, matrix)});
    return add(t->onnx, product, vector(t, bias));
}

static Value translate_linear(Translation *t, const Op *op) {
    return affine(t, value_of(t, op->in[0]), op->parameters[LINEAR_WEIGHT],
                  op->parameters[LINEAR_BIAS]);
}

static Value translate_mlp(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    Parameter *const *p = op->parameters;
    Value z = affine(t, value_of(t, op->in[0]), p[MLP_UP_WEIGHT], p[MLP_UP_BIAS]);
    Value error = NODE(onnx, "Erf", {divide(onnx, z, real(onnx, (float)M_SQRT2))});
    Value doubled = multiply(onnx, z, add(onnx, error, real(onnx, 1)));
    return affine(t, multiply(onnx, doubled, real(onnx, 0.5F)), p[MLP_DOWN_WEIGHT],
                  p[MLP_DOWN_BIAS]);
}

static Value translate_embed(Translation *t, const Op *op) {
    const Tensor *stream = op->out[EMBED_OUT_STREAM];
    Value class_token = weight(t, op->parameters[EMBED_CLASS_TOKEN], INTS(1, stream->width));
    Value tokens = join(t->onnx, for_each_image(t, class_token, 2), value_of(t, op->in[0]), 1);
    return add(t->onnx, tokens,
               weight(t, op->parameters[EMBED_POSITIONS], INTS(1, stream->tokens, stream->width)));
}

static Value translate_norm(Translation *t, const Op *op) {
    Parameter *const *p = op->parameters;
    Value sum = value_of(t, op->in[NORM_IN_STREAM]), branch = value_of(t, op->in[NORM_IN_BRANCH]);
    if (branch && p[NORM_LAYER_SCALE])
        branch = multiply(t->onnx, branch, vector(t, p[NORM_LAYER_SCALE]));
    if (branch)
        sum = add(t->onnx, sum, branch);
    set_value(t, op->out[NORM_OUT_NORMED],
              NODE(t->onnx, "LayerNormalization",
                   {sum, vector(t, p[NORM_WEIGHT]), vector(t, p[NORM_BIAS])},
                   {WHOLE("axis", -1), {"epsilon", .real = &op->epsilon}}));
    return sum;
}

static Value translate_gather(Translation *t, const Op *op) {
    Value rows = value_of(t, op->in[GATHER_IN_ROWS]), index = value_of(t, op->in[GATHER_IN_INDEX]);
    return index ? take_rows(t, rows, index) : slice(t->onnx, rows, 1, 0, op->out[0]->tokens);
}

static Value translate_convolution(Translation *t, const Op *op) {
    const Convolution c = convolution_of(op);
    Value filters =
        weight(t, op->parameters[LINEAR_WEIGHT], INTS(c.outputs, c.inputs, c.side, c.side));
    Value sums = NODE(t->onnx, "Conv",
                      {value_of(t, op->in[0]), filters, vector(t, op->parameters[LINEAR_BIAS])},
                      {LIST("kernel_shape", c.side, c.side)});
    Value pooled =
        NODE(t->onnx, "MaxPool", {sums}, {LIST("kernel_shape", 2, 2), LIST("strides", 2, 2)});
    Value planes = NODE(t->onnx, "Tanh", {pooled});
    return op->out[0]->tokens == 1 ? NODE(t->onnx, "Flatten", {planes}) : planes;
}

static Value translate_relu(Translation *t, const Op *op) {
    return NODE(t->onnx, "Relu", {value_of(t, op->in[0])});
}

/* The kinds that are missing belong to training. */
static Translator *const TRANSLATORS[OP_KINDS] = {
    [OP_PATCHES] = translate_patches,
    [OP_LINEAR] = translate_linear,
    [OP_MLP] = translate_mlp,
    [OP_EMBED] = translate_embed,
    [OP_NORM] = translate_norm,
    [OP_ATTENTION] = translate_attention,
    [OP_CLASS_ATTENTION] = translate_class_attention,
    [OP_RANK] = translate_rank,
    [OP_GATHER] = translate_gather,
    [OP_DEAL] = translate_deal,
    [OP_FOLD] = translate_fold,
    [OP_POOL] = translate_pool,
    [OP_PIXELS] = translate_pixels,
    [OP_CONVOLUTION] = translate_convolution,
    [OP_RELU] = translate_relu,
};

static Value shared_order(const Translation *t, const Model *model) {
    const int patches = model_patches(model);
    int64_t *tokens = onnx_allocate(t->onnx, (size_t)patches + 1, sizeof *tokens);
    for (int i = 0; tokens && i < patches; i++)
        tokens[i + 1] = model->wiring.order[i] + 1;
    return for_each_image(t, onnx_constant(t->onnx, "order", ONNX_INT64, INTS(patches + 1), tokens),
                          1);
}

Value translate(Onnx *onnx, const Model *model, const Parameters *parameters,
                const Routine *routine, Value pixels, const Tensor *result) {
    const Program *program = &routine->program;
    Translation t = {onnx, program, parameters,
                     .values = onnx_allocate(onnx, (size_t)program->tensor_count, sizeof(Value)),
                     .batch = slice(onnx, NODE(onnx, "Shape", {pixels}), 0, 0, 1)};
    if (!t.values)
        return pixels;
    set_value(&t, routine->pixels, pixels);
    if (routine->order)
        set_value(&t, routine->order, shared_order(&t, model));
    for (const Op *op = program->ops; op < program->ops + program->op_count; op++) {
        onnx->scope = op_name(op->kind);
        if (!TRANSLATORS[op->kind]) {
            onnx->status = FAIL(PITH_UNSUPPORTED, "%s: its operation '%s' has no form in ONNX",
                                model->origin, onnx->scope);
            return pixels;
        }
        set_value(&t, op->out[0], TRANSLATORS[op->kind](&t, op));
    }
    onnx->scope = "output";
    return reshape(onnx, value_of(&t, result), INTS(0, result->width));
}
