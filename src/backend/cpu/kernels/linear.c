/* Linear layers, alone and as the two halves of an MLP. */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/layer.h"

static Layer layer_at(const Backend *backend, const Op *op, int weight_slot) {
    return (Layer){cpu_of(backend), op->parameters[weight_slot], op->parameters[weight_slot + 1]};
}

static Matrix data_of(const Tensor *tensor, int images) {
    return matrix_of(tensor, tensor->data, images);
}

static Matrix grad_of(const Tensor *tensor, int images) {
    return matrix_of(tensor, tensor->grad, images);
}

/* All of a layer's backward pass, where it reads the operation's input. */
static void backward_to_input(Layer layer, const Op *op, int images, Matrix dy, Carver scratch) {
    const Tensor *in = op->in[0];
    const Product product = {dy, .out = in->has_grad ? grad_of(in, images) : (Matrix){0}};
    layer_backward(layer, product, op->trains ? data_of(in, images) : (Matrix){0}, scratch);
}

static OpMemory linear_memory(const Backend *backend, const Op *op, int images) {
    Layer layer = layer_at(backend, op, LINEAR_WEIGHT);
    return (OpMemory){.scratch = layer_scratch(layer, op, images * op->in[0]->tokens)};
}

static void linear_forward(Backend *backend, const Op *op, int images) {
    Product product = {.a = data_of(op->in[0], images), .out = data_of(op->out[0], images)};
    layer_forward(layer_at(backend, op, LINEAR_WEIGHT), product, (Carver){op->scratch, 0});
}

static void linear_backward(Backend *backend, const Op *op, int images) {
    backward_to_input(layer_at(backend, op, LINEAR_WEIGHT), op, images, grad_of(op->out[0], images),
                      (Carver){op->scratch, 0});
}

const Kernels linear_kernels = {linear_forward, linear_backward, linear_memory};

/* The forward pass keeps GELU's slope, not its input, so that the backward pass only multiplies.
 * The hidden layer's gradient then takes the slope's place, element by element. */
typedef struct {
    Layer up, down;
    Matrix hidden, slope;
    Carver saved, scratch;
} Mlp;

static Mlp lay_out_mlp(const Backend *backend, const Op *op, int images) {
    Mlp mlp = {layer_at(backend, op, MLP_UP_WEIGHT), layer_at(backend, op, MLP_DOWN_WEIGHT),
               .saved = {op->saved, 0}, .scratch = {op->scratch, 0}};
    ElementType type = op->in[0]->type;
    int rows = images * op->in[0]->tokens, width = mlp.up.weight->rows;
    bool keeps_hidden = op->backward && op->trains;
    mlp.hidden = carve_matrix(keeps_hidden ? &mlp.saved : &mlp.scratch, type, rows, width);
    if (op->backward)
        mlp.slope = carve_matrix(&mlp.saved, type, rows, width);
    return mlp;
}

static OpMemory mlp_memory(const Backend *backend, const Op *op, int images) {
    Mlp mlp = lay_out_mlp(backend, op, images);
    size_t up = layer_scratch(mlp.up, op, mlp.hidden.rows);
    size_t down = layer_scratch(mlp.down, op, mlp.hidden.rows);
    return (OpMemory){mlp.saved.used, mlp.scratch.used + MAX(up, down)};
}

static void mlp_forward(Backend *backend, const Op *op, int images) {
    Mlp mlp = lay_out_mlp(backend, op, images);
    Product up = {data_of(op->in[0], images), .then = THEN_GELU, .out = mlp.hidden,
                  .slope = mlp.slope};
    layer_forward(mlp.up, up, mlp.scratch);
    layer_forward(mlp.down, (Product){mlp.hidden, .out = data_of(op->out[0], images)}, mlp.scratch);
}

static void mlp_backward(Backend *backend, const Op *op, int images) {
    Mlp mlp = lay_out_mlp(backend, op, images);
    Matrix dy = grad_of(op->out[0], images), d_hidden = mlp.slope;
    Product down = {dy, .then = THEN_TIMES_SLOPE, .out = d_hidden, .slope = mlp.slope};
    layer_backward(mlp.down, down, op->trains ? mlp.hidden : (Matrix){0}, mlp.scratch);
    backward_to_input(mlp.up, op, images, d_hidden, mlp.scratch);
}

const Kernels mlp_kernels = {mlp_forward, mlp_backward, mlp_memory};
