/* Scoring patches by the class token's attention, and ordering them. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int THREADS = 256, WIDEST_HEAD = 128;
constexpr int KEY_LANES = 8; /* that share a key, so that their loads are neighbours */

/* A block for each head of each image; it leaves that head's probabilities in `of_heads`. */
template <typename T>
__global__ void class_softmax(const T *qkv, const float *key_bias, int tokens, int heads, int width,
                              float *of_heads) {
    await_inputs();
    const int head_width = width / heads;
    const T *q =
        qkv + size_t{blockIdx.x} / heads * tokens * 3 * width + blockIdx.x % heads * head_width;
    float *p = of_heads + size_t{blockIdx.x} * tokens;
    const float *bias = key_bias ? key_bias + size_t{blockIdx.x} / heads * tokens : nullptr;
#pragma unroll 4
    for (int first = 0; first < tokens; first += THREADS / KEY_LANES) {
        const int key = min(first + int(threadIdx.x) / KEY_LANES, tokens - 1);
        const T *k = q + (size_t(key) * 3 + 1) * width;
        float dot = 0;
#pragma unroll
        for (int part = 0; part < WIDEST_HEAD / KEY_LANES / 4; part++)
            if (const int i = 4 * (part * KEY_LANES + lane_index() % KEY_LANES); i < head_width)
                dot += sum4(load4(q + i) * load4(k + i));
        dot = lanes_sum<KEY_LANES>(dot);
        if (lane_index() % KEY_LANES == 0)
            p[key] = dot * rsqrtf(head_width) + (bias ? bias[key] : 0);
    }
    __syncthreads();
    const Softmax softmax = warp_softmax(p, tokens);
    __syncthreads();
    for (int key = threadIdx.x; key < tokens; key += THREADS)
        p[key] = expf(softmax.log_probability(p[key]));
}

__global__ void mean_of_heads(const float *of_heads, size_t count, int tokens, int heads,
                              float *scores) {
    await_inputs();
    const size_t i = thread_in_grid(), image = i / (tokens - 1), key = i % (tokens - 1) + 1;
    if (i >= count)
        return;
    float sum = 0;
    for (int head = 0; head < heads; head++)
        sum += of_heads[(image * heads + head) * tokens + key];
    scores[i] = sum / heads;
}

/* A patch's place is the number of patches before it. As in rank_descending, NaN is the lowest. */
__global__ void place_patches(const float *scores, size_t count, int patches, int32_t *order) {
    await_inputs();
    const size_t i = thread_in_grid(), image = i / patches;
    if (i >= count)
        return;
    const int patch = i % patches;
    const float own = fmaxf(scores[i], -INFINITY);
    int place = 0;
#pragma unroll 16
    for (int other = 0; other < patches; other++) {
        const float score = fmaxf(scores[image * patches + other], -INFINITY);
        place += score > own || (score == own && other < patch);
    }
    int32_t *tokens = order + image * (patches + 1);
    tokens[place + 1] = patch + 1;
    if (patch == 0)
        tokens[0] = 0;
}

} // namespace

OpMemory class_attention_memory(const Backend *, const Op *op, int images) {
    return {0, size_t(row_count(op->in[0], images)) * op->heads * sizeof(float)};
}

void class_attention_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Tensor *qkv = op->in[0];
    auto *of_heads = static_cast<float *>(op->scratch);
    with_type(qkv->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device, class_softmax<T>, {unsigned(images * op->heads), THREADS}, data_of<T>(qkv),
               data_of<float>(op->in[ATTENTION_IN_KEY_BIAS]), qkv->tokens, op->heads,
               qkv->width / 3, of_heads);
    });
    const size_t count = tensor_count(op->out[0], images);
    launch(device, mean_of_heads, grid_for(count), of_heads, count, qkv->tokens, op->heads,
           data_of<float>(op->out[0]));
}

void rank_forward(Backend *backend, const Op *op, int images) {
    const size_t count = tensor_count(op->in[0], images);
    launch(device_of(backend), place_patches, grid_for(count), data_of<float>(op->in[0]), count,
           op->in[0]->tokens, data_of<int32_t>(op->out[0]));
}
