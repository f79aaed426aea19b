/* Pooling passes a gradient to one position in four, so a dense backward pass would mostly multiply
 * zeros. This one visits the winners alone. A filter's gradient is the sum of the input's blocks
 * under them, each times its gradient. A window's share of the input's gradient is the like sum of
 * the filters, each moved to where it won. */
#include "backend/cpu/kernels/block_sums.h"
#include "backend/cpu/kernels/convolution.h"

enum { FILTERS_AT_ONCE = 32 }; /* so many stay, a part of each at a time, in the first cache */

typedef struct {
    Convolution c;
    int count; /* of one image's outputs; the lists of that length are [windows, outputs] */

    Block filter, window;

    /* Each filter within a window's block, with zeros around it: as it lies if the upper left
     * position wins, and `right` after that if the upper right one does. Unless a pixel is whole
     * vectors that takes two copies, so that every load is aligned. */
    float *framed;
    size_t frame, framed_size; /* of one filter, and of all */
    int right;
    uint32_t *corners, *frames; /* each output's offset in the input and in `framed`, if 0 wins */
    uint32_t *filter_places;    /* in `filter_grads` */

    /* One part's own. */
    float *filter_grads, *bias_grads; /* [outputs, the block of a filter] and [windows, outputs] */
    float *image;                     /* the input, and then its gradient */
    float *grads, *flat_grads;        /* before tanh */
    uint32_t *offsets;
    size_t shared_bytes, part_bytes;
} Layout;

static void carve_part(Carver *carver, Layout *l) {
    l->filter_grads = carve_words(carver, (size_t)l->c.outputs * block_size(&l->filter));
    l->bias_grads = carve_words(carver, (size_t)l->count);
    l->image = carve_words(carver, (size_t)l->c.height * l->c.width * l->c.inputs);
    l->grads = carve_words(carver, (size_t)l->count);
    l->flat_grads = carve_words(carver, (size_t)l->count);
    l->offsets = carve_words(carver, (size_t)l->count);
}

/* Tells static analysis that a pass, unlike the planner, has its memory. */
static void *scratch_of(const Op *op) {
    if (!op->scratch)
        __builtin_unreachable();
    return op->scratch;
}

static Layout lay_out(const Op *op, void *scratch, int part) {
    const Convolution c = convolution_of(op);
    Layout l = {c, .count = c.windows * c.outputs};
    Carver carver = {scratch, 0}, measure = {0};
    const int run = CEIL_DIV(c.side * c.inputs, LANES);
    const int wider = CEIL_DIV((c.side + 1) * c.inputs, LANES);
    const size_t stride = (size_t)c.width * (size_t)c.inputs;
    l.filter = (Block){c.side, run, stride, (size_t)run * LANES};
    l.window = (Block){c.side + 1, wider, (size_t)wider * LANES, stride};
    const bool one_copy = c.inputs % LANES == 0;
    l.right = one_copy ? -c.inputs : (int)block_size(&l.window);
    /* An odd number of lines apart, so that the filters do not share a few sets of the cache. */
    l.frame =
        (CEIL_DIV((one_copy ? 1 : 2) * block_size(&l.window), WORDS_PER_LINE) | 1) * WORDS_PER_LINE;
    l.framed_size = (size_t)c.outputs * l.frame + 3 * l.window.from_row;
    l.framed = carve_words(&carver, l.framed_size);
    l.corners = carve_words(&carver, (size_t)l.count);
    l.frames = carve_words(&carver, (size_t)l.count);
    l.filter_places = carve_words(&carver, (size_t)c.outputs);
    l.shared_bytes = carver.used;
    carve_part(&measure, &l);
    l.part_bytes = measure.used;
    carver.used += (size_t)part * l.part_bytes;
    carve_part(&carver, &l);
    return l;
}

size_t convolution_backward_scratch(const Op *op, int parts) {
    const Layout l = lay_out(op, NULL, 0);
    return l.shared_bytes + (size_t)parts * l.part_bytes;
}

static size_t frame_of(const Layout *l, int output) {
    return (size_t)output * l->frame + 2 * l->window.from_row;
}

static void frame_filters(const Layout *l, const float *weight) {
    const Convolution *c = &l->c;
    const size_t row = l->window.from_row;
    memset(l->framed, 0, l->framed_size * sizeof(float));
    for (int output = 0; output < c->outputs; output++) {
        float *left = l->framed + frame_of(l, output);
        float *right = left + l->right + c->inputs;
        for (int input = 0; input < c->inputs; input++)
            for (int y = 0; y < c->side; y++)
                for (int x = 0; x < c->side; x++) {
                    const size_t at = y * row + (size_t)(x * c->inputs + input);
                    left[at] = right[at] = *weight++;
                }
    }
}

static void prepare(const Op *op, const Layout *l) {
    const Convolution *c = &l->c;
    for (int window = 0, i = 0; window < c->windows; window++) {
        const int corner = window_corner(c, window);
        for (int output = 0; output < c->outputs; output++, i++) {
            l->corners[i] = (uint32_t)corner;
            l->frames[i] = (uint32_t)frame_of(l, output);
        }
    }
    for (int output = 0; output < c->outputs; output++)
        l->filter_places[output] = (uint32_t)((size_t)output * block_size(&l->filter));
    if (op->in[0]->has_grad)
        frame_filters(l, op->parameters[LINEAR_WEIGHT]->value);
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
    /* A copy, since the last vector of a row reads past it. */
    memcpy(l->image, (const float *)in->data + tensor_count(in, image), tensor_bytes(in, 1));
    aim_at_winners(l, winners_of(op, c, image), l->corners, c->inputs, c->width * c->inputs);
    const Terms terms = {l->image, l->offsets, l->grads, c->windows, c->outputs};
    add_blocks(&l->filter, &(Sums){terms, c->outputs, 1, l->filter_grads, l->filter_places});
    for (int i = 0; i < l->count; i += LANES)
        vec_add_to(l->bias_grads + i, vec_load(l->grads + i));
}

static void write_input_grads(const Op *op, const Layout *l, int image) {
    const Convolution *c = &l->c;
    const Tensor *in = op->in[0];
    memset(l->image, 0, tensor_bytes(in, 1));
    aim_at_winners(l, winners_of(op, c, image), l->frames, l->right, -(int)l->window.from_row);
    for (int first = 0; first < c->outputs; first += FILTERS_AT_ONCE) {
        const Terms terms = {l->framed, l->offsets + first, l->grads + first,
                             MIN(FILTERS_AT_ONCE, c->outputs - first), 1};
        add_blocks(&l->window, &(Sums){terms, c->windows, c->outputs, l->image, l->corners});
    }
    memcpy((float *)in->grad + tensor_count(in, image), l->image, tensor_bytes(in, 1));
}

static void backward_images(const Op *op, int images, Range own, int part) {
    const Layout l = lay_out(op, scratch_of(op), part);
    memset(l.filter_grads, 0, l.part_bytes);
    /* One after the other, since the cache may not hold both the filters and their gradients. */
    for (int image = own.begin; op->trains && image < own.end; image++) {
        undo_tanh(&l, op->out[0], image);
        add_filter_grads(op, &l, image);
    }
    for (int image = own.begin; op->in[0]->has_grad && image < own.end; image++) {
        undo_tanh(&l, op->out[0], image);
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
    const Layout l = lay_out(job->op, scratch_of(job->op), 0);
    const Convolution *c = &l.c;
    const size_t size = block_size(&l.filter), step = l.part_bytes / WORD;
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
                *grad++ += sums[y * l.filter.to_row + x * c->inputs + input];
}

void convolution_backward(Backend *backend, const Op *op, int images) {
    const int parts = cpu_of(backend)->parts;
    const Layout layout = lay_out(op, scratch_of(op), 0);
    prepare(op, &layout);
    team_share(backend, op, images, images, backward_images);
    if (op->trains)
        crew_for(parts, layout.c.outputs, collect, &(Collecting){op, parts});
}
