/* Overlays of plain images, in which each pixel tells what was done to it. */
#include <string.h>

#include "base/random.h"
#include "report/overlay.h"
#include "support/check.h"

enum { GREY = 200 };

static Image draw_on_grey(int height, int width, const PatchMap *map, int side) {
    Image image, overlay;
    assert_ok(image_create(height, width, &image));
    memset(image.pixels, GREY, image_bytes(height, width));
    assert_ok(overlay_draw(&image, map, side, &overlay));
    image_free(&image);
    return overlay;
}

static const uint8_t *pixel(const Image *image, int y, int x) {
    return image->pixels + 3 * (y * image->width + x);
}

static bool untouched(const uint8_t *rgb) {
    return rgb[0] == GREY && rgb[1] == GREY && rgb[2] == GREY;
}

static void only_core_patches_keep_their_pixels(void **state) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        int rows = 1 + (int)random_below(&random, 6), columns = 1 + (int)random_below(&random, 6);
        int height = 1 + (int)random_below(&random, 300),
            width = 1 + (int)random_below(&random, 300);
        int order[36], count = (int)random_below(&random, rows * columns + 1);
        random_permutation(&random, order, rows * columns);
        PatchMap map = {{0, 0, width, height}, rows, columns, order, count, NULL};
        Image overlay = draw_on_grey(height, width, &map, 120);
        assert_int_equal(height > width ? overlay.height : overlay.width, 120);
        for (int rank = 0; rank < rows * columns; rank++) {
            int y = (2 * (order[rank] / columns) + 1) * overlay.height / (2 * rows);
            int x = (2 * (order[rank] % columns) + 1) * overlay.width / (2 * columns);
            assert_int_equal(untouched(pixel(&overlay, y, x)), rank < count);
        }
        image_free(&overlay);
    }
}

static void regions_are_outlined_within_the_part_that_was_seen(void **state) {
    const float importance[] = {4, 3, 2, 0};
    PatchMap map = {{50, 0, 150, 100}, 2, 2, (const int[]){0, 1}, 2, importance};
    Image overlay = draw_on_grey(100, 200, &map, 200);
    assert_true(untouched(pixel(&overlay, 25, 100))); /* between the two core patches */
    assert_int_equal(pixel(&overlay, 25, 50)[0], 255);
    assert_int_equal(pixel(&overlay, 49, 100)[0], 255);
    assert_true(pixel(&overlay, 75, 75)[0] > pixel(&overlay, 75, 125)[0]);
    const uint8_t *unseen = pixel(&overlay, 25, 49);
    assert_true(unseen[0] < GREY && unseen[0] == unseen[2]);
    image_free(&overlay);
}

static void a_thin_strip_is_widened_to_show_its_patches(void **state) {
    PatchMap map = {{0, 0, 5000, 1}, 14, 14, NULL, 0, NULL};
    Image overlay = draw_on_grey(1, 5000, &map, OVERLAY_SIDE);
    assert_int_equal(overlay.width, OVERLAY_SIDE);
    assert_int_equal(overlay.height, 14 * 8);
    image_free(&overlay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_core_patches_keep_their_pixels),
        cmocka_unit_test(regions_are_outlined_within_the_part_that_was_seen),
        cmocka_unit_test(a_thin_strip_is_widened_to_show_its_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
