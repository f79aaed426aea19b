#include <string.h>

#include "base/random.h"
#include "io/fit.h"
#include "io/foreground.h"
#include "support/check.h"
#include "support/pictures.h"

static void paint(Image *image, Box box, int grey) {
    for (int y = (int)box.top; y < box.bottom; y++)
        memset(image->pixels + image_bytes(y, image->width) + image_bytes(1, (int)box.left), grey,
               image_bytes(1, (int)(box.right - box.left)));
}

static Image ground(int height, int width, int grey) {
    Image image;
    assert_ok(image_create(height, width, &image));
    paint(&image, image_box(&image), grey);
    return image;
}

/* Holds all of `box`, and no more than a margin beside it. */
static void assert_foreground(const Image *image, Box box) {
    const Box found = foreground_box(image);
    const double across = image->width / 32.0 + 3, down = image->height / 32.0 + 3;
    assert_near(box.left - found.left, across / 2, across / 2);
    assert_near(found.right - box.right, across / 2, across / 2);
    assert_near(box.top - found.top, down / 2, down / 2);
    assert_near(found.bottom - box.bottom, down / 2, down / 2);
}

static void the_subject_is_never_cut(void **state) {
    Random random = random_stream(1, "scans", 0, 0);
    for (int trial = 0; trial < 100; trial++) {
        const int height = 8 + (int)random_below(&random, 400),
                  width = 8 + (int)random_below(&random, 400);
        const int left = (int)random_below(&random, (uint64_t)width / 2);
        const int top = 1 + (int)random_below(&random, (uint64_t)height / 2);
        const int right = left + width / 3, bottom = top + height / 3;
        Image image = ground(height, width, trial % 2 ? 250 : 5);
        paint(&image, (Box){left, top, right, bottom}, 120);
        assert_foreground(&image, (Box){left, top, right, bottom});
        image_free(&image);
    }
}

static void markers_go_and_a_second_organ_stays(void **state) {
    Image image = ground(400, 400, 0);
    paint(&image, (Box){0, 100, 150, 380}, 90);
    paint(&image, (Box){340, 10, 380, 40}, 255);
    assert_foreground(&image, (Box){0, 100, 150, 380});
    paint(&image, (Box){200, 150, 300, 300}, 90);
    assert_foreground(&image, (Box){0, 100, 300, 380});
    image_free(&image);
}

static void without_a_ground_all_is_foreground(void **state) {
    Image images[] = {picture_ramps(50, 70), ground(30, 20, 0), ground(1, 1, 9),
                      ground(1, 999, 255)};
    for (int i = 0; i < 4; i++) {
        assert_foreground(&images[i], image_box(&images[i]));
        image_free(&images[i]);
    }
}

static void the_fit_fills_the_input_with_it(void **state) {
    Image image = ground(300, 300, 0);
    paint(&image, (Box){200, 0, 300, 200}, 200);
    const Fit fit = {8, 4, FILTER_BILINEAR, FIT_FOREGROUND, 1};
    uint8_t pixels[8 * 4 * 3];
    assert_ok(image_fit(&image, &fit, pixels));
    for (size_t i = 0; i < sizeof pixels; i++)
        assert_true(pixels[i] > 100);
    assert_near(fit_box(&fit, &image).left, 195, 5);
    image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_subject_is_never_cut),
        cmocka_unit_test(markers_go_and_a_second_organ_stays),
        cmocka_unit_test(without_a_ground_all_is_foreground),
        cmocka_unit_test(the_fit_fills_the_input_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
