#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/fit.h"
#include "support/check.h"
#include "support/pictures.h"

static Image fitted(const Image *image, Fit fit) {
    Image out;
    assert_ok(image_create(fit.height, fit.width, &out));
    assert_ok(image_fit(image, &fit, out.pixels));
    return out;
}

static uint32_t checksum(const Image *image) {
    uint32_t sum = 0;
    for (size_t i = 0; i < image_bytes(image->height, image->width); i++)
        sum = sum * 31 + image->pixels[i];
    return sum;
}

/* The sums are of what Pillow 13, timm 1.0 and transformers 5 make of the same noise. */
static void equals_pillow_timm_and_transformers(void **state) {
    static const struct {
        int height, width;
        Fit fit;
        uint32_t sum;
    } CASES[] = {
        {75, 100, {40, 40, FILTER_BILINEAR, FIT_SQUASH, 0}, 0x1F73447C},
        {75, 100, {40, 40, FILTER_BICUBIC, FIT_SQUASH, 0}, 0x6618B189},
        {120, 50, {40, 40, FILTER_BICUBIC, FIT_SQUASH, 0}, 0x5F325991},
        {7, 5, {33, 47, FILTER_BICUBIC, FIT_SQUASH, 0}, 0x7CA38D6F},
        {75, 101, {36, 36, FILTER_BICUBIC, FIT_CROP_TIMM, 0.9}, 0x4C077757},
        {101, 75, {36, 36, FILTER_BICUBIC, FIT_CROP_TIMM, 0.9}, 0x176402D5},
        {75, 101, {24, 41, FILTER_BICUBIC, FIT_CROP_TIMM, 0.875}, 0x66A5057D},
        {75, 99, {28, 28, FILTER_BICUBIC, FIT_CROP_TRANSFORMERS, 0.875}, 0x750C15AE},
        {90, 61, {28, 28, FILTER_BILINEAR, FIT_CROP_TRANSFORMERS, 0.875}, 0xE48A1219},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Image image = picture_noise(1, CASES[i].height, CASES[i].width);
        Image out = fitted(&image, CASES[i].fit);
        assert_int_equal(checksum(&out), CASES[i].sum);
        image_free(&image);
        image_free(&out);
    }
}

/* The tent filter's weight, before normalising, of input pixel `in` for output pixel `out`. */
static double tent(int in, int out, double from, double to, int size) {
    double scale = (to - from) / size;
    return fmax(0, 1 - fabs(in + 0.5 - from - (out + 0.5) * scale) / fmax(scale, 1));
}

static double bilinear_at(const Image *image, Box box, Fit fit, int row, int column, int channel) {
    double sum = 0, total = 0;
    for (int y = 0; y < image->height; y++)
        for (int x = 0; x < image->width; x++) {
            double weight = tent(y, row, box.top, box.bottom, fit.height) *
                            tent(x, column, box.left, box.right, fit.width);
            sum += weight * image->pixels[3 * (y * image->width + x) + channel];
            total += weight;
        }
    return sum / total;
}

static int random_size(Random *random) {
    return 1 + (int)random_below(random, 70);
}

static void any_box_follows_the_definition_and_mirrors(void **state) {
    Random random = random_stream(1, "boxes", 0, 0);
    for (int trial = 0; trial < 150; trial++) {
        int height = random_size(&random), width = random_size(&random);
        Image image = picture_noise((uint64_t)trial, height, width);
        Fit fit = {.height = random_size(&random), .filter = FILTER_BILINEAR};
        fit.width = random_size(&random);
        double inset = random_uniform(&random) / 3;
        Box box = {inset * width, inset * height / 2, (1 - inset / 3) * width,
                   (1 - inset) * height};
        const bool mirror = trial % 2;
        Image out;
        assert_ok(image_create(fit.height, fit.width, &out));
        assert_ok(image_fit_part(&image, box, mirror, &fit, out.pixels));
        for (int probe = 0; probe < 40; probe++) {
            int at = (int)random_below(&random, image_bytes(fit.height, fit.width));
            int row = at / 3 / fit.width, column = at / 3 % fit.width;
            column = mirror ? fit.width - 1 - column : column;
            assert_near(out.pixels[at], bilinear_at(&image, box, fit, row, column, at % 3), 1.01);
        }
        image_free(&image);
        image_free(&out);
    }
}

static void the_same_size_changes_nothing(void **state) {
    Image image = picture_noise(2, 37, 50);
    Image out = fitted(&image, (Fit){37, 50, FILTER_BICUBIC, FIT_SQUASH, 0});
    assert_memory_equal(out.pixels, image.pixels, image_bytes(37, 50));
    image_free(&image);
    image_free(&out);
}

/* Scaled whole before cropping, the long ones would take 18 GB. */
static void extreme_shapes_keep_a_flat_colour(void **state) {
    static const int SHAPES[][2] = {{1, 1}, {1, MAX_IMAGE_SIDE}, {MAX_IMAGE_SIDE, 1}, {50, 1000}};
    for (size_t shape = 0; shape < COUNT_OF(SHAPES); shape++)
        for (FitMode mode = FIT_SQUASH; mode <= FIT_CROP_TRANSFORMERS; mode++) {
            Image image = picture_ramps(SHAPES[shape][0], SHAPES[shape][1]);
            Image out = fitted(&image, (Fit){224, 224, FILTER_BICUBIC, mode, 0.9});
            for (size_t i = 2; i < image_bytes(224, 224); i += 3)
                assert_int_equal(out.pixels[i], 128);
            image_free(&image);
            image_free(&out);
        }
}

static void the_box_is_what_the_network_sees(void **state) {
    const Image image = {512, 1024, NULL};
    Box whole = fit_box(&(Fit){224, 224, FILTER_BICUBIC, FIT_SQUASH, 0}, &image);
    assert_memory_equal(&whole, (&(Box){0, 0, 1024, 512}), sizeof whole);
    Box centre = fit_box(&(Fit){224, 224, FILTER_BICUBIC, FIT_CROP_TIMM, 0.875}, &image);
    assert_memory_equal(&centre, (&(Box){288, 32, 736, 480}), sizeof centre);
}

static void refuses_a_crop_larger_than_the_image(void **state) {
    uint8_t pixel[3] = {0};
    Fit fit = {1, 1, FILTER_BICUBIC, FIT_CROP_TIMM, 1.15};
    assert_fails(image_fit(&(Image){1, 1, pixel}, &fit, pixel), PITH_BAD_INPUT, "1.15");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_pillow_timm_and_transformers),
        cmocka_unit_test(any_box_follows_the_definition_and_mirrors),
        cmocka_unit_test(the_same_size_changes_nothing),
        cmocka_unit_test(extreme_shapes_keep_a_flat_colour),
        cmocka_unit_test(the_box_is_what_the_network_sees),
        cmocka_unit_test(refuses_a_crop_larger_than_the_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
