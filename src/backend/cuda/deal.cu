/* Dealing the periphery to its nodes. Seeds are chosen one after another, so a block takes an
 * image, and a round costs one barrier. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;

/* With a thread for each member and heads of this width, its direction stays in registers, and a
 * seed's comes from shared memory. The rows there are padded, to lie in different banks. */
constexpr int USUAL_PARTS = 64 / 4, PADDED_PARTS = USUAL_PARTS + 1;

/* A member of the periphery, and the nearest seed so far. */
struct Nearest {
    float distance;
    int seed;
};

/* The pointers are to the first image, until `select_image` moves them. */
struct Deal {
    int tokens, kept, members, seeds; /* `kept` tokens have a node each; the rest are members */
    int heads, width;                 /* of a head */
    const int32_t *order;
    const float *token_sizes;
    int32_t *nodes;
    float *shares, *sizes, *key_bias;
    float *directions; /* [members, width] */
    Nearest *nearest;

    __device__ void select_image(size_t image) {
        order += image * tokens;
        if (token_sizes)
            token_sizes += image * tokens;
        nodes += image * tokens;
        shares += image * tokens;
        sizes += image * (kept + seeds);
        key_bias += image * (kept + seeds);
        directions += image * members * width;
        nearest += image * members;
    }

    __device__ float size_at(int place) const {
        return token_sizes ? token_sizes[order[place]] : 1;
    }
};

/* A warp for each member; a head is at most 128 wide. */
template <typename T>
__global__ void find_directions(Deal d, const T *qkv, int images) {
    await_inputs();
    const size_t row = thread_in_grid() / WARP, image = row / d.members;
    if (image >= images)
        return;
    d.select_image(image);
    const int member = row % d.members, column = 4 * lane_index();
    const size_t token = image * d.tokens + d.order[d.kept + member];
    const T *keys = qkv + (token * 3 + 1) * d.heads * d.width + column;
    float4 sum = all4(0);
    if (column < d.width)
#pragma unroll 6
        for (int head = 0; head < d.heads; head++)
            sum = sum + load4(keys + head * d.width);
    const float factor = 1 / sqrtf(lanes_sum(sum4(sum * sum)) + DIRECTION_EPSILON);
    if (column < d.width)
        store4(d.directions + member * d.width + column, sum * all4(factor));
}

struct Candidate {
    int distance; /* orders as the float does */
    int member;

    __device__ static Candidate none() { return {INT_MIN, INT_MAX}; }

    __device__ void consider(float apart, int other) {
        const int bits = __float_as_int(apart), ordered = bits < 0 ? bits ^ INT_MAX : bits;
        if (ordered > distance)
            *this = {ordered, other};
    }

    __device__ Candidate best_in_warp() const {
        const int farthest = __reduce_max_sync(ALL_LANES, distance);
        return {farthest, __reduce_min_sync(ALL_LANES, distance == farthest ? member : INT_MAX)};
    }

    __device__ Candidate best_in_block(int round) const {
        __shared__ Candidate of_warps[2][WARPS];
        const Candidate best = best_in_warp();
        if (lane_index() == 0)
            of_warps[round % 2][warp_index()] = best;
        __syncthreads();
        return of_warps[round % 2][lane_index() % WARPS].best_in_warp();
    }
};

__device__ float cosine(const float4 *a, const float4 *b, int parts) {
    float4 sums = all4(0);
#pragma unroll
    for (int i = 0; i < parts; i++)
        sums = sums + a[i] * b[i];
    return sum4(sums);
}

__device__ const float4 *stage_directions(const Deal &d) {
    extern __shared__ float4 staged[];
#pragma unroll 8
    for (int i = threadIdx.x; i < d.members * USUAL_PARTS; i += THREADS)
        staged[i / USUAL_PARTS * PADDED_PARTS + i % USUAL_PARTS] = load4(d.directions + 4 * i);
    __syncthreads();
    return staged;
}

template <bool Usual>
__device__ void choose_seeds(const Deal &d) {
    const int parts = Usual ? USUAL_PARTS : d.width / 4;
    const float4 *directions =
        Usual ? stage_directions(d) : reinterpret_cast<const float4 *>(d.directions);
    const auto direction = [&](int member) {
        return directions + member * (Usual ? PADDED_PARTS : parts);
    };
    float4 own[USUAL_PARTS];
    if constexpr (Usual)
#pragma unroll
        for (int i = 0; i < parts; i++)
            own[i] = direction(min(int(threadIdx.x), d.members - 1))[i];
    for (int member = threadIdx.x; member < d.members; member += THREADS)
        d.nearest[member] = {INFINITY, 0};

    for (int round = 0, seed = 0; round < d.seeds; round++) {
        Candidate next = Candidate::none();
        for (int member = threadIdx.x; member < d.members; member += THREADS) {
            Nearest nearest = d.nearest[member];
            if (nearest.seed == member)
                continue;
            const float apart = 1 - cosine(Usual ? own : direction(member), direction(seed), parts);
            if (member == seed || apart < nearest.distance)
                d.nearest[member] = nearest = {apart, seed};
            if (member != seed)
                next.consider(nearest.distance, member);
        }
        seed = next.best_in_block(round).member;
    }
}

__device__ void number_nodes(const Deal &d) {
    for (int place = threadIdx.x; place < d.tokens; place += THREADS) {
        int node = place;
        float size = d.size_at(place);
        const int seed = place < d.kept ? -1 : d.nearest[place - d.kept].seed;
        if (seed >= 0) {
            node = d.kept, size = 0;
            for (int other = 0; other < d.members; other++) {
                const int others_seed = d.nearest[other].seed;
                node += other < seed && others_seed == other;
                size += others_seed == seed ? d.size_at(d.kept + other) : 0;
            }
        }
        d.nodes[d.order[place]] = node;
        d.shares[d.order[place]] = d.size_at(place) / size;
        if (seed < 0 || seed == place - d.kept) {
            d.sizes[node] = size;
            d.key_bias[node] = logf(size);
        }
    }
}

template <bool Usual>
__global__ void __launch_bounds__(THREADS, 2) deal(Deal d) {
    __shared__ Nearest nearest[THREADS];
    await_inputs();
    d.select_image(blockIdx.x);
    if constexpr (Usual)
        d.nearest = nearest;
    choose_seeds<Usual>(d);
    number_nodes(d);
}

size_t member_count(const Op *op, int images) {
    return size_t(images) * (op->in[DEAL_IN_QKV]->tokens - op->core - 1);
}

int head_width(const Op *op) {
    return op->in[DEAL_IN_QKV]->width / 3 / op->heads;
}

} // namespace

OpMemory deal_memory(const Backend *, const Op *op, int images) {
    return {0, member_count(op, images) * (head_width(op) * sizeof(float) + sizeof(Nearest))};
}

void deal_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Tensor *qkv = op->in[DEAL_IN_QKV];
    const int kept = op->core + 1;
    auto *directions = static_cast<float *>(op->scratch);
    const Deal d = {
        qkv->tokens,
        kept,
        qkv->tokens - kept,
        op->out[DEAL_OUT_SIZES]->tokens - kept,
        op->heads,
        head_width(op),
        data_of<int32_t>(op->in[DEAL_IN_ORDER]),
        data_of<float>(op->in[DEAL_IN_SIZES]),
        data_of<int32_t>(op->out[DEAL_OUT_NODES]),
        data_of<float>(op->out[DEAL_OUT_SHARES]),
        data_of<float>(op->out[DEAL_OUT_SIZES]),
        data_of<float>(op->out[DEAL_OUT_KEY_BIAS]),
        directions,
        reinterpret_cast<Nearest *>(directions + member_count(op, images) * head_width(op))};
    with_type(qkv->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device, find_directions<T>, grid_for(member_count(op, images) * WARP), d,
               data_of<T>(qkv), images);
    });
    if (d.members <= THREADS && d.width == 4 * USUAL_PARTS)
        launch(device, deal<true>,
               {unsigned(images), THREADS, d.members * PADDED_PARTS * sizeof(float4)}, d);
    else
        launch(device, deal<false>, {unsigned(images), THREADS}, d);
}
