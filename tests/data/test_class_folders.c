#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "data/dataset.h"
#include "data/files.h"
#include "data/own_output.h"
#include "support/check.h"
#include "support/pictures.h"

static NoticeLog notices;
static Dataset dataset;

#define assert_noticed(words) assert_non_null(strstr(notices.text, words))

/* Without splitting anything off. */
static pith_status open_whole(const char *folder) {
    dataset_close(&dataset);
    DatasetOptions options = {.path = scratch_path("%s", folder),
                              .val.fraction = {true, 0},
                              .cache_bytes = 500,
                              .monitor = notice_log_start(&notices)};
    return dataset_open(&options, &dataset);
}

/* Such as "cat:2 dog:3 ". */
static void assert_part(Part part, const char *expected) {
    char text[256] = "";
    for (int label = 0; label < dataset.classes; label++) {
        int count = 0;
        for (int i = 0; i < dataset.parts[part].count; i++)
            count += dataset.parts[part].items[i].label == label;
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s:%d ", dataset.class_names[label], count);
    }
    assert_string_equal(text, expected);
}

static void write_text(const char *name) {
    bytes_save(scratch_path("%s", name), "some text", 9);
}

static void link_to(const char *target, const char *name) {
    assert_int_equal(symlink(target, scratch_path("%s", name)), 0);
}

static void names_stay_text_in_natural_order(void **state) {
    pictures_fill("names/10", 2);
    pictures_fill("names/2", 3);
    pictures_fill("names/=<b>\"é\" x", 2);
    pictures_fill("names/007", 2);
    pictures_fill("names/caf\xE9", 2);
    pictures_fill("names/train", 4);
    assert_ok(open_whole("names"));
    assert_part(PART_TRAIN, "007:2 2:3 10:2 =<b>\"é\" x:2 café:2 train:4 ");
    assert_int_equal(notices.count, 0);
}

static void junk_is_ignored_and_content_counts(void **state) {
    pictures_fill("junk/a", 2);
    pictures_fill("junk/b", 2);
    pictures_fill("junk/__MACOSX/a", 1);
    pictures_fill("junk/.ipynb_checkpoints", 1);
    pictures_fill("junk/a/.ipynb_checkpoints", 1);
    write_text("junk/README.md");
    write_text("junk/a/.DS_Store");
    write_text("junk/a/Thumbs.db");
    write_text("junk/a/._0.jpg");
    picture_save(scratch_path("junk/b/no-extension"), picture_noise(1, 3, 3));
    assert_ok(open_whole("junk/"));
    assert_part(PART_TRAIN, "a:2 b:3 ");
    assert_int_equal(notices.count, 0);
}

static void own_output_is_never_data(void **state) {
    pictures_fill("own/a", 2);
    pictures_fill("own/run", 2); /* a class, despite its name */
    picture_save(scratch_path("own/run/biopsy.core.png"), picture_noise(1, 3, 3));
    assert_fails(own_output_mark(scratch_path("own/run")), PITH_BAD_INPUT, "another --out");
    pictures_fill("own/sweep/best/" FIGURES_FOLDER, 2);
    write_text("own/sweep/best/" REPORT_FILE);
    pictures_fill("own/a/" FIGURES_FOLDER, 1);
    write_text("own/a/" REPORT_FILE);
    pictures_fill("own/drawn", 0);
    assert_ok(own_output_mark(scratch_path("own/drawn")));
    assert_ok(own_output_mark(scratch_path("own/a")));
    picture_save(scratch_path("own/drawn/0.core.png"), picture_noise(2, 3, 3));
    picture_save(scratch_path("own/a/0.core.png"), picture_noise(3, 3, 3));
    assert_ok(open_whole("own"));
    assert_part(PART_TRAIN, "a:2 run:3 ");
    assert_int_equal(notices.count, 0);
}

static void masks_beside_their_images_are_left_out(void **state) {
    pictures_fill("masks/a", 2);
    pictures_fill("masks/b", 2);
    picture_save(scratch_path("masks/a/0_mask.png"), picture_noise(1, 3, 3));
    picture_save(scratch_path("masks/b/1_mask_1.jpg"), picture_noise(2, 3, 3));
    picture_save(scratch_path("masks/b/face_with_mask.png"), picture_noise(3, 3, 3));
    assert_ok(open_whole("masks"));
    assert_part(PART_TRAIN, "a:2 b:3 ");
    assert_int_equal(notices.count, 1);
    assert_noticed("2 masks");
}

static void nested_folders_and_links_are_followed_once(void **state) {
    pictures_fill("links/train/a/deep/er", 2);
    pictures_fill("links/train/b", 2);
    pictures_fill("links/test/b", 1);
    pictures_fill("elsewhere", 3);
    link_to(".", "links/train/a/loop");
    link_to("../..", "links/train/a/up");
    link_to("../b", "links/train/a/sideways");
    link_to("a", "links/train/0-alias");
    link_to("../../elsewhere", "links/train/c");
    link_to("nothing", "links/train/d");
    assert_ok(open_whole("links"));
    assert_part(PART_TRAIN, "a:2 b:2 c:3 ");
    assert_int_equal(notices.count, 1);
    assert_noticed("train/d: a link that leads nowhere");
}

static void parts_are_matched_by_name(void **state) {
    pictures_fill("parts/Training/a", 2);
    pictures_fill("parts/Training/b", 3);
    pictures_fill("parts/valid/a", 1);
    pictures_fill("parts/test/b", 4);
    pictures_fill("parts/test/empty", 0);
    pictures_fill("parts/unlabelled", 1);
    DatasetOptions options = {.path = scratch_path("parts"), .monitor = notice_log_start(&notices)};
    assert_ok(dataset_open(&options, &dataset));
    assert_part(PART_TRAIN, "a:2 b:3 ");
    assert_part(PART_VAL, "a:1 b:0 ");
    assert_part(PART_TEST, "a:0 b:4 ");
    assert_noticed("unlabelled: not a train, val or test folder");

    pictures_fill("parts/test/zebra", 1);
    assert_fails(open_whole("parts"), PITH_BAD_INPUT, "class 'zebra'");
}

static void small_classes_get_a_notice_or_an_error(void **state) {
    assert_fails(open_whole("small"), PITH_BAD_INPUT, "no such folder");
    pictures_fill("small", 1);
    assert_fails(open_whole("small"), PITH_BAD_INPUT, "no class folders");
    pictures_fill("small/a", 3);
    pictures_fill("small/b", 0);
    assert_fails(open_whole("small"), PITH_BAD_INPUT, "only one class, 'a'");
    pictures_fill("small/c", 1);
    assert_ok(open_whole("small"));
    assert_part(PART_TRAIN, "a:3 c:1 ");
    assert_noticed("class 'b' has no images");
    assert_noticed("class 'c' has only one image");
    assert_noticed("outside any class folder: 1");
}

static void folders_that_are_no_classes_are_refused(void **state) {
    pictures_fill("flat/train", 2);
    pictures_fill("flat/test", 2);
    assert_fails(open_whole("flat"), PITH_BAD_INPUT, "hold no class folders");
    pictures_fill("outlined/images/a", 2);
    pictures_fill("outlined/masks/a", 2);
    assert_fails(open_whole("outlined"), PITH_BAD_INPUT, "are not classes");
}

static void every_broken_file_is_named(void **state) {
    pictures_fill("broken/a", 40);
    pictures_fill("broken/b", 40);
    assert_int_equal(truncate(scratch_path("broken/a/3.png"), 60), 0);
    assert_int_equal(truncate(scratch_path("broken/b/39.png"), 0), 0);
    bytes_save(scratch_path("broken/b/phone"), "....ftypheic....", 16);
    assert_fails(open_whole("broken"), PITH_BAD_INPUT, "3 of 81 images");
    assert_int_equal(notices.count, 3);
    assert_noticed("a/3.png: cannot decode");
    assert_noticed("b/39.png: the file is empty");
    assert_noticed("b/phone: HEIC");
}

static void copies_are_named(void **state) {
    const char *const names[] = {"train/a/x", "test/a/x",  "train/a/y",
                                 "train/b/y", "train/b/z", "train/b/z2"};
    for (int i = 0; i < 6; i++)
        picture_save(scratch_path("copies/%s.png", names[i]), picture_noise((uint64_t)i / 2, 3, 3));
    assert_ok(open_whole("copies"));
    assert_int_equal(notices.count, 3);
    assert_noticed("test/a/x.png is the same as training image");
    assert_noticed("two labels, 'a' and 'b'");
    assert_noticed("duplicate images: 1");
}

static void eval_takes_the_test_folder_or_all(void **state) {
    const char *const classes[] = {"c", "b", "a"};
    DatasetOptions options = {.path = scratch_path("scored")};
    pictures_fill("scored/train/a", 2);
    pictures_fill("scored/validation/b", 1);
    assert_ok(dataset_open_for_eval(&options, classes, 3, &dataset));
    assert_part(PART_TEST, "c:0 b:1 a:2 ");
    dataset_close(&dataset);
    pictures_fill("scored/test/a", 3);
    assert_ok(dataset_open_for_eval(&options, classes, 3, &dataset));
    assert_part(PART_TEST, "c:0 b:0 a:3 ");
    dataset_close(&dataset);
    assert_fails(dataset_open_for_eval(&options, classes, 2, &dataset), PITH_BAD_INPUT,
                 "class 'a' is not a class of the model");
    dataset_close(&dataset);
    assert_fails(dataset_open_for_eval(&options, (const char *[]){"b", "A"}, 2, &dataset),
                 PITH_BAD_INPUT, "which has 'A'");
}

static void paths_expand_in_order(void **state) {
    pictures_fill("expand", 11);
    pictures_fill("expand/below", 1);
    write_text("expand/notes.txt");
    const char *paths[] = {"missing.jpg", scratch_path("expand"), scratch_path("expand/notes.txt")};
    Arena arena = {0};
    FileList files;
    assert_ok(files_expand(&arena, paths, 3, NULL, &files));
    assert_int_equal(files.count, 14);
    assert_string_equal(files.paths[0], paths[0]);
    assert_string_equal(files.paths[11], scratch_path("expand/10.png"));
    assert_string_equal(files.paths[12], scratch_path("expand/below/0.png"));
    assert_string_equal(files.paths[13], paths[2]);
    paths[0] = scratch_path("bare/");
    assert_fails(files_expand(&arena, paths, 1, NULL, &files), PITH_BAD_INPUT, "no images");
    arena_free(&arena);
}

static int close_dataset(void **state) {
    dataset_close(&dataset);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(names_stay_text_in_natural_order, close_dataset),
        cmocka_unit_test_teardown(junk_is_ignored_and_content_counts, close_dataset),
        cmocka_unit_test_teardown(own_output_is_never_data, close_dataset),
        cmocka_unit_test_teardown(masks_beside_their_images_are_left_out, close_dataset),
        cmocka_unit_test_teardown(nested_folders_and_links_are_followed_once, close_dataset),
        cmocka_unit_test_teardown(parts_are_matched_by_name, close_dataset),
        cmocka_unit_test_teardown(small_classes_get_a_notice_or_an_error, close_dataset),
        cmocka_unit_test_teardown(folders_that_are_no_classes_are_refused, close_dataset),
        cmocka_unit_test_teardown(every_broken_file_is_named, close_dataset),
        cmocka_unit_test_teardown(copies_are_named, close_dataset),
        cmocka_unit_test_teardown(eval_takes_the_test_folder_or_all, close_dataset),
        cmocka_unit_test_teardown(paths_expand_in_order, close_dataset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
