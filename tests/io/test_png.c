#include <png.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/random.h"
#include "support/check.h"
#include "support/pictures.h"

enum { HEIGHT = 9, WIDTH = 11, PIXELS = HEIGHT * WIDTH };

typedef struct {
    int type, depth, interlace;
    enum { NO_EXIF, EXIF_FIRST, EXIF_LAST } exif; /* a quarter turn clockwise */
    bool bad_profile;
    unsigned samples[4 * PIXELS];
} Picture;

static int channels_of(int type) {
    bool is_rgb = type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGBA;
    return (is_rgb ? 3 : 1) + ((type & PNG_COLOR_MASK_ALPHA) != 0);
}

/* Entry i is (i, 255 - i, 7), and entry 0 is transparent. */
static void set_palette(png_structp png, png_infop info, int depth) {
    png_color palette[256];
    for (int i = 0; i < 256; i++)
        palette[i] = (png_color){(png_byte)i, (png_byte)(255 - i), 7};
    png_set_PLTE(png, info, palette, 1 << depth);
    png_set_tRNS(png, info, &(png_byte){0}, 1, NULL);
}

static void write_rows(png_structp png, const Picture *picture) {
    const int length = WIDTH * channels_of(picture->type);
    png_set_packing(png);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (int y = 0; y < HEIGHT; y++) {
            uint8_t row[8 * WIDTH], *next = row;
            for (int i = 0; i < length; i++) {
                if (picture->depth == 16)
                    *next++ = (uint8_t)(picture->samples[y * length + i] >> 8);
                *next++ = (uint8_t)picture->samples[y * length + i];
            }
            png_write_row(png, row);
        }
}

static const char *save(const Picture *picture) {
    static const uint8_t EXIF[] = "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0";
    const char *path = scratch_path("picture.png");
    FILE *file = fopen(path, "wbe");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, WIDTH, HEIGHT, picture->depth, picture->type, picture->interlace, 0, 0);
    if (picture->type == PNG_COLOR_TYPE_PALETTE)
        set_palette(png, info, picture->depth);
    png_write_info(png, info);
    if (picture->bad_profile)
        png_write_chunk(png, (png_const_bytep) "iCCP", (png_const_bytep) "bad\0\0profile", 12);
    if (picture->exif == EXIF_FIRST)
        png_write_chunk(png, (png_const_bytep) "eXIf", EXIF, sizeof EXIF);
    write_rows(png, picture);
    if (picture->exif == EXIF_LAST)
        png_write_chunk(png, (png_const_bytep) "eXIf", EXIF, sizeof EXIF);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);
    return path;
}

static Picture random_picture(int type, int depth) {
    Picture picture = {.type = type, .depth = depth};
    Random random = random_stream(1, "samples", (uint64_t)type, (uint64_t)depth);
    for (size_t i = 0; i < COUNT_OF(picture.samples); i++)
        picture.samples[i] = (unsigned)random_below(&random, 1U << depth);
    return picture;
}

static double expected(const Picture *picture, int pixel, int channel) {
    const int channels = channels_of(picture->type);
    const unsigned *samples = picture->samples + pixel * channels;
    if (picture->type == PNG_COLOR_TYPE_PALETTE)
        return samples[0] ? (double[]){samples[0], 255 - samples[0], 7}[channel] : 255;
    double full = (1 << picture->depth) - 1;
    double alpha = channels % 2 ? 1 : samples[channels - 1] / full;
    return 255 * (alpha * samples[channels < 3 ? 0 : channel] / full + 1 - alpha);
}

static void assert_reads_back(const Picture *picture) {
    Image image;
    assert_ok(image_read(save(picture), &image));
    for (int i = 0; i < 3 * PIXELS; i++)
        assert_near(image.pixels[i], expected(picture, i / 3, i % 3),
                    picture->depth == 16 ? 2 : 0.5);
    image_free(&image);
}

static void reads_every_type_and_depth(void **state) {
    static const struct {
        int type, least_depth, most_depth;
    } KINDS[] = {{PNG_COLOR_TYPE_GRAY, 1, 16},
                 {PNG_COLOR_TYPE_PALETTE, 1, 8},
                 {PNG_COLOR_TYPE_GA, 8, 16},
                 {PNG_COLOR_TYPE_RGB, 8, 16},
                 {PNG_COLOR_TYPE_RGBA, 8, 16}};
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        for (int depth = KINDS[kind].least_depth; depth <= KINDS[kind].most_depth; depth *= 2) {
            Picture picture = random_picture(KINDS[kind].type, depth);
            assert_reads_back(&picture);
            picture.interlace = PNG_INTERLACE_ADAM7;
            picture.bad_profile = true;
            assert_reads_back(&picture);
        }
}

static void few_bits_in_sixteen_keep_their_contrast(void **state) {
    for (int bits = 8; bits <= 16; bits += 2) {
        Picture picture = {.type = PNG_COLOR_TYPE_GA, .depth = 16, .samples = {65534, 0}};
        for (unsigned i = 1; i < PIXELS; i++) { /* the first is bright, but hidden */
            picture.samples[2 * i] = 2 * i << (bits - 8);
            picture.samples[2 * i + 1] = 65535;
        }
        Image image;
        assert_ok(image_read(save(&picture), &image));
        for (int i = 0; i < PIXELS; i++)
            assert_int_equal(image.pixels[3 * i], i ? 2 * i : 255);
        image_free(&image);
    }
}

static void a_dark_picture_widened_to_sixteen_bits_stays_dark(void **state) {
    Picture picture = {.type = PNG_COLOR_TYPE_GRAY, .depth = 16};
    for (unsigned i = 0; i < PIXELS; i++)
        picture.samples[i] = i % 12 * 257;
    assert_reads_back(&picture);
}

static void heeds_exif_before_or_after_the_pixels(void **state) {
    Picture picture = random_picture(PNG_COLOR_TYPE_GRAY, 8);
    for (picture.exif = EXIF_FIRST; picture.exif <= EXIF_LAST; picture.exif++) {
        Image image;
        assert_ok(image_read(save(&picture), &image));
        assert_int_equal(image.width, HEIGHT);
        assert_int_equal(image.pixels[3 * (HEIGHT - 1)], picture.samples[0]);
        image_free(&image);
    }
}

static void a_file_cut_before_its_last_chunk_is_an_error(void **state) {
    enum { END_CHUNK = 12 };
    Picture picture = random_picture(PNG_COLOR_TYPE_RGBA, 8);
    const char *path = save(&picture);
    MappedFile file;
    assert_ok(file_map(path, &file));
    const off_t needed = (off_t)file.size - END_CHUNK;
    file_unmap(&file);
    for (off_t size = needed; size >= 4; size--) {
        Image image;
        assert_int_equal(truncate(path, size), 0);
        if (size == needed)
            assert_ok(image_read(path, &image));
        else
            assert_fails(image_read(path, &image), PITH_BAD_INPUT, "truncated");
        image_free(&image);
    }
}

static void encodes_without_loss_and_is_read_by_content(void **state) {
    const char *path = scratch_path("really-a-png.JPEG");
    picture_save(path, picture_noise(3, 40, 31));
    Image image, original = picture_noise(3, 40, 31);
    assert_ok(image_read(path, &image));
    assert_memory_equal(image.pixels, original.pixels, image_bytes(40, 31));
    image_free(&image);
    image_free(&original);
}

static void refuses_a_side_past_the_limit(void **state) {
    const char *path = scratch_path("long.png");
    picture_save(path, picture_ramps(1, MAX_IMAGE_SIDE + 1));
    Image image;
    assert_fails(image_read(path, &image), PITH_BAD_INPUT, "100001 x 1 pixels is past the limit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_type_and_depth),
        cmocka_unit_test(few_bits_in_sixteen_keep_their_contrast),
        cmocka_unit_test(a_dark_picture_widened_to_sixteen_bits_stays_dark),
        cmocka_unit_test(heeds_exif_before_or_after_the_pixels),
        cmocka_unit_test(a_file_cut_before_its_last_chunk_is_an_error),
        cmocka_unit_test(encodes_without_loss_and_is_read_by_content),
        cmocka_unit_test(refuses_a_side_past_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
