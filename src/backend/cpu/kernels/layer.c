#include "backend/cpu/kernels/layer.h"

#include "backend/cpu/kernels/kernels.h"

/* So many columns of every row stay in the cache while they are summed and transposed. */
enum { SUMMED_VECTORS = 8, PACK_COLUMNS = SUMMED_VECTORS * LANES };

typedef struct {
    int parts;
    Matrix from, bytes;
    float *scales;
    Matrix spare; /* for each thread */
} Quantising;

static Quantising carve_quantising(Layer layer, int rows, Carver *carver) {
    const int depth = quantised_depth(layer.weight->columns);
    Quantising q = {layer.cpu->parts, .bytes = carve_matrix(carver, TYPE_U8, rows, depth)};
    q.scales = carve(carver, (size_t)rows * sizeof(float));
    q.spare = carve_matrix(carver, TYPE_F32, q.parts, 2 * depth);
    return q;
}

static void quantise_part(const void *context, int part, int thread) {
    const Quantising *q = context;
    const Range rows = share_of(q->from.rows, 1, part, q->parts);
    quantise_inputs(matrix_rows(q->from, rows), matrix_rows(q->bytes, rows), q->scales + rows.begin,
                    matrix_at(q->spare, thread, 0));
}

void layer_forward(Layer layer, Product product, Carver scratch) {
    const PackedWeight packed = packed_weight(layer.weight);
    product.b = packed.forward;
    product.bias = layer.bias->value;
    if (layer.weight->quantised) {
        Quantising q = carve_quantising(layer, product.a.rows, &scratch);
        q.from = product.a;
        crew_for(q.parts, q.parts, quantise_part, &q);
        product.a = q.bytes;
        product.a_scales = q.scales;
        product.b_scales = packed.scales;
    }
    product_run(layer.cpu, &product, product_scratch(layer.cpu, &scratch));
}

void layer_backward(Layer layer, Product product, Carver scratch) {
    product.b = packed_weight(layer.weight).backward;
    product.unpacked = values_of(layer.weight);
    product_run(layer.cpu, &product, product_scratch(layer.cpu, &scratch));
}

typedef struct {
    Layer layer;
    Matrix dy, transposed;
} Gradient;

static Matrix carve_transposed(Layer layer, int rows, Carver *carver) {
    const ElementType type = layer.weight->packed_type;
    return carve_matrix(carver, type, layer.weight->rows, ROUND_UP(rows, tile_depth(type)));
}

INLINE void add_column_sums(Matrix from, ElementType type, int columns, float *to) {
    Vec sums[SUMMED_VECTORS] = {0};
    for (size_t row = 0; row < (size_t)from.rows; row++) {
        UNROLL for (int v = 0; v < SUMMED_VECTORS; v++) {
            if (v * LANES < columns)
                sums[v] += vec_get_some(from.data, type, row * from.stride + (size_t)v * LANES,
                                        columns - v * LANES);
        }
    }
    UNROLL for (int v = 0; v < SUMMED_VECTORS; v++) {
        const size_t j = (size_t)v * LANES;
        const int left = columns - v * LANES;
        vec_set_some(to, TYPE_F32, j, left, vec_get_some(to, TYPE_F32, j, left) + sums[v]);
    }
}

static void prepare_gradient(const void *context, int part, int thread) {
    const Gradient *g = context;
    const int parts = g->layer.cpu->parts;
    const Range outputs = share_of(g->dy.columns, WORDS_PER_LINE, part, parts);
    for (int j = outputs.begin; j < outputs.end; j += PACK_COLUMNS) {
        const Range some = {j, MIN(j + PACK_COLUMNS, outputs.end)};
        const Matrix dy = matrix_columns(g->dy, some);
        float *bias = g->layer.bias->grad + j;
        if (dy.columns < PACK_COLUMNS)
            add_column_sums(dy, dy.type, dy.columns, bias);
        else if (dy.type == TYPE_BF16)
            add_column_sums(dy, TYPE_BF16, PACK_COLUMNS, bias);
        else
            add_column_sums(dy, TYPE_F32, PACK_COLUMNS, bias);
        matrix_transpose(dy, matrix_rows(g->transposed, some));
    }
}

void layer_add_gradients(Layer layer, Matrix x, Matrix dy, Carver scratch) {
    const Gradient g = {layer, dy, carve_transposed(layer, dy.rows, &scratch)};
    crew_for(layer.cpu->parts, layer.cpu->parts, prepare_gradient, &g);
    Product product = {g.transposed, .unpacked = x, THEN_ADD, .out = values_of(layer.weight)};
    product.out.data = layer.weight->grad;
    product_run(layer.cpu, &product, product_scratch(layer.cpu, &scratch));
}

size_t layer_scratch(Layer layer, const Op *op, int rows) {
    Carver forward = {0}, gradient = {0}, product = {0};
    if (layer.weight->quantised)
        carve_quantising(layer, rows, &forward);
    if (op->backward && op->trains)
        carve_transposed(layer, rows, &gradient);
    product_scratch(layer.cpu, &product);
    return MAX(forward.used, gradient.used) + product.used;
}
