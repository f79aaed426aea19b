/* Splits and folds of invented patients. A sample's `index` numbers it, and its `height` is its
 * patient. */
#include <string.h>

#include "base/random.h"
#include "data/split.h"
#include "data/split_file.h"
#include "support/check.h"
#include "support/pictures.h"

enum { CLASSES = 3, MOST_PATIENTS = 100, MOST_IMAGES = 2000, FOLDS = 5 };

static Dataset dataset;

static void begin(void) {
    static const char *const NAMES[CLASSES] = {"normal", "benign", "malignant"};
    dataset_close(&dataset);
    dataset = (Dataset){CLASSES, NAMES, .grouped_by = "patient", .val_quota = {0.15, 2000}};
    dataset.parts[PART_TRAIN].items = arena_allocate(&dataset.arena, MOST_IMAGES, sizeof(Sample));
}

static void add(int patient, int label, uint64_t hash) {
    Samples *train = &dataset.parts[PART_TRAIN];
    const char *group = arena_format(&dataset.arena, train->count % 2 ? "p%d" : "P%d", patient);
    train->items[train->count] =
        (Sample){"x",          .label = label,       .group = group, .height = patient,
                 .hash = hash, .index = train->count};
    train->count++;
}

/* Patients have 1 to 6 images of mixed classes. With few `hashes`, some share an image. */
static int invent(uint64_t seed, uint64_t hashes) {
    Random random = random_stream(seed, "patients", 0, 0);
    begin();
    for (int patient = 0; patient < MOST_PATIENTS; patient++)
        for (uint64_t left = 1 + random_below(&random, 6); left > 0; left--) {
            const uint64_t roll = random_below(&random, 10);
            add(patient, (roll > 5) + (roll > 8), random_bits(&random) % hashes);
        }
    samples_sort(&dataset.parts[PART_TRAIN]);
    return dataset.parts[PART_TRAIN].count;
}

static int class_size(Samples samples, int label) {
    int count = 0;
    for (int i = 0; i < samples.count; i++)
        count += samples.items[i].label == label;
    return count;
}

static void assert_no_leak(const Dataset *set) {
    for (Part one = 0; one < PART_COUNT; one++)
        for (Part other = 0; other < one; other++)
            for (int i = 0; i < set->parts[one].count; i++)
                for (int j = 0; j < set->parts[other].count; j++) {
                    const Sample *a = &set->parts[one].items[i], *b = &set->parts[other].items[j];
                    assert_true(a->height != b->height && a->hash != b->hash);
                }
}

static void splits_keep_patients_whole_and_classes_present(void **state) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        const int images = invent(seed, seed % 2 ? 5000 : UINT64_MAX);
        assert_ok(split_off(&dataset, PART_TEST, images / 5, seed));
        assert_ok(split_off(&dataset, PART_VAL, images / 5, seed));
        assert_no_leak(&dataset);
        assert_int_equal(dataset_images(&dataset), images);
        assert_near(dataset.parts[PART_TEST].count, images / 5.0, 8);
        for (int label = 0; label < CLASSES; label++)
            assert_true(class_size(dataset.parts[PART_TEST], label) > 1);
    }
}

static void a_few_large_patients_still_give_every_class(void **state) {
    begin();
    for (int image = 0; image < 600; image++)
        add(image / 100, image / 200, (uint64_t)image);
    assert_ok(split_off(&dataset, PART_VAL, 90, 0));
    for (int label = 0; label < CLASSES; label++)
        assert_int_equal(class_size(dataset.parts[PART_VAL], label), 100);
}

static void folds_test_each_image_once_and_evenly(void **state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        const int images = invent(seed, seed % 2 ? 5000 : UINT64_MAX);
        const int rare = class_size(dataset.parts[PART_TRAIN], 2);
        assert_ok(split_off(&dataset, PART_VAL, 50, seed));
        int tests[MOST_IMAGES] = {0};
        for (int fold = 0; fold < FOLDS; fold++) {
            Dataset view;
            assert_ok(dataset_fold(&dataset, fold, FOLDS, seed, &view));
            assert_no_leak(&view);
            assert_int_equal(dataset_images(&view), images);
            assert_near(view.parts[PART_VAL].count, 0.12 * images, 10);
            assert_near(view.parts[PART_TEST].count, (double)images / FOLDS, 15);
            assert_near(class_size(view.parts[PART_TEST], 2), (double)rare / FOLDS, 3);
            for (int i = 0; i < view.parts[PART_TEST].count; i++)
                tests[view.parts[PART_TEST].items[i].index]++;
            dataset_close(&view);
        }
        for (int i = 0; i < images; i++)
            assert_int_equal(tests[i], 1);
    }
}

static void too_few_patients_for_the_folds_are_an_error(void **state) {
    Dataset view;
    begin();
    for (int image = 0; image < 10; image++)
        add(image / 2, image / 4, (uint64_t)image);
    assert_fails(dataset_fold(&dataset, 0, 6, 0, &view), PITH_BAD_OPTION,
                 "only 5 different groups");
    assert_fails(dataset_fold(&dataset, 0, 2, 0, &view), PITH_BAD_INPUT, "class 'malignant'");
}

static void eval_leaves_out_known_patients(void **state) {
    static NoticeLog notices;
    const char *run = scratch_path("run/");
    begin();
    add(1, 0, 10);
    add(2, 1, 20);
    assert_ok(split_file_write(run, &dataset));
    begin();
    add(1, 0, 10);
    add(1, 0, 11); /* proven to be the same patient */
    add(2, 1, 21); /* only of the same name */
    add(3, 1, 30);
    dataset.parts[PART_TEST] = dataset.parts[PART_TRAIN];
    dataset.parts[PART_TRAIN].count = 0;
    assert_ok(split_file_leave_out(run, NULL, &dataset, notice_log_start(&notices)));
    assert_int_equal(dataset.parts[PART_TEST].count, 1);
    assert_int_equal(dataset.parts[PART_TEST].items[0].hash, 30);
    assert_non_null(strstr(notices.text, "left out 1 new images of patients"));

    begin();
    add(2, 1, 21);
    dataset.parts[PART_TEST] = dataset.parts[PART_TRAIN];
    dataset.parts[PART_TRAIN].count = 0;
    assert_fails(split_file_leave_out(run, NULL, &dataset, NULL), PITH_BAD_INPUT, "give --all");
}

static void a_later_run_remembers_the_patients_of_the_one_it_began_from(void **state) {
    const char *parent = scratch_path("parent/"), *child = scratch_path("child/");
    begin();
    add(1, 0, 10);
    assert_ok(split_file_write(parent, &dataset));
    begin();
    add(2, 1, 20);
    assert_ok(split_file_read_used(parent, true, &dataset.used_earlier));
    assert_ok(split_file_write(child, &dataset));
    begin();
    add(1, 0, 11);
    dataset.parts[PART_TEST] = dataset.parts[PART_TRAIN];
    dataset.parts[PART_TRAIN].count = 0;
    assert_fails(split_file_leave_out(child, NULL, &dataset, NULL), PITH_BAD_INPUT, "of patients");
}

static void a_later_run_tests_no_patient_of_the_one_it_began_from(void **state) {
    const char *parent = scratch_path("earlier/");
    begin();
    for (int patient = 1; patient <= 10; patient++)
        add(patient, patient % 2, patient);
    assert_ok(split_file_write(parent, &dataset));
    begin();
    for (int patient = 1; patient <= 14; patient++)
        add(patient, patient % 2, 100 + patient);
    assert_ok(split_file_read_used(parent, true, &dataset.used_earlier));
    assert_ok(split_off(&dataset, PART_TEST, 7, 0));
    assert_int_equal(dataset.parts[PART_TEST].count, 4);
    for (int i = 0; i < 4; i++)
        assert_true(dataset.parts[PART_TEST].items[i].hash > 110);
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_keep_patients_whole_and_classes_present),
        cmocka_unit_test(a_few_large_patients_still_give_every_class),
        cmocka_unit_test(folds_test_each_image_once_and_evenly),
        cmocka_unit_test(too_few_patients_for_the_folds_are_an_error),
        cmocka_unit_test(eval_leaves_out_known_patients),
        cmocka_unit_test(a_later_run_remembers_the_patients_of_the_one_it_began_from),
        cmocka_unit_test(a_later_run_tests_no_patient_of_the_one_it_began_from),
    };
    return cmocka_run_group_tests(tests, NULL, close_dataset);
}
