#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "data/split.h"
#include "data/split_file.h"
#include "support/check.h"
#include "support/pictures.h"

enum { MOST_CLASSES = 6 };

static Dataset dataset;

static int class_size(Part part, int label) {
    int count = 0;
    for (int i = 0; i < dataset.parts[part].count; i++)
        count += dataset.parts[part].items[i].label == label;
    return count;
}

static pith_status reopen(DatasetOptions options) {
    dataset_close(&dataset);
    options.cache_bytes = 1000;
    return dataset_open(&options, &dataset);
}

static void assert_sizes(DatasetOptions options, int train, int val, int test) {
    assert_ok(reopen(options));
    assert_int_equal(dataset.parts[PART_TRAIN].count, train);
    assert_int_equal(dataset.parts[PART_VAL].count, val);
    assert_int_equal(dataset.parts[PART_TEST].count, test);
}

/* Classes of uneven sizes. With few `hashes`, many images repeat, also under other labels. */
static void invent(Random *random, uint64_t hashes, int *sizes) {
    dataset_close(&dataset);
    dataset.classes = 2 + (int)random_below(random, MOST_CLASSES - 1);
    Samples *train = &dataset.parts[PART_TRAIN];
    train->items = arena_allocate(&dataset.arena, MOST_CLASSES * 100, sizeof(Sample));
    for (int label = 0; label < dataset.classes; label++) {
        sizes[label] = 1 + (int)random_below(random, label % 2 ? 6 : 100);
        for (int i = 0; i < sizes[label]; i++)
            train->items[train->count++] =
                (Sample){.label = label, .hash = random_bits(random) % hashes};
    }
    samples_sort(train);
}

static void splits_keep_the_shares_of_classes(void **state) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = random_stream(seed, "sizes", 0, 0);
        int sizes[MOST_CLASSES] = {0};
        invent(&random, UINT64_MAX, sizes);
        const int count = dataset.parts[PART_TRAIN].count / 5;
        assert_ok(split_off(&dataset, PART_VAL, count, seed));
        assert_int_equal(dataset.parts[PART_VAL].count, count);
        for (int label = 0; label < dataset.classes; label++) {
            assert_near(class_size(PART_VAL, label), sizes[label] / 5.0, 3);
            if (sizes[label] > 1 && count >= dataset.classes)
                assert_true(class_size(PART_VAL, label) > 0);
        }
    }
}

static void splits_never_leak_or_lose_an_image(void **state) {
    enum { HASHES = 150 };
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = random_stream(seed, "sizes", 0, 0);
        int sizes[MOST_CLASSES] = {0};
        invent(&random, HASHES, sizes);
        const int count = dataset.parts[PART_TRAIN].count / 3;
        assert_ok(split_off(&dataset, PART_TEST, count, seed));
        assert_ok(split_off(&dataset, PART_VAL, count, seed));
        const Sample *first[HASHES] = {0};
        Part home[HASHES] = {0};
        for (Part part = 0; part < PART_COUNT; part++)
            for (int i = 0; i < dataset.parts[part].count; i++) {
                const Sample *sample = &dataset.parts[part].items[i], *twin = first[sample->hash];
                assert_true(!twin || home[sample->hash] == part);
                assert_true(!twin || part == PART_TRAIN || twin->label == sample->label);
                first[sample->hash] = sample;
                home[sample->hash] = part;
                sizes[sample->label]--;
            }
        for (int label = 0; label < dataset.classes; label++) {
            assert_int_equal(sizes[label], 0);
            assert_true(class_size(PART_TRAIN, label) > 0);
        }
    }
}

static void holdouts_take_a_fraction_zero_or_a_path(void **state) {
    pictures_fill("set/a", 95);
    pictures_fill("set/b", 5);
    pictures_fill("more/b", 7);
    const char *path = scratch_path("set");
    const pith_holdout none = {.fraction = {true, 0}}, fifth = {.fraction = {true, 0.2}};
    const pith_holdout most = {.fraction = {true, 0.8}}, more = {.path = scratch_path("more")};
    assert_sizes((DatasetOptions){.path = path}, 85, 15, 0);
    assert_int_equal(class_size(PART_VAL, 1), 1);
    assert_sizes((DatasetOptions){.path = path, .val = none}, 100, 0, 0);
    assert_sizes((DatasetOptions){.path = path, .val = fifth, .test = fifth}, 60, 20, 20);
    assert_sizes((DatasetOptions){.path = path, .val = more, .test = fifth}, 80, 7, 20);
    assert_sizes((DatasetOptions){.path = path, .test = more, .limit = 6}, 6, 1, 6);
    assert_int_equal(class_size(PART_TRAIN, 1), 1);
    assert_fails(reopen((DatasetOptions){.path = path, .val = most, .test = fifth}),
                 PITH_BAD_OPTION, "nothing to train on");
    assert_fails(reopen((DatasetOptions){.path = path, .test.fraction = {true, -1}}),
                 PITH_BAD_OPTION, "--test -1");
    assert_fails(reopen((DatasetOptions){.path = path, .limit = 1}), PITH_BAD_OPTION, "at least 2");
}

static bool count_and_stop(void *user, const pith_progress *progress) {
    *(int64_t *)user = progress->total;
    return false;
}

static void the_limit_comes_before_a_check_that_can_be_cancelled(void **state) {
    pictures_fill("many/a", 40);
    pictures_fill("many/b", 40);
    int64_t total = 0;
    pith_monitor monitor = {.progress = count_and_stop, .user = &total};
    DatasetOptions options = {.path = scratch_path("many"), .limit = 17, .monitor = &monitor};
    assert_fails(reopen(options), PITH_CANCELLED, "checking");
    assert_int_equal(total, 20);
}

static void the_record_follows_content_and_not_names(void **state) {
    pictures_fill("kept/a", 10);
    pictures_fill("kept/b", 10);
    const char *run = scratch_path("run/");
    DatasetOptions options = {.path = scratch_path("kept"), .seed = 1};
    assert_ok(reopen(options));
    assert_ok(split_file_write(run, &dataset));
    for (int i = 0; i < 10; i++)
        assert_int_equal(
            rename(scratch_path("kept/a/%d.png", i), scratch_path("kept/a/in/%d", 50 - i)), 0);
    assert_ok(reopen(options));
    assert_ok(split_file_verify(run, &dataset));

    assert_ok(reopen((DatasetOptions){.path = options.path, .seed = 2}));
    assert_fails(split_file_verify(run, &dataset), PITH_BAD_INPUT, "have changed");
    picture_save(scratch_path("kept/b/0.png"), picture_noise(1, 4, 5));
    assert_ok(reopen(options));
    assert_fails(split_file_verify(run, &dataset), PITH_BAD_INPUT, "have changed");
    bytes_save(scratch_path("run/split.json"), "{\"format_version\": 1}", 21);
    assert_fails(split_file_verify(run, &dataset), PITH_BAD_INPUT, "damaged");
}

static void eval_leaves_out_what_the_model_saw(void **state) {
    pictures_fill("seen/a", 10);
    pictures_fill("seen/b", 10);
    const char *const classes[] = {"a", "b"};
    const char *run = scratch_path("model/");
    DatasetOptions options = {.path = scratch_path("seen"), .test.fraction = {true, 0.2}};
    assert_ok(reopen(options));
    assert_ok(split_file_leave_out(run, NULL, &dataset, NULL)); /* no record yet */
    assert_ok(split_file_write(run, &dataset));
    dataset_close(&dataset);

    static NoticeLog notices;
    options.cache_bytes = 1 << 20;
    assert_ok(dataset_open_for_eval(&options, classes, 2, &dataset));
    assert_ok(split_file_leave_out(run, NULL, &dataset, notice_log_start(&notices)));
    assert_int_equal(dataset.parts[PART_TEST].count, 4);
    assert_non_null(strstr(notices.text, "left out 16 of 20"));

    assert_ok(reopen((DatasetOptions){.path = options.path}));
    assert_ok(split_file_write(run, &dataset));
    dataset_close(&dataset);
    assert_ok(dataset_open_for_eval(&options, classes, 2, &dataset));
    assert_fails(split_file_leave_out(run, NULL, &dataset, NULL), PITH_BAD_INPUT, "--all");
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(splits_keep_the_shares_of_classes, close_dataset),
        cmocka_unit_test_teardown(splits_never_leak_or_lose_an_image, close_dataset),
        cmocka_unit_test_teardown(holdouts_take_a_fraction_zero_or_a_path, close_dataset),
        cmocka_unit_test_teardown(the_limit_comes_before_a_check_that_can_be_cancelled,
                                  close_dataset),
        cmocka_unit_test_teardown(the_record_follows_content_and_not_names, close_dataset),
        cmocka_unit_test_teardown(eval_leaves_out_what_the_model_saw, close_dataset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
