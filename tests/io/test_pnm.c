#include <string.h>

#include "support/check.h"
#include "support/pictures.h"

static pith_status read_bytes(const char *bytes, size_t size, Image *image) {
    const char *path = scratch_path("picture");
    bytes_save(path, bytes, size);
    return image_read(path, image);
}

/* The first channel of each pixel. */
#define assert_greys(file, ...)                                                                    \
    check_greys(file, sizeof(file) - 1, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void check_greys(const char *bytes, size_t size, const uint8_t *greys, size_t count) {
    Image image;
    assert_ok(read_bytes(bytes, size, &image));
    assert_int_equal(image.height * image.width, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(image.pixels[3 * i], greys[i]);
    image_free(&image);
}

static void reads_every_kind(void **state) {
    assert_greys("P1\n3 1\n101", 0, 255, 0);
    assert_greys("P2\r\n# by hand\r\n3 1\r\n10\r\n0 5 10\r\n", 0, 128, 255);
    assert_greys("P3\n1 1 255\n7 8 9\n", 7);
    assert_greys("P4\n2 2\n\x80\x40", 0, 255, 255, 0);
    assert_greys("P5 3 1 255\n\n #", '\n', ' ', '#');
    assert_greys("P5\r\n2 1\r\n255\r\nab", 'a', 'b');
    assert_greys("P6\n2 1\n255\nabcdef", 'a', 'd');
}

static void deep_samples_keep_their_contrast(void **state) {
    assert_greys("P5\n2 1\n4095\n\x08\x00\x0F\xFF", 128, 255);
    assert_greys("P5\n2 1\n65535\n\x08\x00\x0F\xFF", 128, 255); /* 12 bits in use */
    assert_greys("P2\n2 1\n65535\n512 1023", 128, 255);
    assert_greys("P2\n3 1\n65535\n31744 32768 33792", 0, 127, 255); /* on an offset */
}

static void damage_is_an_error(void **state) {
    static const char *const FILES[][2] = {
        {"P5\n2 2\n255\nabc", "truncated"}, {"P2\n2 1\n255\n1    ", "truncated"},
        {"P2\n1 1\n9\n10\n", "damaged"},    {"P5\n2 x\n", "header"},
        {"P5\n0 1\n255\na", "no pixels"},   {"P5\n99999999999 9\n255\na", "past the limit"},
    };
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        Image image;
        assert_fails(read_bytes(FILES[i][0], strlen(FILES[i][0]), &image), PITH_BAD_INPUT,
                     FILES[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_kind),
        cmocka_unit_test(deep_samples_keep_their_contrast),
        cmocka_unit_test(damage_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
