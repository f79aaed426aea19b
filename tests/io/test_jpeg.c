#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "base/random.h"
#include "support/check.h"
#include "support/pictures.h"

enum { HEIGHT = 32, WIDTH = 48, BLOCK = 16 };

typedef struct {
    J_COLOR_SPACE stored;
    bool progressive;
    int orientation, restart_rows;
} Style;

typedef struct {
    uint8_t bytes[1 << 14];
    unsigned long size;
} File;

static void write_orientation(j_compress_ptr codec, int orientation) {
    uint8_t exif[] = "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0\0\0\0";
    *(uint8_t *)memchr(exif, '?', sizeof exif) = (uint8_t)orientation;
    jpeg_write_marker(codec, JPEG_APP0 + 1, exif, sizeof exif);
}

/* Flat blocks of 16 pixels, numbered 1 to 6 in reading order, whose grey is 40 times that. In
 * inks, they have no cyan, all the yellow, and half the magenta. */
static void encode(Style style, File *file) {
    const bool inks = style.stored == JCS_CMYK || style.stored == JCS_YCCK;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&codec);
    uint8_t *bytes = file->bytes;
    file->size = sizeof file->bytes;
    jpeg_mem_dest(&codec, &bytes, &file->size);
    codec.image_height = HEIGHT;
    codec.image_width = WIDTH;
    codec.input_components = inks ? 4 : 3;
    codec.in_color_space = inks ? JCS_CMYK : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_colorspace(&codec, style.stored);
    jpeg_set_quality(&codec, 100, TRUE);
    codec.restart_in_rows = style.restart_rows;
    if (style.progressive)
        jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    if (style.orientation)
        write_orientation(&codec, style.orientation);
    for (int y = 0; y < HEIGHT; y++) {
        uint8_t row[4 * WIDTH];
        for (int x = 0; x < WIDTH; x++) {
            uint8_t grey = (uint8_t)(40 * (1 + y / BLOCK * 3 + x / BLOCK));
            const uint8_t rgb[] = {grey, grey, grey}, cmyk[] = {255, 128, 0, grey};
            memcpy(row + x * codec.input_components, inks ? cmyk : rgb, inks ? 4 : 3);
        }
        jpeg_write_scanlines(&codec, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
}

static pith_status decode(const File *file, Image *image) {
    const char *path = scratch_path("picture.jpg");
    bytes_save(path, file->bytes, file->size);
    return image_read(path, image);
}

static const uint8_t *block_centre(const Image *image, int block) {
    int across = image->width / BLOCK;
    int y = block / across * BLOCK + BLOCK / 2, x = block % across * BLOCK + BLOCK / 2;
    return image->pixels + 3 * (y * image->width + x);
}

static void assert_blocks(const File *file, const char *numbers, int width) {
    Image image;
    assert_ok(decode(file, &image));
    assert_int_equal(image.width, width);
    for (int block = 0; block < 6; block++)
        for (int channel = 0; channel < 3; channel++)
            assert_near(block_centre(&image, block)[channel], 40 * (numbers[block] - '0'), 1);
    image_free(&image);
}

static File file;

static void reads_every_colour_space(void **state) {
    for (int progressive = 0; progressive <= 1; progressive++) {
        for (J_COLOR_SPACE space = JCS_GRAYSCALE; space <= JCS_YCbCr; space++) {
            encode((Style){.stored = space, .progressive = progressive}, &file);
            assert_blocks(&file, "123456", WIDTH);
        }
        for (J_COLOR_SPACE space = JCS_CMYK; space <= JCS_YCCK; space++) {
            Image image;
            encode((Style){.stored = space, .progressive = progressive}, &file);
            assert_ok(decode(&file, &image));
            assert_near(block_centre(&image, 4)[0], 200, 2);
            assert_near(block_centre(&image, 4)[1], 100, 2);
            assert_near(block_centre(&image, 4)[2], 0, 2);
            image_free(&image);
        }
    }
}

static void turns_every_orientation_upright(void **state) {
    static const char *const SEEN[] = {[1] = "123456", "321654", "654321", "456123", "142536",
                                       "415263",       "635241", "362514", "123456"};
    for (int orientation = 1; orientation <= 9; orientation++) {
        encode((Style){.stored = JCS_YCbCr, .orientation = orientation}, &file);
        assert_blocks(&file, SEEN[orientation],
                      orientation >= 5 && orientation <= 8 ? HEIGHT : WIDTH);
    }
}

static void a_file_cut_anywhere_is_an_error(void **state) {
    const Style styles[] = {{.stored = JCS_YCbCr},
                            {.stored = JCS_YCbCr, .progressive = true},
                            {.stored = JCS_GRAYSCALE, .restart_rows = 1}};
    for (int style = 0; style < 3; style++) {
        encode(styles[style], &file);
        for (file.size -= 3; file.size > 0; file.size--) {
            Image image;
            assert_fails(decode(&file, &image), PITH_BAD_INPUT, "picture.jpg");
            assert_null(image.pixels);
        }
    }
}

static void a_download_that_ends_in_zeros_is_an_error(void **state) {
    encode((Style){.stored = JCS_YCbCr}, &file);
    memset(file.bytes + file.size - 12, 0, 4000);
    file.size += 3000;
    Image image;
    assert_fails(decode(&file, &image), PITH_BAD_INPUT, "truncated");
}

static void harmless_flaws_are_no_refusal(void **state) {
    encode((Style){.stored = JCS_YCbCr}, &file);
    file.size -= 2; /* no end marker */
    assert_blocks(&file, "123456", WIDTH);
    memcpy(file.bytes + file.size, "stray bytes\xFF\xD9trailer", 21);
    file.size += 20;
    assert_blocks(&file, "123456", WIDTH);
}

static void refuses_a_huge_image_from_its_header(void **state) {
    encode((Style){.stored = JCS_YCbCr}, &file);
    uint8_t *frame = memmem(file.bytes, file.size, "\xFF\xC0", 2);
    memset(frame + 5, 0x7F, 4);
    Image image;
    assert_fails(decode(&file, &image), PITH_BAD_INPUT, "32639 x 32639 pixels is past the limit");
}

static void refuses_scans_without_end(void **state) {
    encode((Style){.stored = JCS_GRAYSCALE, .progressive = true}, &file);
    uint8_t *scan = memmem(file.bytes, file.size, "\xFF\xDA", 2);
    const size_t start = (size_t)(scan - file.bytes);
    const size_t length =
        (size_t)((uint8_t *)memmem(scan, file.size - start, "\xFF\xC4", 2) - scan);
    file.size = start + 502 * length;
    assert_true(file.size <= sizeof file.bytes);
    for (size_t copy = 1; copy < 502; copy++)
        memcpy(scan + copy * length, scan, length);
    Image image;
    assert_fails(decode(&file, &image), PITH_BAD_INPUT, "too many scans");
}

static void survives_random_damage(void **state) {
    Random random = random_stream(1, "damage", 0, 0);
    int refused = 0;
    for (int trial = 0; trial < 300; trial++) {
        encode((Style){.stored = JCS_YCbCr, .progressive = trial % 2, .orientation = 6}, &file);
        file.bytes[random_below(&random, file.size)] = (uint8_t)random_bits(&random);
        Image image;
        pith_status status = decode(&file, &image);
        assert_int_equal(status, image.pixels ? PITH_OK : PITH_BAD_INPUT);
        refused += status != PITH_OK;
        image_free(&image);
    }
    assert_in_range(refused, 10, 290);
}

static void encodes_what_it_decodes(void **state) {
    const char *path = scratch_path("ramps.jpg");
    picture_save(path, picture_ramps(100, 161));
    Image image;
    assert_ok(image_read(path, &image));
    assert_int_equal(image.height, 100);
    assert_int_equal(image.width, 161);
    assert_near(image.pixels[3 * (48 * 161 + 41)], 65, 4);
    image_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_colour_space),
        cmocka_unit_test(turns_every_orientation_upright),
        cmocka_unit_test(a_file_cut_anywhere_is_an_error),
        cmocka_unit_test(a_download_that_ends_in_zeros_is_an_error),
        cmocka_unit_test(harmless_flaws_are_no_refusal),
        cmocka_unit_test(refuses_a_huge_image_from_its_header),
        cmocka_unit_test(refuses_scans_without_end),
        cmocka_unit_test(survives_random_damage),
        cmocka_unit_test(encodes_what_it_decodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
