/* The parcels that a GPU is sent, opened by a plain stand-in for one. */
#include <string.h>

#include "backend/resizing.h"
#include "base/numbers.h"
#include "io/resize.h"
#include "support/check.h"
#include "support/feeding.h"

static int resized_by_host, resized_by_device;

static Image blend(Image in, const void *packed_taps, bool down, int outputs, uint8_t *pixels) {
    const Image out = {down ? outputs : in.height, down ? in.width : outputs, pixels};
    for (int i = 0; i < out.height * out.width * 3; i++) {
        const int y = i / 3 / out.width, x = i / 3 % out.width;
        const int32_t *taps = (const int32_t *)packed_taps + (down ? y : x);
        int32_t sum = 1 << (RESIZE_FRACTION_BITS - 1);
        for (int tap = 0; tap < taps[TAP_COUNT * outputs]; tap++) {
            const int at = taps[TAP_FIRST * outputs] + tap;
            sum += taps[(TAP_WEIGHTS + tap) * outputs] *
                   in.pixels[3 * (down ? at * in.width + x : y * in.width + at) + i % 3];
        }
        pixels[i] = (uint8_t)MIN(MAX(sum >> RESIZE_FRACTION_BITS, 0), 255);
    }
    return out;
}

static void resize(Backend *backend, const Resizing *r) {
    const size_t bytes = image_bytes(r->height, r->width);
    for (int i = 0; i < r->images; i++) {
        const PackedImage *packed = (const PackedImage *)r->parcel + i;
        Image image = {packed->height, packed->width, (uint8_t *)r->parcel + packed->pixels};
        *(packed->is_resized ? &resized_by_host : &resized_by_device) += 1;
        if (packed->is_resized)
            memcpy(r->pixels + i * bytes, image.pixels, bytes);
        for (int pass = 0; pass < 2 && !packed->is_resized; pass++) {
            const bool down = packed->down_first == (pass == 0);
            image = blend(image, r->parcel + (down ? packed->down : packed->across), down,
                          down ? r->height : r->width,
                          pass == 0 ? r->between + packed->pixels : r->pixels + i * bytes);
        }
    }
}

static void the_host_draws_batches_in_place(void **state) {
    Backend *backend;
    assert_ok(backend_open_reference(TYPE_F32, &backend));
    feeding_check(backend);
    backend_close(backend);
}

static void parcels_give_the_bytes_of_the_host(void **state) {
    Backend *backend;
    assert_ok(backend_open_reference(TYPE_F32, &backend));
    backend->upload_ahead = backend->upload;
    backend->resize = resize;
    feeding_check(backend);
    assert_true(resized_by_host > 0 && resized_by_device > 4 * resized_by_host);
    backend_close(backend);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_draws_batches_in_place),
        cmocka_unit_test(parcels_give_the_bytes_of_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
