#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "data/augment.h"
#include "data/dataset.h"
#include "data/loader.h"
#include "support/check.h"
#include "support/pictures.h"

enum { COUNT = 6, SIZE = 224, BYTES = SIZE * SIZE * 3, LARGE_HEIGHT = 1300, LARGE_WIDTH = 1601 };

static const Fit FIT = {SIZE, SIZE, FILTER_BICUBIC, FIT_CROP_TIMM, 0.9};
static uint8_t first[COUNT][BYTES], second[COUNT][BYTES];
static Dataset cached, uncached;

static void load(const Dataset *dataset, pith_augment augment, int epoch, uint8_t (*out)[BYTES]) {
    LoadOptions options = {FIT, augment, 7, epoch};
    assert_ok(
        load_samples(&options, dataset->parts[PART_TRAIN].items, NULL, COUNT, (uint8_t *)out));
}

static int open_datasets(void **state) {
    pictures_fill("set/a", COUNT - 2);
    picture_save(scratch_path("set/b/small.jpg"), picture_noise(1, 50, 70));
    picture_save(scratch_path("set/b/large.jpg"), picture_ramps(LARGE_HEIGHT, LARGE_WIDTH));
    DatasetOptions options = {.path = scratch_path("set"), .val.fraction = {true, 0}};
    assert_ok(dataset_open(&options, &uncached));
    options.cache_bytes = 1 << 20;
    options.fit = &FIT;
    options.augment = PITH_AUGMENT_LIGHT;
    assert_ok(dataset_open(&options, &cached));
    return 0;
}

static int close_datasets(void **state) {
    dataset_close(&cached);
    dataset_close(&uncached);
    return 0;
}

static void neither_cache_nor_threads_change_a_pixel(void **state) {
    for (pith_augment augment = PITH_AUGMENT_NONE; augment <= PITH_AUGMENT_GENTLE; augment++)
        for (int epoch = 0; epoch < 3; epoch++) {
            assert_ok(threads_use(1));
            load(&cached, augment, epoch, first);
            assert_ok(threads_use(3));
            load(&uncached, augment, epoch, second);
            assert_memory_equal(first, second, sizeof first);
        }
}

static void a_view_depends_on_the_epoch_and_not_the_batch(void **state) {
    load(&cached, PITH_AUGMENT_LIGHT, 1, first);
    LoadOptions options = {FIT, PITH_AUGMENT_LIGHT, 7, 1};
    assert_ok(load_samples(&options, cached.parts[PART_TRAIN].items, (int[]){4, 2}, 2,
                           (uint8_t *)second));
    assert_memory_equal(second[0], first[4], BYTES);
    assert_memory_equal(second[1], first[2], BYTES);
    load(&cached, PITH_AUGMENT_LIGHT, 2, second);
    for (int i = 0; i < COUNT; i++)
        assert_true(memcmp(first[i], second[i], BYTES) != 0);
}

static void without_augmentation_training_sees_what_prediction_does(void **state) {
    Sample files[COUNT] = {0};
    static LoadError errors[COUNT];
    for (int i = 0; i < COUNT; i++)
        files[i].path = cached.parts[PART_TRAIN].items[i].path;
    load(&cached, PITH_AUGMENT_NONE, 1, first);
    load_unchecked(&FIT, files, COUNT, (uint8_t *)second, errors);
    assert_memory_equal(first, second, sizeof first);

    files[1].path = scratch_path("absent.png");
    load_unchecked(&FIT, files, COUNT, (uint8_t *)second, errors);
    assert_non_null(strstr(errors[1].text, "absent.png"));
    assert_string_equal(errors[2].text, "");
    assert_memory_equal(first[2], second[2], BYTES);
}

static void a_reduced_image_shows_the_same_crop(void **state) {
    const Sample *large = uncached.parts[PART_TRAIN].items;
    while (large->height != LARGE_HEIGHT)
        large++;
    Sample whole = *large;
    whole.cached = NULL;
    for (int epoch = 0; epoch < 4; epoch++) {
        LoadOptions options = {FIT, PITH_AUGMENT_CROPS, 7, epoch};
        assert_ok(load_samples(&options, large, NULL, 1, first[0]));
        assert_ok(load_samples(&options, &whole, NULL, 1, second[0]));
        for (int i = 0; i < BYTES; i++)
            assert_near(first[0][i], second[0][i], 4);
    }
}

static void a_file_that_vanished_is_an_error(void **state) {
    Sample samples[] = {uncached.parts[PART_TRAIN].items[0], uncached.parts[PART_TRAIN].items[1]};
    samples[1] = (Sample){.path = scratch_path("gone.png")};
    assert_fails(load_samples(&(LoadOptions){.fit = FIT}, samples, NULL, 2, (uint8_t *)first),
                 PITH_IO_ERROR, "gone.png");
}

static void save_scan(const char *name, int radius) {
    Image image = picture_ramps(500, 400);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            memset(image.pixels + 3 * (y * image.width + x),
                   hypot(x, y - 250) < radius ? x + 99 : 0, 3);
    picture_save(scratch_path("%s", name), image);
}

/* Emptying the files shows that nothing reads them again, though memory holds none. */
static void large_scans_are_decoded_once(void **state) {
    const Fit fit = {64, 32, FILTER_BICUBIC, FIT_FOREGROUND, 1};
    const size_t bytes = image_bytes(64, 32);
    save_scan("scans/a/0.png", 100);
    save_scan("scans/b/0.png", 150);
    DatasetOptions options = {scratch_path("scans"), .fit = &fit, .augment = PITH_AUGMENT_GENTLE};
    assert_int_equal(setenv("TMPDIR", scratch_path("spill/"), 1), 0);
    Dataset dataset;
    assert_ok(dataset_open(&options, &dataset));
    const Sample *samples = dataset.parts[PART_TRAIN].items;
    LoadError error = {0};
    load_unchecked(&fit, samples, 1, first[0], &error);
    bytes_save(samples[0].path, "", 0);
    bytes_save(samples[1].path, "", 0);
    assert_ok(load_samples(&(LoadOptions){.fit = fit}, samples, NULL, 2, second[0]));
    assert_memory_equal(first[0], second[0], bytes);
    assert_ok(
        load_samples(&(LoadOptions){fit, PITH_AUGMENT_GENTLE, 1, 1}, samples, NULL, 2, second[0]));
    assert_true(second[0][bytes / 2 + 3 * 16] > 99); /* the middle is tissue, not ground */
    dataset_close(&dataset);
}

static void gentle_views_keep_nearly_all(void **state) {
    Random random = random_stream(1, "views", 0, 0);
    for (int trial = 0; trial < 1000; trial++) {
        const Box box = augment_view(PITH_AUGMENT_GENTLE, &random, 300, 100).box;
        assert_near((box.bottom - box.top) * (box.right - box.left) / 30000, 0.95, 0.05 + 1e-9);
    }
}

static void crops_stay_inside_and_within_their_ranges(void **state) {
    enum { TRIALS = 4000 };
    Random random = random_stream(1, "views", 0, 0);
    int mirrored = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const bool light = trial % 2;
        int height = 1 + (int)random_below(&random, 300),
            width = 1 + (int)random_below(&random, 300);
        View view =
            augment_view(light ? PITH_AUGMENT_LIGHT : PITH_AUGMENT_CROPS, &random, height, width);
        double rows = view.box.bottom - view.box.top, columns = view.box.right - view.box.left;
        assert_true(rows > 0 && view.box.top >= 0 && view.box.bottom <= height + 1e-9);
        assert_true(columns > 0 && view.box.left >= 0 && view.box.right <= width + 1e-9);
        mirrored += view.mirror;
        if (light) {
            assert_false(view.mirror);
            assert_near(rows * columns / (height * width), 0.8, 0.2 + 1e-9);
            assert_near(log(columns / width * height / rows), 0, log(4.0 / 3) + 1e-9);
        } else {
            assert_true(rows <= columns * 4 / 3 + 1.2 && columns <= rows * 4 / 3 + 1.2);
        }
    }
    assert_near((double)mirrored / (TRIALS / 2.0), 0.5, 0.03);
}

static void each_epoch_visits_all_in_a_new_order(void **state) {
    int one[50], two[50], visits[50] = {0};
    epoch_order(1, 1, 50, one);
    epoch_order(1, 2, 50, two);
    assert_true(memcmp(one, two, sizeof one) != 0);
    for (int i = 0; i < 50; i++)
        assert_int_equal(visits[one[i]]++, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_cache_nor_threads_change_a_pixel),
        cmocka_unit_test(a_view_depends_on_the_epoch_and_not_the_batch),
        cmocka_unit_test(without_augmentation_training_sees_what_prediction_does),
        cmocka_unit_test(a_reduced_image_shows_the_same_crop),
        cmocka_unit_test(a_file_that_vanished_is_an_error),
        cmocka_unit_test(large_scans_are_decoded_once),
        cmocka_unit_test(gentle_views_keep_nearly_all),
        cmocka_unit_test(crops_stay_inside_and_within_their_ranges),
        cmocka_unit_test(each_epoch_visits_all_in_a_new_order),
    };
    return cmocka_run_group_tests(tests, open_datasets, close_datasets);
}
