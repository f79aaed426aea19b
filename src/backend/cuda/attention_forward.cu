/* softmax(mask(q k')) v, with the softmax kept up to date as the keys go by. */
#include "backend/cuda/attention_tiled.cuh"

namespace {

/* Of this thread's two queries, over the keys so far. */
struct Running {
    float out[32] = {};
    float largest[2] = {NO_LOGIT, NO_LOGIT};
    float total[2] = {}; /* of this thread's columns only */
};

template <Form form, int N>
__device__ void attend(const Block &b, Running &run, const uint32_t (&q)[16], uint32_t keys,
                       int first_key) {
    const KeyMask<form, N> mask(b, first_key);
    float p[N / 2];
    start_products();
    score<N>(p, q, keys);
    finish_products(p);

    float largest[2] = {run.largest[0], run.largest[1]}, kept[2];
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
        p[i] = mask.logit(b, p[i], i);
        largest[row_of(i)] = fmaxf(largest[row_of(i)], p[i]);
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
        largest[r] = lanes_max<4>(largest[r]);
        kept[r] = fast_exp2((run.largest[r] - largest[r]) * TO_BASE_2);
        run.largest[r] = largest[r];
        run.total[r] *= kept[r];
    }
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
        p[i] = fast_exp2(fmaf(p[i], TO_BASE_2, -TO_BASE_2 * largest[row_of(i)]));
        run.total[row_of(i)] += p[i];
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        run.out[i] *= kept[row_of(i)];

    uint32_t weights[N / 4];
    pack_operand(weights, p);
    start_products(run.out, weights);
    mix<N>(run.out, weights, keys + TILE_BYTES);
    finish_products(run.out);
}

template <Form form>
__global__ void __launch_bounds__(BLOCK_THREADS, 4) attention_kernel(const Attention<bf16> a) {
    const Block b(a, a.queries);
    copy_tile(own_tile(0), b.qkv, 3 * b.width, b.first, b.queries);
    copy_keys(b, 0);
    await_tiles();
    uint32_t q[16];
    load_operand(q, own_tile(0));

    Running run;
    stream_tiles<TILE_ROWS>(
        b.tokens, [&](int first) { copy_keys(b, first); },
        [&](auto n, uint32_t keys, int first) { attend<form, n.value>(b, run, q, keys, first); });

    float share[2];
#pragma unroll
    for (int r = 0; r < 2; r++) {
        const float total = lanes_sum<4>(run.total[r]);
        share[r] = __fdividef(1, total);
        if (b.log_totals && first_column() == 0)
            b.log_totals[b.own(r)] = run.largest[r] * TO_BASE_2 + __log2f(total);
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        run.out[i] *= share[row_of(i)];
    store_tile(b, run.out, own_tile(0), b.out, b.width, b.queries);
}

} // namespace

void tiled_attention_forward(Device &device, Attention<bf16> a, int images) {
    with_form(a, [&](auto form) {
        launch(device, attention_kernel<form.value>,
               grid_of(images * a.heads, a.queries, STAGES_BYTES + TILE_BYTES), a);
    });
}
