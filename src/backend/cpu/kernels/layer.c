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

/* An outline has a product's shapes and its B: enough to prefetch for it. */
static Product outline_forward(const Parameter *weight, int rows) {
    const PackedWeight packed = packed_weight(weight);
    return (Product){.a = {.type = forward_type(weight), .columns = weight->columns},
                     .b = packed.forward,
                     .out = {.rows = rows, .columns = weight->rows},
                     .b_scales = packed.scales};
}

static Product outline_backward(const Parameter *weight, int rows) {
    return (Product){.a = {.type = weight->packed_type, .columns = weight->rows},
                     .b = packed_weight(weight).backward,
                     .unpacked = values_of(weight),
                     .out = {.rows = rows, .columns = weight->columns}};
}

void layer_forward(Layer layer, Product product, Carver scratch) {
    const Parameter *later = layer.weight->later;
    const Product following = later ? outline_forward(later, product.a.rows) : (Product){0};
    const PackedWeight packed = packed_weight(layer.weight);
    product.b = packed.forward;
    product.bias = layer.bias->value;
    product.following = later ? &following : NULL;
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

void layer_backward(Layer layer, Product product, Matrix x, Carver scratch) {
    const Parameter *weight = layer.weight, *earlier = weight->earlier;
    const bool goes_on = earlier && earlier->backward;
    const Matrix dy = product.a;
    const Product following = goes_on ? outline_backward(earlier, dy.rows) : (Product){0};
    void *walks = product_scratch(layer.cpu, &scratch);
    const Gradient g = {layer, dy, carve_transposed(layer, x.data ? dy.rows : 0, &scratch)};
    Product to_weights = {g.transposed, .unpacked = x, THEN_ADD, .out = values_of(weight),
                          .following = goes_on ? &following : NULL};
    to_weights.out.data = weight->grad;
    product.b = packed_weight(weight).backward;
    product.unpacked = values_of(weight);
    product.following = x.data ? &to_weights : to_weights.following;
    if (product.out.data)
        product_run(layer.cpu, &product, walks);
    if (x.data) {
        crew_for(layer.cpu->parts, layer.cpu->parts, prepare_gradient, &g);
        product_run(layer.cpu, &to_weights, walks);
    }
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
