/* Pooling passes a gradient to one position in four, so a dense backward pass would mostly multiply
 * zeros. This one visits the winners alone. A filter's gradient is the sum of the input's blocks
 * under them, each times its gradient. A window's share of the input's gradient is the like sum of
 * the filters, each moved to where it won. One loop does both, a vector of a block at a time. */
#include "backend/cpu/kernels/convolution.h"

enum { MOST_PIECES = 10, FEW_PIECES = 5 }; /* whose sums are in registers at once */

/* A block of some rows, as pieces of one vector each. */
typedef struct {
    int rows, per_row, count;
    int *from, *to; /* each piece's offset in a block, and in the sum of blocks */
} Pieces;

/* `count` blocks and their factors, listed `stride` apart. */
typedef struct {
    const float *source;
    const uint32_t *offsets;
    const float *factors;
    int count, stride;
} Terms;

typedef struct {
    Convolution c;
    int count; /* of one image's outputs; the lists of that length are [windows, outputs] */

    Pieces filter, window;
    int framed_row, framed_size;
    float *framed;              /* the filters, each with a pixel of zeros around it */
    uint32_t *corners, *frames; /* each output's offset in the input and in `framed`, if 0 wins */

    /* One part's own. */
    float *filter_grads, *bias_grads; /* [outputs, pieces, LANES] and [windows, outputs] */
    float *image;                     /* the input, and then its gradient */
    float *grads, *flat_grads;        /* before tanh */
    uint32_t *offsets;
    size_t shared_bytes, part_bytes;
} Layout;

static Pieces carve_pieces(Carver *carver, int rows, int run) {
    const int per_row = CEIL_DIV(run, LANES), count = rows * per_row;
    int *offsets = carve_words(carver, 2 * (size_t)count + FEW_PIECES);
    return (Pieces){rows, per_row, count, offsets, offsets ? offsets + count + FEW_PIECES : NULL};
}

static void carve_part(Carver *carver, Layout *l) {
    l->filter_grads = carve_words(carver, (size_t)l->c.outputs * (size_t)l->filter.count * LANES);
    l->bias_grads = carve_words(carver, (size_t)l->count);
    l->image = carve_words(carver, (size_t)l->c.height * l->c.width * l->c.inputs);
    l->grads = carve_words(carver, (size_t)l->count);
    l->flat_grads = carve_words(carver, (size_t)l->count);
    l->offsets = carve_words(carver, (size_t)l->count);
}

static Layout lay_out(const Op *op, int part) {
    const Convolution c = convolution_of(op);
    Layout l = {c, .count = c.windows * c.outputs};
    Carver carver = {op->scratch, 0}, measure = {0};
    l.filter = carve_pieces(&carver, c.side, c.side * c.inputs);
    l.window = carve_pieces(&carver, c.side + 1, (c.side + 1) * c.inputs);
    l.framed_row = c.inputs + l.window.per_row * LANES;
    l.framed_size = (c.side + 2) * l.framed_row;
    l.framed = carve_words(&carver, (size_t)c.outputs * (size_t)l.framed_size);
    l.corners = carve_words(&carver, (size_t)l.count);
    l.frames = carve_words(&carver, (size_t)l.count);
    l.shared_bytes = carver.used;
    carve_part(&measure, &l);
    l.part_bytes = measure.used;
    carver.used += (size_t)part * l.part_bytes;
    carve_part(&carver, &l);
    return l;
}

size_t convolution_backward_scratch(const Op *op, int parts) {
    const Layout l = lay_out(op, 0);
    return l.shared_bytes + (size_t)parts * l.part_bytes;
}

static void place_pieces(const Pieces *pieces, int from_row, int to_row) {
    for (int i = 0; i < pieces->count; i++) {
        pieces->from[i] = i / pieces->per_row * from_row + i % pieces->per_row * LANES;
        pieces->to[i] = i / pieces->per_row * to_row + i % pieces->per_row * LANES;
    }
    memset(pieces->from + pieces->count, 0, FEW_PIECES * sizeof(int));
}

static void frame_filters(const Layout *l, const float *weight) {
    const Convolution *c = &l->c;
    memset(l->framed, 0, (size_t)c->outputs * (size_t)l->framed_size * sizeof(float));
    for (int output = 0; output < c->outputs; output++) {
        float *frame = l->framed + (size_t)output * (size_t)l->framed_size;
        for (int input = 0; input < c->inputs; input++)
            for (int y = 1; y <= c->side; y++)
                for (int x = 1; x <= c->side; x++)
                    frame[y * l->framed_row + x * c->inputs + input] = *weight++;
    }
}

static void prepare(const Op *op, const Layout *l) {
    const Convolution *c = &l->c;
    place_pieces(&l->filter, c->width * c->inputs, l->filter.per_row * LANES);
    place_pieces(&l->window, l->framed_row, c->width * c->inputs);
    for (int window = 0, i = 0; window < c->windows; window++) {
        const int corner = window_corner(c, window);
        for (int output = 0; output < c->outputs; output++, i++) {
            l->corners[i] = (uint32_t)corner;
            l->frames[i] = (uint32_t)(output * l->framed_size + l->framed_row + c->inputs);
        }
    }
    if (op->in[0]->has_grad)
        frame_filters(l, op->parameters[LINEAR_WEIGHT]->value);
}

INLINE void add_pieces(int width, const Pieces *pieces, int first, Terms terms, float *total) {
    Vec sums[MOST_PIECES];
    const float *from[MOST_PIECES];
    UNROLL for (int i = 0; i < width; i++) {
        sums[i] = vec_splat(0);
        from[i] = terms.source + pieces->from[first + i];
    }
    for (size_t term = 0; term < (size_t)terms.count * terms.stride; term += (size_t)terms.stride) {
        const Vec factor = vec_splat(terms.factors[term]);
        const size_t offset = terms.offsets[term];
        UNROLL for (int i = 0; i < width; i++) {
            sums[i] = vec_fma(factor, vec_load(from[i] + offset), sums[i]);
        }
    }
    const int *to = pieces->to + first, left = pieces->count - first;
    UNROLL for (int i = 0; i < width; i++) {
        if (i < left)
            vec_add_to(total + to[i], sums[i]);
    }
}

/* Adds the terms' blocks to `total`, for MOST_PIECES pieces from `first`. */
static void add_blocks(const Pieces *pieces, int first, const Terms *terms, float *total) {
    if (pieces->count - first > FEW_PIECES)
        add_pieces(MOST_PIECES, pieces, first, *terms, total);
    else
        add_pieces(FEW_PIECES, pieces, first, *terms, total);
}

/* Moves each of `bases` by `right` and `down`, as its winner lies in its window. */
static void aim_at_winners(const Layout *l, const uint32_t *winners, const uint32_t *bases,
                           int right, int down) {
    uint32_t *offsets = l->offsets;
    for (int i = 0, count = l->count; i < count; i += LANES) {
        const Bits winner = (Bits)vec_load(winners + i);
        const Bits move = (-(winner & 1) & (uint32_t)right) + (-(winner >> 1) & (uint32_t)down);
        vec_store(offsets + i, (Vec)((Bits)vec_load(bases + i) + move));
    }
}

static void undo_tanh(const Layout *l, const Tensor *out, int image) {
    const size_t first = tensor_count(out, image);
    const float *y = (const float *)out->data + first, *dy = (const float *)out->grad + first;
    float *grads = out->tokens == 1 ? l->flat_grads : l->grads;
    for (int i = 0, count = l->count; i < count; i += LANES) {
        const Vec value = vec_get_some(y, TYPE_F32, (size_t)i, count - i);
        vec_store(grads + i,
                  vec_get_some(dy, TYPE_F32, (size_t)i, count - i) * (1.0F - value * value));
    }
    if (grads != l->grads)
        swap_axes(grads, l->c.outputs, l->c.windows, l->grads);
}

static void add_filter_grads(const Op *op, const Layout *l, int image) {
    const Convolution *c = &l->c;
    const Tensor *in = op->in[0];
    /* A copy, since the last piece of a row reads past it. */
    memcpy(l->image, (const float *)in->data + tensor_count(in, image), tensor_bytes(in, 1));
    aim_at_winners(l, winners_of(op, c, image), l->corners, c->inputs, c->width * c->inputs);
    for (int output = 0; output < c->outputs; output++) {
        const Terms terms = {l->image, l->offsets + output, l->grads + output, c->windows,
                             c->outputs};
        float *total = l->filter_grads + (size_t)output * (size_t)l->filter.count * LANES;
        for (int first = 0; first < l->filter.count; first += MOST_PIECES)
            add_blocks(&l->filter, first, &terms, total);
    }
    for (int i = 0; i < l->count; i += LANES)
        vec_add_to(l->bias_grads + i, vec_load(l->grads + i));
}

static void write_input_grads(const Op *op, const Layout *l, int image) {
    const Convolution *c = &l->c;
    const Tensor *in = op->in[0];
    memset(l->image, 0, tensor_bytes(in, 1));
    aim_at_winners(l, winners_of(op, c, image), l->frames, -c->inputs, -l->framed_row);
    for (int first = 0; first < l->window.count; first += MOST_PIECES)
        for (int i = 0; i < l->count; i += c->outputs) {
            const Terms terms = {l->framed, l->offsets + i, l->grads + i, c->outputs, 1};
            add_blocks(&l->window, first, &terms, l->image + l->corners[i]);
        }
    memcpy((float *)in->grad + tensor_count(in, image), l->image, tensor_bytes(in, 1));
}

static void backward_images(const Op *op, int images, Range own, int part) {
    const Layout l = lay_out(op, part);
    memset(l.filter_grads, 0, l.part_bytes);
    for (int image = own.begin; image < own.end; image++) {
        undo_tanh(&l, op->out[0], image);
        if (op->trains)
            add_filter_grads(op, &l, image);
        if (op->in[0]->has_grad)
            write_input_grads(op, &l, image);
    }
}

typedef struct {
    const Op *op;
    int parts;
} Collecting;

/* Adds the parts' sums for one output channel to its parameters' gradients. */
static void collect(const void *context, int output, int thread) {
    const Collecting *job = context;
    const Layout l = lay_out(job->op, 0);
    const Convolution *c = &l.c;
    const size_t size = (size_t)l.filter.count * LANES, step = l.part_bytes / WORD;
    float *sums = l.filter_grads + (size_t)output * size, bias = 0;
    for (size_t part = 0; part < (size_t)job->parts; part++) {
        for (size_t i = 0; part > 0 && i < size; i += LANES)
            vec_add_to(sums + i, vec_load(sums + part * step + i));
        for (int i = output; i < l.count; i += c->outputs)
            bias += l.bias_grads[part * step + (size_t)i];
    }
    job->op->parameters[LINEAR_BIAS]->grad[output] += bias;
    const Parameter *weight = job->op->parameters[LINEAR_WEIGHT];
    float *grad = weight->grad + (size_t)output * (size_t)weight->columns;
    for (int input = 0; input < c->inputs; input++)
        for (int y = 0; y < c->side; y++)
            for (int x = 0; x < c->side; x++)
                *grad++ += sums[y * l.filter.per_row * LANES + x * c->inputs + input];
}

void convolution_backward(Backend *backend, const Op *op, int images) {
    const int parts = cpu_of(backend)->parts;
    const Layout layout = lay_out(op, 0);
    prepare(op, &layout);
    team_share(backend, op, images, images, backward_images);
    if (op->trains)
        crew_for(parts, layout.c.outputs, collect, &(Collecting){op, parts});
}
