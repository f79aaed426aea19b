/* Chooses the attention kernels, and lays out their memory. */
#include "backend/cuda/attention.cuh"
#include "backend/cuda/passes.cuh"

namespace {

int padded_queries(const Op *op) {
    return ROUND_UP(op->out[0]->tokens, QUERY_PADDING);
}

size_t query_count(const Op *op, int images) {
    return size_t(images) * op->heads * padded_queries(op);
}

template <typename T>
Attention<T> attention_of(const Op *op) {
    const Tensor *qkv = op->in[ATTENTION_IN_QKV], *out = op->out[0];
    return {qkv->tokens,
            out->tokens,
            op->heads,
            out->width / op->heads,
            out->width,
            padded_queries(op),
            mask_words(qkv->tokens),
            op->mask,
            data_of<float>(op->in[ATTENTION_IN_KEY_BIAS]),
            data_of<T>(qkv),
            grad_of<T>(qkv),
            data_of<T>(out),
            grad_of<T>(out),
            op->backward ? static_cast<float *>(op->saved) : nullptr,
            static_cast<QueryRow *>(op->scratch)};
}

} // namespace

bool attention_uses_tensor_cores(const Op *op) {
    return op->out[0]->type == TYPE_BF16 && op->out[0]->width == 64 * op->heads;
}

/* Scratch memory holds the queries' rows, then the partial sums. */
OpMemory attention_memory(const Backend *, const Op *op, int images) {
    if (!op->backward)
        return {};
    const Tensor *qkv = op->in[ATTENTION_IN_QKV];
    const size_t partials = size_t(streamed_attention_parts(qkv->tokens, images)) * qkv->width;
    return {query_count(op, images) * sizeof(float),
            query_count(op, images) * sizeof(QueryRow) + partials * sizeof(float)};
}

void attention_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    if (!attention_uses_tensor_cores(op))
        return with_type(op->out[0]->type, [&](auto zero) {
            plain_attention_forward(device, attention_of<decltype(zero)>(op), images);
        });
    const Attention<bf16> a = attention_of<bf16>(op);
    if (resident_attention_serves(device, a, images))
        resident_attention_forward(device, a, images);
    else
        streamed_attention_forward(device, a, images);
}

void attention_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    if (!op->in[ATTENTION_IN_QKV]->has_grad)
        return;
    if (!attention_uses_tensor_cores(op))
        return with_type(op->out[0]->type, [&](auto zero) {
            plain_attention_backward(device, attention_of<decltype(zero)>(op), images);
        });
    const Attention<bf16> a = attention_of<bf16>(op);
    float *bias_grad = adopted_bias_grad(device, op);
    if (resident_attention_serves(device, a, images))
        return resident_attention_backward(device, a, images, bias_grad);
    auto *partials = reinterpret_cast<float *>(a.rows + query_count(op, images));
    streamed_attention_backward(device, a, images, bias_grad ? partials : nullptr);
    if (bias_grad)
        add_partial_sums(device, partials, streamed_attention_parts(a.tokens, images), 3 * a.width,
                         {1, {bias_grad}});
}
