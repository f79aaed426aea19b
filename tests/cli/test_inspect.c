#include <string.h>

#include "support/check.h"
#include "support/command.h"
#include "support/pictures.h"

static void a_data_set_shows_all_its_problems(void **state) {
    pictures_fill("set/a", 10);
    pictures_fill("set/<b>\x1B", 10);
    picture_save(scratch_path("set/a/0_mask.png"), picture_noise(1, 4, 5));
    assert_non_null(strstr(shell("pith inspect set")->out, "Problems:  none"));
    json_t *lines =
        shell_json(": >set/a/1.png; cp set/a/2.png set/a/again.png; pith inspect set --json", 0);
    const json_t *facts = json_array_get(lines, 0), *problems = json_object_get(facts, "problems");
    assert_int_equal(line_number(lines, 0, "images"), 20);
    assert_string_equal(json_string_value(json_array_get(json_object_get(facts, "classes"), 1)),
                        "a");
    assert_int_equal(json_array_size(problems), 2);
    assert_non_null(strstr(json_string_value(json_array_get(problems, 0)), "a/1.png"));
    assert_non_null(strstr(json_string_value(json_array_get(problems, 1)), "duplicate"));
    json_decref(lines);
    assert_null(strchr(shell("pith inspect set")->out, '\x1B'));
}

static void a_table_goes_on_past_a_missing_file(void **state) {
    pictures_fill("flat", 4);
    const Outcome *outcome =
        shell("printf 'file;label;patient\\n0;a;1\\n1;a;2\\n2;b;3\\n3;b;4\\n9;b;5' "
              ">t.csv; pith inspect t.csv --images flat");
    assert_int_equal(outcome->status, 0);
    assert_non_null(strstr(outcome->out, "Split by:  the column 'patient'"));
    assert_non_null(strstr(outcome->out, "line 6: no image '9'"));
    expect_complaint("pith inspect flat --images flat", 2, "is for a table");
}

static void the_sheet_has_a_row_for_each_class(void **state) {
    picture_save(scratch_path("sheet/a/0.png"), picture_noise(1, 6, 8));
    picture_save(scratch_path("sheet/b/0.png"), picture_noise(2, 6, 8));
    assert_int_equal(shell("pith inspect sheet --size 6x8 --out sheet.png")->status, 0);
    Image sheet, second = picture_noise(2, 6, 8);
    assert_ok(image_read(scratch_path("sheet.png"), &sheet));
    assert_int_equal(sheet.height, 24);
    assert_memory_equal(sheet.pixels + image_bytes(14, sheet.width) + image_bytes(1, 4),
                        second.pixels, image_bytes(1, 8));
    image_free(&sheet);
    image_free(&second);
    assert_int_equal(shell("pith inspect sheet --out sheet/a/0.png")->status, 2);
}

static void an_image_is_written_as_decoded_and_never_over_itself(void **state) {
    picture_save(scratch_path("photo.jpg"), picture_ramps(20, 30));
    json_t *lines = shell_json("pith inspect photo.jpg --out photo.png --json", 0);
    assert_int_equal(line_number(lines, 0, "width"), 30);
    assert_int_equal(line_number(lines, 0, "height"), 20);
    json_decref(lines);
    Image original, written;
    assert_ok(image_read(scratch_path("photo.jpg"), &original));
    assert_ok(image_read(scratch_path("photo.png"), &written));
    assert_true(image_hash(&original) == image_hash(&written));
    image_free(&original);
    image_free(&written);
    expect_complaint("pith inspect photo.png --out ./photo.png", 2, "being inspected");
    expect_complaint("pith inspect photo.png --out photo.jpg", 2, ".png");
}

static void a_model_keeps_its_crop_and_oblong_size(void **state) {
    pictures_fill("pair/a", 2);
    pictures_fill("pair/b", 2);
    json_t *lines =
        shell_json("pith train pair --arch vit-t16 --size 32x16 --crop foreground --epochs 1 "
                   "--graph dense --threads 1 >/dev/null && pith inspect run --json",
                   0);
    const json_t *fit = json_object_get(json_array_get(lines, 0), "preprocessing");
    assert_string_equal(json_string_value(json_object_get(fit, "fit")), "foreground");
    assert_int_equal(json_integer_value(json_object_get(fit, "width")), 16);
    assert_true(line_number(lines, 0, "parameters") > 5000000);
    json_decref(lines);
    assert_non_null(strstr(shell("pith inspect run")->out, "a, b"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_data_set_shows_all_its_problems),
        cmocka_unit_test(a_table_goes_on_past_a_missing_file),
        cmocka_unit_test(the_sheet_has_a_row_for_each_class),
        cmocka_unit_test(an_image_is_written_as_decoded_and_never_over_itself),
        cmocka_unit_test(a_model_keeps_its_crop_and_oblong_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
