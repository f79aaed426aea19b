/* Column sums, in two stages of fixed order. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* A block is `Columns` threads wide and `Rows` deep; its first row of threads gets the sums. */
template <int Columns, int Rows, typename T>
__device__ float sum_of_column(const T *column, bool exists, int first, int end, size_t stride) {
    __shared__ float sums[Rows][Columns];
    float sum = 0;
    if (exists) {
#pragma unroll 8
        for (int row = first + threadIdx.y; row < end; row += Rows)
            sum += static_cast<float>(column[row * stride]);
    }
    sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y == 0)
        for (int row = 1; row < Rows; row++)
            sum += sums[row][threadIdx.x];
    return sum;
}

constexpr int PART_COLUMNS = 64, PART_ROWS = 4;

template <typename T>
__global__ void sum_parts(const T *values, int rows, int columns, size_t stride, float *partials) {
    await_inputs();
    const int column = blockIdx.x * PART_COLUMNS + threadIdx.x;
    const int each = CEIL_DIV(rows, gridDim.y), first = blockIdx.y * each;
    const float sum = sum_of_column<PART_COLUMNS, PART_ROWS>(
        values + column, column < columns, first, min(rows, first + each), stride);
    if (threadIdx.y == 0 && column < columns)
        partials[size_t{blockIdx.y} * columns + column] = sum;
}

constexpr int FINISH_COLUMNS = 16, FINISH_ROWS = 32;

__global__ void add_parts(const float *partials, int parts, int columns,
                          const __grid_constant__ SumTargets targets) {
    await_inputs();
    float *sums = targets.sums[blockIdx.y];
    if (!sums)
        return;
    const int column = blockIdx.x * FINISH_COLUMNS + threadIdx.x;
    const float sum = sum_of_column<FINISH_COLUMNS, FINISH_ROWS>(
        partials + blockIdx.y * columns + column, column < columns, 0, parts,
        size_t{gridDim.y} * columns);
    if (threadIdx.y == 0 && column < columns)
        sums[column] += sum;
}

} // namespace

void add_partial_sums(Device &device, const float *partials, int parts, int columns,
                      SumTargets targets) {
    const Grid grid = {dim3(CEIL_DIV(columns, FINISH_COLUMNS), targets.vectors),
                       dim3(FINISH_COLUMNS, FINISH_ROWS)};
    launch(device, add_parts, grid, partials, parts, columns, targets);
}

void add_column_sums(Device &device, ElementType type, const void *values, int rows, int columns,
                     size_t stride, float *sums) {
    auto *partials = static_cast<float *>(device.workspace);
    const int most_columns = WORKSPACE_BYTES / sizeof(float);
    for (int first = 0; first < columns; first += most_columns) {
        const int count = MIN(columns - first, most_columns);
        const int across = CEIL_DIV(count, PART_COLUMNS);
        const int parts = MIN(CEIL_DIV(rows, 32), CEIL_DIV(8 * device.multiprocessors, across));
        with_type(type, [&](auto zero) {
            using T = decltype(zero);
            launch(device, sum_parts<T>, {dim3(across, parts), dim3(PART_COLUMNS, PART_ROWS)},
                   static_cast<const T *>(values) + first, rows, count, stride, partials);
        });
        add_partial_sums(device, partials, parts, count, {1, {sums + first}});
    }
}
