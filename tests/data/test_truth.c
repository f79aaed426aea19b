/* Masks, heat maps and circles, and which image each belongs to. */
#include <string.h>

#include "data/truth.h"
#include "support/check.h"
#include "support/pictures.h"

enum { HEIGHT = 20, WIDTH = 40 };

/* Black, but for a run of pixels in one row. */
static void save_mask(const char *name, int scale, int row, const uint8_t *values, int count) {
    Image mask;
    assert_ok(image_create(HEIGHT / scale, WIDTH / scale, &mask));
    memset(mask.pixels, 0, image_bytes(mask.height, mask.width));
    for (int x = 0; x < count; x++)
        mask.pixels[3 * (row * mask.width + x + 1)] = values[x];
    picture_save(scratch_path("%s", name), mask);
}

static void save_text(const char *name, const char *text) {
    bytes_save(scratch_path("%s", name), text, strlen(text));
}

/* Counts the marked pixels of each of the images, which need not exist. */
static pith_status areas_of(const char *truth_name, const char *const *names, int count,
                            int *areas) {
    Sample samples[4] = {0};
    for (int i = 0; i < count; i++)
        samples[i].path = scratch_path("%s", names[i]);
    Truth truth;
    Arena arena = {0};
    pith_status status =
        truth_open(scratch_path("%s", truth_name), (Samples){samples, count}, NULL, &truth);
    for (int i = 0; i < count && status == PITH_OK; i++) {
        Region region;
        status =
            truth_region(&arena, &truth, samples[i].path, &(Image){HEIGHT, WIDTH, NULL}, &region);
        areas[i] = 0;
        for (int at = 0; region.inside && at < HEIGHT * WIDTH; at++)
            areas[i] += region.inside[at];
    }
    truth_close(&truth);
    arena_free(&arena);
    return status;
}

static const uint8_t WHITE[] = {255, 255, 255};

static void a_mask_finds_its_image_by_folder_and_stem(void **state) {
    save_mask("masks/benign/1.png", 1, 5, WHITE, 1);
    save_mask("masks/malignant/1.png", 1, 5, WHITE, 2);
    save_mask("masks/1.2.840.png", 2, 5, WHITE, 3);
    const char *names[] = {"a/benign/1.jpg", "a/malignant/1.JPG", "a/normal/1.jpg", "a/1.2.840"};
    int areas[4];
    assert_ok(areas_of("masks", names, 4, areas));
    assert_memory_equal(areas, ((int[]){1, 2, 0, 12}), sizeof areas);
    assert_fails(areas_of("masks", names + 2, 1, areas), PITH_BAD_INPUT, "nothing in it belongs");
    assert_fails(areas_of("masks/benign", names, 2, areas), PITH_BAD_INPUT, "could mean");
}

static void masks_beside_their_image_add_up_and_the_image_is_none(void **state) {
    picture_save(scratch_path("beside/x (1).png"), picture_noise(1, HEIGHT, WIDTH));
    picture_save(scratch_path("beside/x (2).png"), picture_noise(2, HEIGHT, WIDTH));
    const char *names[] = {"beside/x (1).png", "beside/x (2).png"};
    int areas[2];
    assert_fails(areas_of("beside", names, 2, areas), PITH_BAD_INPUT, "nothing in it belongs");
    save_mask("beside/x (1)_mask.png", 1, 5, WHITE, 3);
    save_mask("beside/x (1)_mask_1.png", 1, 9, WHITE, 2);
    save_mask("beside/x (2)_mask.png", 1, 9, WHITE, 0);
    assert_ok(areas_of("beside/", names, 2, areas));
    assert_memory_equal(areas, ((int[]){5, 0}), sizeof areas);
}

static void a_heat_map_counts_above_half_its_peak_and_numbered_objects_all_count(void **state) {
    save_mask("maps/gaze.png", 1, 5, (const uint8_t[]){30, 99, 100, 200}, 4);
    save_mask("maps/objects.png", 1, 5, (const uint8_t[]){1, 2, 7}, 3);
    int areas[2];
    assert_ok(areas_of("maps", (const char *[]){"gaze.dcm", "objects.dcm"}, 2, areas));
    assert_memory_equal(areas, ((int[]){2, 3}), sizeof areas);
}

static void a_mask_that_cannot_be_placed_is_refused(void **state) {
    Image white;
    assert_ok(image_create(HEIGHT, WIDTH, &white));
    memset(white.pixels, 255, image_bytes(HEIGHT, WIDTH));
    picture_save(scratch_path("odd/inverse.png"), white);
    picture_save(scratch_path("odd/turned.png"), picture_ramps(WIDTH, HEIGHT));
    int area;
    assert_fails(areas_of("odd", (const char *[]){"inverse"}, 1, &area), PITH_BAD_INPUT,
                 "on black");
    assert_fails(areas_of("odd", (const char *[]){"turned"}, 1, &area), PITH_BAD_INPUT, "20 x 40");
}

static void circles_come_from_a_table_as_a_spreadsheet_saves_it(void **state) {
    save_text("circles.csv",
              "\xEF\xBB\xBFLesions\r\n\r\nImage;X;Y;Radius\r\na;10;10;2\r\n"
              "a;30,5;5,5;0\r\nb;;;\r\nelsewhere;900;900;1\r\nscans\\c.png;0;0;2\r\n");
    const char *names[] = {"scans/a_left.dcm", "scans/b.png", "scans/c.png"};
    int areas[3];
    assert_ok(areas_of("circles.csv", names, 3, areas));
    assert_memory_equal(areas, ((int[]){12 + 1, 0, 3}), sizeof areas);
    save_text("far.csv", "file,x,y,r\nb,10,21,1\n");
    assert_fails(areas_of("far.csv", names, 3, areas), PITH_BAD_INPUT, "line 2");
    save_text("fractions.csv", "file,x,y,r\nb,0.52,1,0.19\n");
    assert_fails(areas_of("fractions.csv", names, 3, areas), PITH_BAD_INPUT, "must be pixels");
    save_text("boxes.csv", "file,x,y,width\nb,1,1,1\n");
    assert_fails(areas_of("boxes.csv", names, 3, areas), PITH_BAD_INPUT, "no column \"radius\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_finds_its_image_by_folder_and_stem),
        cmocka_unit_test(masks_beside_their_image_add_up_and_the_image_is_none),
        cmocka_unit_test(a_heat_map_counts_above_half_its_peak_and_numbered_objects_all_count),
        cmocka_unit_test(a_mask_that_cannot_be_placed_is_refused),
        cmocka_unit_test(circles_come_from_a_table_as_a_spreadsheet_saves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
