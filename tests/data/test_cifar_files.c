#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "data/dataset.h"
#include "data/loader.h"
#include "support/check.h"

enum { PLANE = 32 * 32, COUNT = 6 };

static Dataset dataset;

/* An image's first pixel is (label, 100 + label, 200 + label), and its last red spells `id`. */
static void write_records(const char *path, int label_bytes, int first_label, int id) {
    FILE *file = fopen(path, "wb");
    for (int i = 0; i < COUNT; i++) {
        const int label = first_label + i % 2;
        uint8_t planes[3 * PLANE] = {label, [PLANE - 1] = id * COUNT + i, 100 + label,
                                     [2 * PLANE] = 200 + label};
        if (label_bytes == 2)
            fputc(19, file);
        fputc(label, file);
        fwrite(planes, 1, sizeof planes, file);
    }
    fclose(file);
}

static void write_cifar_10(const char *folder) {
    for (int i = 1; i <= 5; i++)
        write_records(scratch_path("%s/data_batch_%d.bin", folder, i), 1, 0, i);
    write_records(scratch_path("%s/test_batch.bin", folder), 1, 0, 0);
}

static pith_status open_folder(const char *folder) {
    dataset_close(&dataset);
    return dataset_open(&(DatasetOptions){scratch_path("%s", folder), .val.fraction = {true, 0}},
                        &dataset);
}

static void planes_become_pixels(void **state) {
    const char names[] = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n\n";
    write_cifar_10("ten/cifar-10-batches-bin");
    assert_ok(file_write(scratch_path("ten/cifar-10-batches-bin/batches.meta.txt"), names,
                         sizeof names - 1));
    assert_ok(open_folder("ten"));
    assert_string_equal(dataset.class_names[1], "b");
    assert_int_equal(dataset.parts[PART_TRAIN].count, 5 * COUNT);
    const Samples test = dataset.parts[PART_TEST];
    assert_int_equal(test.count, COUNT);
    uint8_t rgb[COUNT][3 * PLANE];
    assert_ok(load_samples(&(LoadOptions){.fit = {.height = 32, .width = 32}}, test.items, NULL,
                           COUNT, rgb[0]));
    for (int i = 0; i < COUNT; i++) {
        for (int channel = 0; channel < 3; channel++)
            assert_int_equal(rgb[i][channel], 100 * channel + test.items[i].label);
        assert_int_equal(rgb[i][3 * (PLANE - 1)], test.items[i].index);
    }
}

static void cifar_100_takes_the_fine_label(void **state) {
    write_records(scratch_path("hundred/train.bin"), 2, 42, 1);
    assert_ok(open_folder("hundred"));
    assert_int_equal(dataset.classes, 2);
    assert_string_equal(dataset.class_names[0], "42");
}

static void damage_is_named(void **state) {
    write_cifar_10("bad");
    const char *path = scratch_path("bad/data_batch_3.bin");
    assert_int_equal(truncate(path, 4000), 0);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "data_batch_3.bin: cut short");
    write_records(path, 1, 9, 3);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "data_batch_3.bin[1]: CIFAR-10 has no label");
    unlink(path);
    assert_fails(open_folder("bad"), PITH_IO_ERROR, "data_batch_3.bin");
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(planes_become_pixels, close_dataset),
        cmocka_unit_test_teardown(cifar_100_takes_the_fine_label, close_dataset),
        cmocka_unit_test_teardown(damage_is_named, close_dataset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
