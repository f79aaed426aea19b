/* Overlays of plain images, in which each pixel tells what was done to it. */
#include <string.h>

#include "base/random.h"
#include "report/overlay.h"
#include "support/check.h"

enum { GREY = 200 };

static const float EQUAL[196];

static Image draw_on_grey(int height, int width, const PatchMap *map, Region truth, int side) {
    Image image, overlay;
    assert_ok(image_create(height, width, &image));
    memset(image.pixels, GREY, image_bytes(height, width));
    assert_ok(overlay_draw(&image, map, &truth, side, &overlay));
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
        PatchMap map = {{0, 0, width, height}, rows, columns, order, count, .importance = EQUAL};
        Image overlay = draw_on_grey(height, width, &map, (Region){0}, 120);
        int panel = (overlay.width - OVERLAY_GAP) / 2;
        assert_int_equal(height > width ? overlay.height : panel, 120);
        for (int rank = 0; rank < rows * columns; rank++) {
            int y = (2 * (order[rank] / columns) + 1) * overlay.height / (2 * rows);
            int x = (2 * (order[rank] % columns) + 1) * panel / (2 * columns);
            assert_true(untouched(pixel(&overlay, y, x)));
            assert_int_equal(untouched(pixel(&overlay, y, panel + OVERLAY_GAP + x)), rank < count);
        }
        image_free(&overlay);
    }
}

static void regions_are_outlined_within_the_part_that_was_seen(void **state) {
    enum { CORE = 200 + OVERLAY_GAP };
    const float importance[] = {3, 4, 2, 0};
    PatchMap map = {{50, 0, 150, 100},         2, 2,
                    (const int[]){1, 0, 2, 3}, 2, .importance = importance};
    Image overlay = draw_on_grey(100, 200, &map, (Region){0}, 200);
    assert_true(untouched(pixel(&overlay, 25, CORE + 99))); /* between the two core patches */
    assert_memory_equal(pixel(&overlay, 25, CORE + 50), ((uint8_t[]){255, 190, 0}), 3);
    assert_memory_equal(pixel(&overlay, 25, CORE + 100), ((uint8_t[]){255, 64, 64}), 3);
    assert_true(pixel(&overlay, 75, CORE + 75)[0] > pixel(&overlay, 75, CORE + 125)[0]);
    const uint8_t *unseen = pixel(&overlay, 25, CORE + 49);
    assert_true(unseen[0] < GREY && unseen[0] == unseen[2]);
    image_free(&overlay);
}

static void a_truth_of_one_pixel_survives_scaling_down(void **state) {
    static uint8_t inside[1000][1000];
    inside[777][333] = 1;
    PatchMap map = {{0, 0, 1000, 1000}, 2, 2, (const int[]){0, 1, 2, 3}, 1, .importance = EQUAL};
    Image overlay = draw_on_grey(1000, 1000, &map, (Region){1000, 1000, inside[0]}, 100);
    assert_int_equal(overlay.width, 300 + 2 * OVERLAY_GAP);
    assert_int_equal(pixel(&overlay, 77, 2 * (100 + OVERLAY_GAP) + 33)[0], 0);
    assert_true(untouched(pixel(&overlay, 77, 2 * (100 + OVERLAY_GAP) + 34)));
    image_free(&overlay);
}

static void a_thin_strip_is_widened_to_show_its_patches(void **state) {
    int order[196];
    Random random = random_stream(0, "test", 0, 0);
    random_permutation(&random, order, 196);
    PatchMap map = {{0, 0, 5000, 1}, 14, 14, order, 9, .importance = EQUAL};
    Image overlay = draw_on_grey(1, 5000, &map, (Region){0}, OVERLAY_SIDE);
    assert_int_equal(overlay.width, 2 * OVERLAY_SIDE + OVERLAY_GAP);
    assert_int_equal(overlay.height, 14 * 8);
    image_free(&overlay);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_core_patches_keep_their_pixels),
        cmocka_unit_test(regions_are_outlined_within_the_part_that_was_seen),
        cmocka_unit_test(a_truth_of_one_pixel_survives_scaling_down),
        cmocka_unit_test(a_thin_strip_is_widened_to_show_its_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
