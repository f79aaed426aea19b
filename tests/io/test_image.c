#include <string.h>

#include "base/numbers.h"
#include "support/check.h"
#include "support/pictures.h"

static void names_the_formats_that_it_cannot_read(void **state) {
    static const struct {
        const char *format;
        int offset;
        char start[16];
    } FILES[] = {
        {"HEIC", 4, "ftypheic"}, {"AVIF", 4, "ftypavif"}, {"JPEG 2000", 0, "\xFF\x4F\xFF\x51"}};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        char bytes[256] = {0};
        memcpy(bytes + FILES[i].offset, FILES[i].start, sizeof FILES[i].start);
        const char *path = scratch_path("scan");
        bytes_save(path, bytes, sizeof bytes);
        Image image;
        assert_true(is_image_file(path));
        assert_fails(image_read(path, &image), PITH_BAD_INPUT, FILES[i].format);
    }
}

static void a_name_is_enough_to_be_reported(void **state) {
    Image image;
    bytes_save(scratch_path("brain.NII.gz"), "compressed", 10);
    assert_fails(image_read(scratch_path("brain.NII.gz"), &image), PITH_BAD_INPUT, "NIfTI");
    bytes_save(scratch_path("page.jpg"), "<html>", 6);
    assert_true(is_image_file(scratch_path("page.jpg")));
    assert_fails(image_read(scratch_path("page.jpg"), &image), PITH_BAD_INPUT, "not an image");
    bytes_save(scratch_path("empty.png"), "", 0);
    assert_fails(image_read(scratch_path("empty.png"), &image), PITH_BAD_INPUT, "is empty");
    assert_fails(image_read(scratch_path("absent.png"), &image), PITH_IO_ERROR, "absent.png");
}

static void text_is_no_image(void **state) {
    const char text[] = "BMI of each patient";
    bytes_save(scratch_path("README"), text, sizeof text);
    assert_false(is_image_file(scratch_path("README")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_formats_that_it_cannot_read),
        cmocka_unit_test(a_name_is_enough_to_be_reported),
        cmocka_unit_test(text_is_no_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
