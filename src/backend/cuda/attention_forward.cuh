/* softmax(mask(q k')) v for a warp's queries, with the softmax kept up to date as keys go by. */
#ifndef PITH_BACKEND_CUDA_ATTENTION_FORWARD_CUH
#define PITH_BACKEND_CUDA_ATTENTION_FORWARD_CUH

#include "backend/cuda/attention_tiles.cuh"

template <Form form>
struct Attending {
    static constexpr int WIDEST_STEP = 64;
    uint32_t q[16];
    float out[32] = {};
    float largest[2] = {NO_LOGIT, NO_LOGIT};
    float total[2] = {}; /* of this thread's columns only */

    __device__ explicit Attending(uint32_t queries) { load_operand(q, queries); }

    template <int N>
    __device__ void step(const Share &s, KeyTiles tiles) {
        const KeyMask<form, N> mask(s, tiles);
        float p[N / 2];
        start_products();
        score<N>(p, q, tiles.keys);
        finish_products(p);
        mask.make_logits(s, p);

        const float before[2] = {largest[0], largest[1]};
#pragma unroll
        for (int i = 0; i < N / 2; i++)
            largest[row_of(i)] = fmaxf(largest[row_of(i)], p[i]);
        float kept[2];
#pragma unroll
        for (int r = 0; r < 2; r++) {
            largest[r] = lanes_max<4>(largest[r]);
            kept[r] = fast_exp2((before[r] - largest[r]) * TO_BASE_2);
            total[r] *= kept[r];
        }
#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            p[i] = fast_exp2(fmaf(p[i], TO_BASE_2, -TO_BASE_2 * largest[row_of(i)]));
            total[row_of(i)] += p[i];
        }
#pragma unroll
        for (int i = 0; i < 32; i++)
            out[i] *= kept[row_of(i)];

        uint32_t weights[N / 4];
        pack_operand(weights, p);
        start_products(out, weights);
        mix<N>(out, weights, tiles.values);
        finish_products(out);
    }

    __device__ void store(const Share &s) {
        float share[2];
#pragma unroll
        for (int r = 0; r < 2; r++) {
            total[r] = lanes_sum<4>(total[r]);
            share[r] = __fdividef(1, total[r]);
            if (s.log_totals && first_column() == 0)
                s.log_totals[s.own(r)] = largest[r] * TO_BASE_2 + __log2f(total[r]);
        }
#pragma unroll
        for (int i = 0; i < 32; i++)
            out[i] *= share[row_of(i)];
        store_rows(s, out, s.out, s.width, s.queries);
    }
};

#endif
