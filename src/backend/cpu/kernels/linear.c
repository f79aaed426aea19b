/* Linear layers, alone and as the two halves of an MLP. */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/product.h"

enum { PACK_COLUMNS = 128 }; /* so many columns of every row stay in the cache while being packed */

typedef struct {
    const Parameter *weight, *bias;
} Layer;

/* The operands of a weight's gradient, dW += dY' X. */
typedef struct {
    Matrix dy_transposed;
    Panels x;
} GradientOperands;

/* For the A of a product. oneDNN's has no gaps between its rows. */
static Matrix carve_left(const Cpu *cpu, Carver *carver, ElementType type, int rows, int columns) {
    Matrix matrix = carve_matrix(carver, type, rows, columns);
    matrix.stride = cpu->onednn ? (size_t)columns : matrix.stride;
    return matrix;
}

static GradientOperands carve_operands(const Cpu *cpu, Carver *carver, Layer layer, int rows) {
    ElementType type = layer.weight->packed_type;
    /* Transposing and packing write zeros up to a whole vector, which may as well be the depth. */
    int depth = cpu->onednn ? ROUND_UP(rows, (int)(sizeof(Vec) / element_bytes(type))) : rows;
    Matrix dy = carve_left(cpu, carver, type, layer.weight->rows, depth);
    return (GradientOperands){dy, carve_panels(carver, type, depth, layer.weight->columns)};
}

static size_t with_operands(const Backend *backend, Carver carver, const Op *op, Layer layer,
                            int images) {
    if (op->backward && op->trains)
        carve_operands(cpu_of(backend), &carver, layer, images * op->in[0]->tokens);
    return carver.used;
}

static void add_column_sums(Matrix matrix, float *sums) {
    for (int row = 0; row < matrix.rows; row++) {
        const void *from = matrix_at(matrix, row, 0);
        for (int j = 0; j < matrix.columns; j += LANES) {
            int left = matrix.columns - j;
            vec_set_some(sums, TYPE_F32, (size_t)j, left,
                         vec_get_some(sums, TYPE_F32, (size_t)j, left) +
                             vec_get_some(from, matrix.type, (size_t)j, left));
        }
    }
}

static void add_gradients(const Cpu *cpu, Layer layer, Matrix x, Matrix dy, void *scratch,
                          Carver rest) {
    GradientOperands operands = carve_operands(cpu, &rest, layer, x.rows);
#pragma omp parallel for num_threads(cpu->parts)
    for (int part = 0; part < cpu->parts; part++) {
        Range outputs = share_of(dy.columns, WORDS_PER_LINE, part, cpu->parts);
        for (int j = outputs.begin; j < outputs.end; j += PACK_COLUMNS) {
            Range some = {j, MIN(j + PACK_COLUMNS, outputs.end)};
            add_column_sums(matrix_columns(dy, some), layer.bias->grad + j);
            matrix_transpose(matrix_columns(dy, some), matrix_rows(operands.dy_transposed, some));
        }
        Range inputs = share_of(x.columns, WORDS_PER_LINE, part, cpu->parts);
        pack_rows(matrix_columns(x, inputs), operands.x, 0, inputs.begin);
    }
    Matrix dw = {layer.weight->grad, TYPE_F32, dy.columns, x.columns, (size_t)x.columns};
    product_run(
        cpu, &(Product){.a = operands.dy_transposed, .b = operands.x, .then = THEN_ADD, .out = dw},
        scratch);
}

static Product forward_product(Layer layer, Matrix x, Matrix y) {
    return (Product){
        .a = x, .b = packed_weight(layer.weight).forward, .bias = layer.bias->value, .out = y};
}

static Product backward_product(Layer layer, Matrix dy, Matrix dx) {
    return (Product){.a = dy, .b = packed_weight(layer.weight).backward, .out = dx};
}

/* All of a layer's backward pass, where it reads the operation's input. */
static void backward_to_input(const Cpu *cpu, const Op *op, int images, Layer layer, Matrix dy,
                              void *scratch, Carver rest) {
    const Tensor *in = op->in[0];
    if (op->trains)
        add_gradients(cpu, layer, matrix_of(in, in->data, images), dy, scratch, rest);
    if (in->has_grad) {
        Product product = backward_product(layer, dy, matrix_of(in, in->grad, images));
        product_run(cpu, &product, scratch);
    }
}

static Layer layer_at(const Op *op, int weight_slot) {
    return (Layer){op->parameters[weight_slot], op->parameters[weight_slot + 1]};
}

static OpMemory linear_memory(const Backend *backend, const Op *op, int images) {
    Carver carver = {0};
    product_scratch(cpu_of(backend), &carver);
    return (OpMemory){.scratch =
                          with_operands(backend, carver, op, layer_at(op, LINEAR_WEIGHT), images)};
}

static void linear_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    Product product = forward_product(layer_at(op, LINEAR_WEIGHT), matrix_of(in, in->data, images),
                                      matrix_of(out, out->data, images));
    product_run(cpu_of(backend), &product, op->scratch);
}

static void linear_backward(Backend *backend, const Op *op, int images) {
    Carver carver = {op->scratch, 0};
    void *scratch = product_scratch(cpu_of(backend), &carver);
    backward_to_input(cpu_of(backend), op, images, layer_at(op, LINEAR_WEIGHT),
                      matrix_of(op->out[0], op->out[0]->grad, images), scratch, carver);
}

const Kernels linear_kernels = {linear_forward, linear_backward, linear_memory};

/* The forward pass keeps GELU's slope, not its input, so that the backward pass only multiplies. */
typedef struct {
    void *scratch;
    Matrix hidden, slope;
    Matrix d_hidden; /* takes the slope's place, element by element */
    Carver saved, rest;
} MlpMemory;

static MlpMemory lay_out_mlp(const Backend *backend, const Op *op, int images) {
    MlpMemory memory = {.saved = {op->saved, 0}, .rest = {op->scratch, 0}};
    memory.scratch = product_scratch(cpu_of(backend), &memory.rest);
    ElementType type = op->in[0]->type;
    int rows = images * op->in[0]->tokens, width = op->parameters[MLP_UP_WEIGHT]->rows;
    bool keeps_hidden = op->backward && op->trains;
    memory.hidden =
        carve_left(cpu_of(backend), keeps_hidden ? &memory.saved : &memory.rest, type, rows, width);
    if (op->backward)
        memory.d_hidden = memory.slope =
            carve_left(cpu_of(backend), &memory.saved, type, rows, width);
    return memory;
}

static OpMemory mlp_memory(const Backend *backend, const Op *op, int images) {
    MlpMemory memory = lay_out_mlp(backend, op, images);
    size_t up = with_operands(backend, memory.rest, op, layer_at(op, MLP_UP_WEIGHT), images);
    size_t down = with_operands(backend, memory.rest, op, layer_at(op, MLP_DOWN_WEIGHT), images);
    return (OpMemory){memory.saved.used, MAX(up, down)};
}

static void mlp_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    MlpMemory memory = lay_out_mlp(backend, op, images);
    Product up = forward_product(layer_at(op, MLP_UP_WEIGHT), matrix_of(in, in->data, images),
                                 memory.hidden);
    up.then = THEN_GELU;
    up.slope = memory.slope;
    product_run(cpu_of(backend), &up, memory.scratch);
    Product down = forward_product(layer_at(op, MLP_DOWN_WEIGHT), memory.hidden,
                                   matrix_of(out, out->data, images));
    product_run(cpu_of(backend), &down, memory.scratch);
}

static void mlp_backward(Backend *backend, const Op *op, int images) {
    const Cpu *cpu = cpu_of(backend);
    MlpMemory memory = lay_out_mlp(backend, op, images);
    Layer down = layer_at(op, MLP_DOWN_WEIGHT);
    Matrix dy = matrix_of(op->out[0], op->out[0]->grad, images);
    if (op->trains)
        add_gradients(cpu, down, memory.hidden, dy, memory.scratch, memory.rest);
    Product product = backward_product(down, dy, memory.d_hidden);
    product.then = THEN_TIMES_SLOPE;
    product.slope = memory.slope;
    product_run(cpu, &product, memory.scratch);
    backward_to_input(cpu, op, images, layer_at(op, MLP_UP_WEIGHT), memory.d_hidden, memory.scratch,
                      memory.rest);
}

const Kernels mlp_kernels = {mlp_forward, mlp_backward, mlp_memory};
