/* The operations that make and move tokens: patches, embed and gather. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

struct Patches {
    const uint8_t *pixels;
    int height, row_bytes, side, across, per_image;
    float factor[3], offset[3];
};

/* A block for each patch. */
template <typename T>
__global__ void cut_patches(const Patches p, T *out) {
    await_inputs();
    const int image = blockIdx.x / p.per_image, patch = blockIdx.x % p.per_image;
    const int area = p.side * p.side;
    const uint8_t *corner = p.pixels +
                            (size_t(image) * p.height + patch / p.across * p.side) * p.row_bytes +
                            patch % p.across * p.side * 3;
    for (int i = threadIdx.x; i < area; i += blockDim.x) {
        const uint8_t *pixel = corner + i / p.side * p.row_bytes + i % p.side * 3;
        const uint8_t values[] = {pixel[0], pixel[1], pixel[2]};
#pragma unroll
        for (int c = 0; c < 3; c++)
            out[(size_t{blockIdx.x} * 3 + c) * area + i] = values[c] * p.factor[c] + p.offset[c];
    }
}

/* The kernels below have a warp for each row. */
Grid grid_of_rows(int rows) {
    return grid_for(size_t(rows) * WARP);
}

__device__ size_t own_row() {
    return thread_in_grid() / WARP;
}

template <typename T>
__global__ void embed(const T *patches, const float *class_token, const float *positions, int rows,
                      int tokens, int width, float *stream) {
    await_inputs();
    const size_t row = own_row(), token = row % tokens, patch = row - row / tokens - 1;
    for (int c = 4 * lane_index(); row < rows && c < width; c += 4 * WARP) {
        const float4 content =
            token == 0 ? load4(class_token + c) : load4(patches + patch * width + c);
        store4(stream + row * width + c, content + load4(positions + token * width + c));
    }
}

template <typename T>
__global__ void unembed(const float *stream_grad, int rows, int patches, int width, T *patch_grad,
                        float *importance) {
    await_inputs();
    const size_t row = own_row();
    if (row >= rows)
        return;
    float magnitude = 0;
    for (int c = 4 * lane_index(); c < width; c += 4 * WARP) {
        const float4 g = load4(stream_grad + (row + row / patches + 1) * width + c);
        magnitude += sum4({fabsf(g.x), fabsf(g.y), fabsf(g.z), fabsf(g.w)});
        if (patch_grad)
            store4(patch_grad + row * width + c, g);
    }
    magnitude = lanes_sum(magnitude);
    if (importance && lane_index() == 0)
        importance[row] = magnitude / width;
}

struct Gather {
    const int32_t *index;
    int rows, taken, tokens, words; /* rows taken in all and of each image; words of a row */
};

template <typename Word>
__global__ void move_rows(const Gather g, bool backward, Word *all, Word *taken) {
    await_inputs();
    const size_t row = own_row();
    if (row >= g.rows)
        return;
    Word *source =
        all + (row / g.taken * g.tokens + (g.index ? g.index[row] : row % g.taken)) * g.words;
    Word *target = taken + row * g.words;
    for (int i = lane_index(); i < g.words; i += WARP)
        (backward ? source : target)[i] = (backward ? target : source)[i];
}

template <typename Word>
__global__ void clear(Word *words, size_t count) {
    await_inputs();
    if (const size_t i = thread_in_grid(); i < count)
        words[i] = Word{};
}

template <typename Word>
void gather_words(Device &device, const Op *op, int images, bool backward) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const Gather g = {data_of<int32_t>(op->in[GATHER_IN_INDEX]), row_count(out, images),
                      out->tokens, in->tokens,
                      int(in->width * element_bytes(in->type) / sizeof(Word))};
    Word *all = backward ? grad_of<Word>(in) : data_of<Word>(in);
    Word *taken = backward ? grad_of<Word>(out) : data_of<Word>(out);
    const size_t count = tensor_bytes(in, images) / sizeof(Word);
    if (backward && all && (g.taken < g.tokens || !taken))
        launch(device, clear<Word>, grid_for(count), all, count);
    if (all && taken)
        launch(device, move_rows<Word>, grid_of_rows(g.rows), g, backward, all, taken);
}

void gather(Backend *backend, const Op *op, int images, bool backward) {
    if (op->out[0]->width * element_bytes(op->out[0]->type) % sizeof(uint4) == 0)
        gather_words<uint4>(device_of(backend), op, images, backward);
    else
        gather_words<uint16_t>(device_of(backend), op, images, backward);
}

} // namespace

void patches_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    Patches p = {data_of<uint8_t>(in),      in->tokens, in->width, op->patch,
                 in->width / 3 / op->patch, out->tokens};
    for (int c = 0; c < 3; c++) {
        p.factor[c] = 1 / (255 * op->deviation[c]);
        p.offset[c] = -op->mean[c] / op->deviation[c];
    }
    with_type(out->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device_of(backend), cut_patches<T>, {unsigned(row_count(out, images)), 128}, p,
               data_of<T>(out));
    });
}

void embed_forward(Backend *backend, const Op *op, int images) {
    const Tensor *stream = op->out[EMBED_OUT_STREAM];
    const int rows = row_count(stream, images);
    with_type(op->in[0]->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device_of(backend), embed<T>, grid_of_rows(rows), data_of<T>(op->in[0]),
               op->parameters[EMBED_CLASS_TOKEN]->value, op->parameters[EMBED_POSITIONS]->value,
               rows, stream->tokens, stream->width, data_of<float>(stream));
    });
}

void embed_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Tensor *patches = op->in[0], *stream = op->out[EMBED_OUT_STREAM];
    const int rows = row_count(patches, images), per_image = stream->tokens * stream->width;
    if (op->trains) {
        add_column_sums(device, TYPE_F32, stream->grad, images, per_image, per_image,
                        op->parameters[EMBED_POSITIONS]->grad);
        add_column_sums(device, TYPE_F32, stream->grad, images, stream->width, per_image,
                        op->parameters[EMBED_CLASS_TOKEN]->grad);
    }
    with_type(patches->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device, unembed<T>, grid_of_rows(rows), grad_of<float>(stream), rows,
               patches->tokens, patches->width, grad_of<T>(patches),
               data_of<float>(op->out[EMBED_OUT_IMPORTANCE]));
    });
}

void gather_forward(Backend *backend, const Op *op, int images) {
    gather(backend, op, images, false);
}

void gather_backward(Backend *backend, const Op *op, int images) {
    gather(backend, op, images, true);
}
