#include <arpa/inet.h>
#include <string.h>
#include <zlib.h>

#include "data/dataset.h"
#include "support/check.h"
#include "support/pictures.h"

enum { CLASSES = 3 };

static Dataset dataset;

/* Compresses if the name ends in ".gz". */
static gzFile begin(const char *folder, const char *name, const uint32_t *sizes, int dimensions) {
    gzFile file = gzopen(scratch_path("%s/%s", folder, name), strstr(name, ".gz") ? "wb" : "wbT");
    for (int i = -1; i < dimensions; i++) {
        uint32_t number = htonl(i < 0 ? 0x800U + (uint32_t)dimensions : sizes[i]);
        gzwrite(file, &number, sizeof number);
    }
    return file;
}

static void write_labels(const char *folder, const char *name, uint32_t count) {
    gzFile file = begin(folder, name, &count, 1);
    for (uint32_t i = 0; i < count; i++)
        gzputc(file, (int)(i % CLASSES));
    gzclose(file);
}

/* Images of 2 x 3, which spell their number; the last pixel is 50 times the label. */
static void write_images(const char *folder, const char *name, uint32_t stated, uint32_t count) {
    gzFile file = begin(folder, name, (uint32_t[]){stated, 2, 3}, 3);
    for (uint32_t i = 0; i < count; i++)
        gzwrite(file, (uint8_t[]){i >> 8, i, name[1], 0, 0, 50 * (i % CLASSES)}, 6);
    gzclose(file);
}

static void write_training(const char *folder, uint32_t count) {
    write_images(folder, "train-images-idx3-ubyte.gz", count, count);
    write_labels(folder, "train-labels-idx1-ubyte.gz", count);
}

static pith_status open_folder(const char *folder) {
    dataset_close(&dataset);
    return dataset_open(&(DatasetOptions){.path = scratch_path("%s", folder)}, &dataset);
}

static void reads_plain_and_compressed_parts(void **state) {
    write_training("digits", 15000);
    write_images("digits", "t10k-images.idx3-ubyte", 9, 9);
    write_labels("digits", "t10k-labels.idx1-ubyte", 9);
    assert_ok(open_folder("digits"));
    assert_int_equal(dataset.classes, CLASSES);
    assert_string_equal(dataset.class_names[2], "2");
    assert_int_equal(dataset.parts[PART_TRAIN].count, 13000);
    assert_int_equal(dataset.parts[PART_VAL].count, 2000); /* the cap */
    assert_int_equal(dataset.parts[PART_TEST].count, 9);
    for (Part part = 0; part < PART_COUNT; part++)
        for (int i = 0; i < 9; i++) {
            Image image;
            assert_ok(sample_read(&dataset.parts[part].items[i], &image));
            assert_int_equal(image.width, 3);
            assert_int_equal(image.pixels[17], 50 * dataset.parts[part].items[i].label);
            image_free(&image);
        }
}

static pith_status open_named(const char *names) {
    bytes_save(scratch_path("named/classes.txt"), names, strlen(names));
    return open_folder("named");
}

static void takes_names_from_a_text_file(void **state) {
    write_training("named", 12);
    assert_ok(open_named("\xEF\xBB\xBFT-shirt/top\r\nAnkle boot \r\nBag\r\n\r\n"));
    assert_string_equal(dataset.class_names[0], "T-shirt/top");
    assert_string_equal(dataset.class_names[1], "Ankle boot");
    assert_fails(open_named("a\nb"), PITH_BAD_INPUT, "no name for label 2");
    assert_fails(open_named("a\nb\na"), PITH_BAD_INPUT, "'a' is there twice");
}

static void refuses_files_that_do_not_add_up(void **state) {
    const char *images = "train-images-idx3-ubyte.gz";
    write_images("bad", images, 12, 12);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "no labels");
    write_labels("bad", "train-labels-idx1-ubyte", 11);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "has 11 labels");
    write_images("bad", images, 11, 10);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "truncated");
    write_images("bad", images, 11, 12);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "longer than its header");
    write_images("bad", images, UINT32_MAX, 1);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "past the limit");
    write_labels("bad", images, 11);
    assert_fails(open_folder("bad"), PITH_BAD_INPUT, "not an IDX file of grey images");
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(reads_plain_and_compressed_parts, close_dataset),
        cmocka_unit_test_teardown(takes_names_from_a_text_file, close_dataset),
        cmocka_unit_test_teardown(refuses_files_that_do_not_add_up, close_dataset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
