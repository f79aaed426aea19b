/* AdamW and packing, on many parameters at a launch. A packed matrix is its values in bf16. */
#include <cmath>

#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int THREADS = 256, UNROLL = 4, CHUNK = 2 * UNROLL * THREADS;

/* As many parameters as fit in a kernel's arguments. Each block takes a chunk of one. */
struct Group {
    static constexpr int MOST = 52;
    Parameter parameters[MOST];
    int ends[MOST]; /* of each one's blocks */
    int count;
};

/* Calls `body(group, grid)` until it has had every parameter that is `wanted`. */
template <typename Wanted, typename Body>
void in_groups(const Parameter *parameters, int count, Wanted wanted, Body body) {
    for (const Parameter *p = parameters; p < parameters + count;) {
        Group group = {};
        int blocks = 0;
        for (; p < parameters + count && group.count < Group::MOST; p++)
            if (wanted(p)) {
                blocks += CEIL_DIV(parameter_count(p), CHUNK);
                group.parameters[group.count] = *p;
                group.ends[group.count++] = blocks;
            }
        if (blocks > 0)
            body(group, Grid{unsigned(blocks), THREADS});
    }
}

struct Chunk {
    const Parameter &p;
    size_t first, end; /* this thread takes every THREADS-th element between them */
};

__device__ Chunk own_chunk(const Group &group) {
    int i = 0;
    while (blockIdx.x >= group.ends[i])
        i++;
    const Parameter &p = group.parameters[i];
    const size_t first = size_t{blockIdx.x - (i > 0 ? group.ends[i - 1] : 0)} * CHUNK;
    return {p, first + threadIdx.x, min(first + CHUNK, size_t(p.rows) * p.columns)};
}

__host__ __device__ bool is_packed(const Parameter *p) {
    return p->is_matrix && p->packed_type == TYPE_BF16;
}

__global__ void pack_kernel(const __grid_constant__ Group group) {
    const Chunk c = own_chunk(group);
    for (size_t i = c.first; i < c.end; i += THREADS)
        static_cast<bf16 *>(c.p.packed)[i] = c.p.value[i];
}

/* The first thread gets it. */
__device__ double block_sum(double own) {
    __shared__ double of_warps[THREADS / WARP];
    own = lanes_sum(own);
    if (lane_index() == 0)
        of_warps[warp_index()] = own;
    __syncthreads();
    return lanes_sum(threadIdx.x < THREADS / WARP ? of_warps[threadIdx.x] : 0);
}

__global__ void sum_squares(const __grid_constant__ Group group, double *partials) {
    const Chunk c = own_chunk(group);
    double squares = 0;
#pragma unroll UNROLL
    for (size_t i = c.first; i < c.end; i += THREADS)
        squares += double{c.p.grad[i]} * c.p.grad[i];
    squares = block_sum(squares);
    if (threadIdx.x == 0)
        partials[blockIdx.x] = squares;
}

__global__ void finish_norm(const double *partials, int count, float *norm) {
    double squares = 0;
#pragma unroll 8
    for (int i = threadIdx.x; i < count; i += THREADS)
        squares += partials[i];
    squares = block_sum(squares);
    if (threadIdx.x == 0)
        *norm = sqrt(squares);
}

struct Update {
    OptimiserStep step;
    float correction1, correction2;
    const float *norm;

    /* These step the moments, and return the new value. */
    __device__ float by_adamw(const Parameter &p, size_t i, float g) const {
        const float rate = step.rate * p.rate_scale, value = p.value[i];
        const float m = step.beta1 * p.first_moment[i] + (1 - step.beta1) * g;
        const float v = step.beta2 * p.second_moment[i] + (1 - step.beta2) * g * g;
        p.first_moment[i] = m;
        p.second_moment[i] = v;
        return (p.decays ? 1 - rate * step.weight_decay : 1) * value -
               rate / correction1 * m / (sqrtf(v / correction2) + step.epsilon);
    }

    __device__ float by_sgd(const Parameter &p, size_t i, float g) const {
        const float value = p.value[i];
        const float m =
            step.beta1 * p.first_moment[i] + g + (p.decays ? step.weight_decay * value : 0);
        p.first_moment[i] = m;
        return value - step.rate * p.rate_scale * m;
    }
};

template <bool Sgd>
__global__ void update(const __grid_constant__ Group group, const Update u) {
    const Chunk c = own_chunk(group);
    const Parameter &p = c.p;
    const bool finite = isfinite(*u.norm);
    const float grad_scale = u.step.clip > 0 ? fminf(1, u.step.clip / (*u.norm + 1e-6F)) : 1;
    for (size_t i = c.first; i < c.end; i += THREADS) {
        if (finite) {
            const float g = p.grad[i] * grad_scale;
            const float value = Sgd ? u.by_sgd(p, i, g) : u.by_adamw(p, i, g);
            p.value[i] = value;
            if (is_packed(&p))
                static_cast<bf16 *>(p.packed)[i] = value;
        }
        p.grad[i] = 0;
    }
}

} // namespace

size_t packed_bytes(const Backend *, const Parameter *matrix) {
    return is_packed(matrix) ? parameter_count(matrix) * sizeof(bf16) : 0;
}

void pack(Backend *backend, const Parameter *parameters, int count) {
    in_groups(parameters, count, is_packed, [&](const Group &group, Grid grid) {
        launch(device_of(backend), pack_kernel, grid, group);
    });
}

void optimise(Backend *backend, const Parameter *parameters, int count, const OptimiserStep *step,
              float *norm) {
    Device &device = device_of(backend);
    const auto is_trained = [](const Parameter *p) { return p->grad != nullptr; };
    auto *partials = static_cast<double *>(device.workspace);
    int parts = 0;
    in_groups(parameters, count, is_trained, [&](const Group &group, Grid grid) {
        launch(device, sum_squares, grid, group, partials + parts);
        parts += grid.blocks.x;
    });
    launch(device, finish_norm, {1, THREADS}, partials, parts, norm);
    const Update u = {*step, float(1 - pow(double{step->beta1}, step->step)),
                      float(1 - pow(double{step->beta2}, step->step)), norm};
    in_groups(parameters, count, is_trained, [&](const Group &group, Grid grid) {
        launch(device, step->sgd ? update<true> : update<false>, grid, group, u);
    });
}
