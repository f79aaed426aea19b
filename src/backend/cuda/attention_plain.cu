/* Attention without tensor cores. A warp owns a query or a key, its lanes share the head's width,
 * and it visits the other tokens one by one. */
#include "backend/cuda/attention.cuh"

namespace {

constexpr int WARPS = 8;

/* One token's q, k or v, or a sum of such. */
template <int Parts>
struct Vector {
    float parts[Parts];

    template <typename T>
    __device__ static Vector load(const T *from, int width) {
        Vector v;
#pragma unroll
        for (int i = 0; i < Parts; i++) {
            const int column = i * WARP + lane_index();
            v.parts[i] = column < width ? static_cast<float>(from[column]) : 0;
        }
        return v;
    }

    template <typename T>
    __device__ void store(T *to, int width, float factor) const {
#pragma unroll
        for (int i = 0; i < Parts; i++)
            if (const int column = i * WARP + lane_index(); column < width)
                to[column] = static_cast<T>(parts[i] * factor);
    }

    __device__ float dot(const Vector &other) const {
        float sum = 0;
#pragma unroll
        for (int i = 0; i < Parts; i++)
            sum += parts[i] * other.parts[i];
        return lanes_sum(sum);
    }

    __device__ void add(float weight, const Vector &other, float kept = 1) {
#pragma unroll
        for (int i = 0; i < Parts; i++)
            parts[i] = kept * parts[i] + weight * other.parts[i];
    }
};

enum { Q, K, V };

template <typename T, int Parts>
struct Head : Attention<T> {
    using Values = Vector<Parts>;
    int token; /* this warp's */
    float scale;

    __device__ Head(const Attention<T> &a, int owners) : Attention<T>(a) {
        const int blocks = CEIL_DIV(owners, WARPS);
        this->select_head(blockIdx.x / blocks);
        token = blockIdx.x % blocks * WARPS + warp_index();
        scale = 1 / sqrtf(a.head_width);
        await_inputs();
    }

    __device__ size_t offset(int row, int which) const {
        return (size_t(row) * 3 + which) * this->width;
    }

    __device__ Values input(int row, int which) const {
        return Values::load(this->qkv + offset(row, which), this->head_width);
    }

    __device__ Values output(const T *values, int query) const {
        return Values::load(values + size_t(query) * this->width, this->head_width);
    }

    __device__ bool joins(int query, int key) const {
        return !this->mask.bits || this->mask.bits[query * this->words + key / 32] >> key % 32 & 1;
    }

    __device__ bool excludes(int query, int key) const {
        return !this->mask.multiplies && !joins(query, key);
    }

    /* To base 2. Rounded here, so that every kernel gets the same. */
    __device__ float logit(int query, int key, const Values &q, const Values &k) const {
        const float bias = this->key_bias ? this->key_bias[key] : 0;
        return __fmul_rn(fmaf(q.dot(k), joins(query, key) ? scale : 0, bias), LOG2_E);
    }
};

template <typename T, int Parts>
__global__ void forward_kernel(const Attention<T> a) {
    const Head<T, Parts> h(a, a.queries);
    if (h.token >= h.queries)
        return;
    const Vector<Parts> q = h.input(h.token, Q);
    Vector<Parts> out = {};
    float largest = NO_LOGIT, total = 0;
    for (int key = 0; key < h.tokens; key++) {
        if (h.excludes(h.token, key))
            continue;
        const float logit = h.logit(h.token, key, q, h.input(key, K));
        const float kept = exp2f(largest - fmaxf(largest, logit));
        largest = fmaxf(largest, logit);
        const float weight = exp2f(logit - largest);
        total = kept * total + weight;
        out.add(weight, h.input(key, V), kept);
    }
    out.store(h.out + size_t(h.token) * h.width, h.head_width, 1 / total);
    if (h.log_totals && lane_index() == 0)
        h.log_totals[h.token] = largest + log2f(total);
}

/* sum(p dp). It equals d_out . out, but not closely enough once `out` is rounded to bf16. */
template <typename T, int Parts>
__device__ float mean_dp(const Head<T, Parts> &h, Vector<Parts> q, Vector<Parts> d_out) {
    if constexpr (sizeof(T) == sizeof(float))
        return d_out.dot(h.output(h.out, h.token));
    float total = 0, weighted = 0;
    for (int key = 0; key < h.tokens; key++) {
        if (h.excludes(h.token, key))
            continue;
        const float p = exp2f(h.logit(h.token, key, q, h.input(key, K)) - h.log_totals[h.token]);
        total += p;
        weighted += p * d_out.dot(h.input(key, V));
    }
    return weighted / total;
}

template <typename T, int Parts>
__global__ void queries_kernel(const Attention<T> a) {
    const Head<T, Parts> h(a, a.tokens);
    Vector<Parts> dq = {};
    if (h.token < h.queries) {
        const Vector<Parts> q = h.input(h.token, Q), d_out = h.output(h.out_grad, h.token);
        const QueryRow row = {h.log_totals[h.token], mean_dp(h, q, d_out)};
        for (int key = 0; key < h.tokens; key++) {
            if (!h.joins(h.token, key))
                continue;
            const Vector<Parts> k = h.input(key, K);
            const float p = exp2f(h.logit(h.token, key, q, k) - row.log_total);
            dq.add(p * (d_out.dot(h.input(key, V)) - row.mean_dp), k);
        }
        if (lane_index() == 0)
            h.rows[h.token] = row;
    }
    if (h.token < h.tokens)
        dq.store(h.qkv_grad + h.offset(h.token, Q), h.head_width, h.scale);
}

template <typename T, int Parts>
__global__ void keys_kernel(const Attention<T> a) {
    const Head<T, Parts> h(a, a.tokens);
    if (h.token >= h.tokens)
        return;
    const Vector<Parts> k = h.input(h.token, K), v = h.input(h.token, V);
    Vector<Parts> dk = {}, dv = {};
    for (int query = 0; query < h.queries; query++) {
        if (h.excludes(query, h.token))
            continue;
        const Vector<Parts> q = h.input(query, Q), d_out = h.output(h.out_grad, query);
        const QueryRow row = h.rows[query];
        const float p = exp2f(h.logit(query, h.token, q, k) - row.log_total);
        dv.add(p, d_out);
        if (h.joins(query, h.token))
            dk.add(p * (d_out.dot(v) - row.mean_dp), q);
    }
    dk.store(h.qkv_grad + h.offset(h.token, K), h.head_width, h.scale);
    dv.store(h.qkv_grad + h.offset(h.token, V), h.head_width, 1);
}

constexpr int FEW = 2, MOST = 4; /* parts: a head is at most 128 wide */

Grid grid_of(int heads, int owners) {
    return {unsigned(heads * CEIL_DIV(owners, WARPS)), WARPS * WARP};
}

} // namespace

template <typename T>
void plain_attention_forward(Device &device, Attention<T> a, int images) {
    const bool few = a.head_width <= FEW * WARP;
    launch(device, few ? forward_kernel<T, FEW> : forward_kernel<T, MOST>,
           grid_of(images * a.heads, a.queries), a);
}

template <typename T>
void plain_attention_backward(Device &device, Attention<T> a, int images) {
    const bool few = a.head_width <= FEW * WARP;
    const Grid grid = grid_of(images * a.heads, a.tokens);
    launch(device, few ? queries_kernel<T, FEW> : queries_kernel<T, MOST>, grid, a);
    launch(device, few ? keys_kernel<T, FEW> : keys_kernel<T, MOST>, grid, a);
}

template void plain_attention_forward(Device &, Attention<float>, int);
template void plain_attention_forward(Device &, Attention<bf16>, int);
template void plain_attention_backward(Device &, Attention<float>, int);
template void plain_attention_backward(Device &, Attention<bf16>, int);
