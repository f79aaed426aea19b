/* Resizing a batch. The host has worked out the taps, so these are sums in fixed point. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

extern "C" {
#include "backend/resizing.h"
}

namespace {

constexpr int THREADS = 256, BLOCKS_FOR_AN_IMAGE = 28;

/* From rows of `in_width` pixels to [height, width]. */
struct Blend {
    const uint8_t *__restrict__ in;
    uint8_t *__restrict__ out;
    const int32_t *__restrict__ taps;
    int in_width, height, width;
};

__device__ uint8_t to_byte(int32_t sum, int fraction_bits) {
    return min(max((sum + (1 << (fraction_bits - 1))) >> fraction_bits, 0), 255);
}

/* A warp takes a row at a time, and a lane a pixel. */
template <bool Down>
__device__ void blend(const Blend b, int fraction_bits) {
    const int outputs = Down ? b.height : b.width, step = 3 * (Down ? b.in_width : 1);
    for (int y = thread_in_grid() / WARP; y < b.height; y += gridDim.x * THREADS / WARP)
        for (int x = lane_index(); x < b.width; x += WARP) {
            const int32_t *taps = b.taps + (Down ? y : x);
            const int first = taps[TAP_FIRST * outputs], count = taps[TAP_COUNT * outputs];
            const uint8_t *in = b.in + 3 * (Down ? first * b.in_width + x : y * b.in_width + first);
            int32_t sums[3] = {};
#pragma unroll 4
            for (int tap = 0; tap < count; tap++) {
                const int32_t weight = taps[(TAP_WEIGHTS + tap) * outputs];
#pragma unroll
                for (int c = 0; c < 3; c++)
                    sums[c] += weight * in[tap * step + c];
            }
#pragma unroll
            for (int c = 0; c < 3; c++)
                b.out[3 * (y * b.width + x) + c] = to_byte(sums[c], fraction_bits);
        }
}

/* blockIdx.y is the image, after `first_image`. */
__global__ void __launch_bounds__(THREADS)
    resize_pass(const Resizing r, int first_image, bool is_first) {
    const size_t index = first_image + blockIdx.y, bytes = size_t(r.height) * r.width * 3;
    const PackedImage image = reinterpret_cast<const PackedImage *>(r.parcel)[index];
    const uint8_t *source = r.parcel + image.pixels;
    uint8_t *between = r.between + image.pixels, *pixels = r.pixels + index * bytes;
    if (image.is_resized) {
        for (size_t i = thread_in_grid(); is_first && i < bytes; i += gridDim.x * THREADS)
            pixels[i] = source[i];
        return;
    }
    const bool down = is_first == image.down_first;
    const auto *taps =
        reinterpret_cast<const int32_t *>(r.parcel + (down ? image.down : image.across));
    const Blend b =
        is_first ? Blend{source,
                         between,
                         taps,
                         image.width,
                         down ? r.height : image.height,
                         down ? image.width : r.width}
                 : Blend{between, pixels, taps, down ? r.width : image.width, r.height, r.width};
    if (down)
        blend<true>(b, r.fraction_bits);
    else
        blend<false>(b, r.fraction_bits);
}

} // namespace

void upload_ahead(Backend *backend, void *to, const void *staging, size_t bytes) {
    Device &device = device_of(backend);
    check(device, cudaMemcpyAsync(to, staging, bytes, cudaMemcpyHostToDevice, device.uploads));
}

void resize(Backend *backend, const Resizing *resizing) {
    constexpr int MOST_IMAGES = 65535; /* a grid is only so deep */
    Device &device = device_of(backend);
    order_streams(device, device.uploads, device.stream);
    for (int first = 0; first < resizing->images; first += MOST_IMAGES) {
        const Grid grid = {dim3(BLOCKS_FOR_AN_IMAGE, MIN(resizing->images - first, MOST_IMAGES)),
                           THREADS};
        launch(device, resize_pass, grid, *resizing, first, true);
        launch(device, resize_pass, grid, *resizing, first, false);
    }
}
