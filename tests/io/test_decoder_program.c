/* The formats that `pith-decode` reads, on files written byte by byte. */
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "data/dataset.h"
#include "support/check.h"
#include "support/pictures.h"

static struct {
    uint8_t bytes[4096];
    size_t size;
} file;

static void put(const void *bytes, size_t size) {
    memcpy(file.bytes + file.size, bytes, size);
    file.size += size;
}

static void put_number(uint32_t number, int bytes) {
    for (int i = 0; i < bytes; i++)
        file.bytes[file.size++] = (uint8_t)(number >> 8 * i);
}

static pith_status read_start(size_t size, Image *image, Frame *frame) {
    const char *path = scratch_path("scan");
    bytes_save(path, file.bytes, size);
    return image_read_frame(path, image, frame);
}

/* The first channel of each pixel. */
#define assert_greys(...) check_greys((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static Frame check_greys(const uint8_t *greys, size_t count) {
    Image image;
    Frame frame;
    assert_ok(read_start(file.size, &image, &frame));
    assert_int_equal(image.height * image.width, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(image.pixels[3 * i], greys[i]);
    image_free(&image);
    return frame;
}

static void assert_refused(size_t size, const char *cause) {
    Image image;
    Frame frame;
    assert_fails(read_start(size, &image, &frame), PITH_BAD_INPUT, cause);
}

/* Explicit and little-endian. */
static void put_element(uint32_t tag, const char *type, const void *value, size_t size) {
    const bool is_long = type[0] == 'O';
    put_number(tag >> 16, 2);
    put_number(tag, 2);
    put(type, 2);
    put_number(0, is_long ? 2 : 0);
    put_number((uint32_t)ROUND_UP(size, 2), is_long ? 4 : 2);
    put(value, size);
    put_number(type[0] == 'U' ? 0 : ' ', (int)(size % 2));
}

static void put_text(uint32_t tag, const char *type, const char *text) {
    if (text)
        put_element(tag, type, text, strlen(text));
}

static void put_word(uint32_t tag, int word) {
    put_element(tag, "US", &(uint16_t){(uint16_t)word}, 2);
}

typedef struct {
    const char *colours, *frames, *centre, *width, *intercept, *slope, *function, *patient;
    int is_signed, rows;
} Scan;

/* Frames of 2 x 2 pixels in 12 bits. Without `values`, it is no image. */
static void write_dicom(Scan scan, const int16_t *values, size_t count) {
    memset(&file, 0, sizeof file);
    file.size = 128;
    put("DICM", 4);
    put_element(0x00020000, "UL", &(uint32_t){28}, 4);
    put_text(0x00020010, "UI", "1.2.840.10008.1.2.1");
    put_text(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.7");
    put_text(0x00100010, "PN", "Doe^Jane");
    put_text(0x00100020, "LO", scan.patient);
    if (!values)
        return;
    put_word(0x00280002, 1);
    put_text(0x00280004, "CS", scan.colours ? scan.colours : "MONOCHROME2");
    put_text(0x00280008, "IS", scan.frames);
    put_word(0x00280010, scan.rows ? scan.rows : 2);
    put_word(0x00280011, scan.rows ? scan.rows : 2);
    put_word(0x00280100, 16);
    put_word(0x00280101, 12);
    put_word(0x00280102, 11);
    put_word(0x00280103, scan.is_signed);
    put_text(0x00281050, "DS", scan.centre);
    put_text(0x00281051, "DS", scan.width);
    put_text(0x00281052, "DS", scan.intercept);
    put_text(0x00281053, "DS", scan.slope);
    put_text(0x00281056, "CS", scan.function);
    put_element(0x7FE00010, "OW", values, 2 * count);
}

static const int16_t RAMP[] = {100, 200, 400, 600};

static void dicom_is_shown_as_a_viewer_shows_it(void **state) {
    write_dicom((Scan){0}, RAMP, 4);
    assert_greys(0, 51, 153, 255);
    write_dicom((Scan){.colours = "MONOCHROME1"}, RAMP, 4);
    assert_greys(255, 204, 102, 0);
    write_dicom((Scan){.centre = "278\\40", .width = "256\\80"}, RAMP, 4);
    assert_greys(0, 50, 250, 255);
    write_dicom((Scan){.centre = "128", .width = "256", .intercept = "-50", .slope = "0.5"}, RAMP,
                4);
    assert_greys(0, 50, 150, 250);
    write_dicom((Scan){.centre = "300", .width = "400", .function = "SIGMOID"}, RAMP, 4);
    assert_greys(30, 69, 186, 243);
    write_dicom((Scan){.is_signed = 1}, (int16_t[]){-300, -200, 0, 200}, 4);
    assert_greys(0, 51, 153, 255);
}

static void of_several_frames_the_middle_one_is_taken(void **state) {
    write_dicom((Scan){.frames = "3"}, (int16_t[]){0, 0, 0, 9, 0, 9, 0, 0, 9, 0, 0, 0}, 12);
    const Frame frame = assert_greys(0, 255, 0, 0);
    static NoticeLog notices;
    frame_report(notice_log_start(&notices), "x", frame);
    assert_string_equal(notices.text, "x: it holds 3 frames; took frame 2\n");
}

static void dicom_without_its_pixels_is_refused(void **state) {
    write_dicom((Scan){0}, NULL, 0);
    assert_refused(file.size, "no image");
    write_dicom((Scan){0}, RAMP, 3);
    assert_refused(file.size, "truncated");
    write_dicom((Scan){.rows = 60000}, RAMP, 4);
    assert_refused(file.size, "past the limit");
}

/* GDCM aborts on several of these. */
static void dicom_cut_anywhere_is_an_error_and_the_next_file_is_read(void **state) {
    write_dicom((Scan){0}, RAMP, 4);
    for (size_t size = file.size - 1; size > 132; size -= file.size - size < 8 ? 2 : 23) {
        assert_refused(size, "DICOM");
        assert_null(strstr(pith_error_message(), "Doe"));
    }
    assert_greys(0, 51, 153, 255);
}

static void threads_decode_side_by_side(void **state) {
    const char *path = scratch_path("shared.dcm");
    write_dicom((Scan){0}, RAMP, 4);
    bytes_save(path, file.bytes, file.size);
    int right = 0;
#pragma omp parallel for num_threads(3) reduction(+ : right)
    for (int i = 0; i < 60; i++) {
        Image image;
        right += image_read(path, &image) == PITH_OK && image.pixels[3] == 51;
        image_free(&image);
    }
    assert_int_equal(right, 60);
}

static void splits_keep_the_patients_of_dicom_files_whole(void **state) {
    static const char *const PATIENTS[] = {"Ann", "Bea", "Cy", "Di", "Eve", "Flo"};
    for (int i = 0; i < 18; i++) {
        write_dicom((Scan){.patient = PATIENTS[i / 3]}, (int16_t[]){0, 255, (int16_t)i, 0}, 4);
        bytes_save(scratch_path("ward/%d/%d.dcm", i / 9, i), file.bytes, file.size);
    }
    Dataset dataset;
    DatasetOptions options = {scratch_path("ward"), .val.fraction = {true, 0.25}};
    assert_ok(dataset_open(&options, &dataset));
    assert_non_null(strstr(dataset.grouped_by, "DICOM"));
    assert_int_equal(dataset.parts[PART_VAL].count, 6);
    dataset_close(&dataset);
    options.reading.group_column = "none";
    assert_ok(dataset_open(&options, &dataset));
    assert_int_equal(dataset.parts[PART_VAL].count, 5);
    dataset_close(&dataset);
}

static void tiff_keeps_twelve_bits_and_its_orientation(void **state) {
    const uint32_t tags[][2] = {{256, 3}, {257, 1},   {258, 16}, {259, 1},
                                {262, 1}, {273, 110}, {274, 2},  {279, 6}};
    file.size = 0;
    put("II*\0\x08\0\0\0\x08\0", 10);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        put_number(tags[i][0] | 3 << 16, 4);
        put_number(1, 4);
        put_number(tags[i][1], 4);
    }
    put_number(0, 4);
    put("\x10\0\0\x08\xFF\x0F", 6);
    assert_greys(255, 128, 1);
    assert_refused(file.size - 1, "TIFF");
}

static void write_bmp(void) {
    const uint32_t header[] = {62, 0, 54, 40, 2, 1, 24 << 16 | 1, 0, 8, 0, 0, 0, 0};
    file.size = 0;
    put("BM", 2);
    for (size_t i = 0; i < COUNT_OF(header); i++)
        put_number(header[i], 4);
    put("\x01\x02\x03\x04\x05\x06\0\0", 8);
}

static void bmp_gif_and_webp_are_whole_or_an_error(void **state) {
    static const char GIF[] = "GIF89a\2\0\1\0\x80\0\0\x09\0\0\x07\0\0" /* of two colours */
                              "!\xF9\4\1\0\0\1\0"                      /* the second clear */
                              ",\0\0\0\0\2\0\1\0\0\2\2\x44\x0A\0;";
    static const char WEBP[] =
        "RIFF\34\0\0\0WEBPVP\70L\17\0\0\0\57\1\0\0\0\7\20\105\211\376\7\42\242\377\1\0";
    write_bmp();
    assert_greys(3, 6);
    assert_refused(file.size - 3, "truncated");
    file.size = 0;
    put(GIF, sizeof GIF - 1);
    assert_greys(9, 255);
    assert_refused(file.size - 3, "truncated");
    file.size = 0;
    put(WEBP, sizeof WEBP - 1);
    assert_greys(40, 40);
    assert_refused(file.size - 3, "WebP");
}

static void an_animated_gif_tells_how_many_frames_it_has(void **state) {
    static const char START[] = "GIF89a\2\0\1\0\x80\0\0\x09\0\0\x07\0\0!\xFE\2,,\0";
    static const char FRAME[] = "!\xF9\4\0\0\0\0\0,\0\0\0\0\2\0\1\0\x80,,,,,,\2\2\x44\x0A\0";
    for (int frames = 1; frames <= 3; frames++) {
        file.size = 0;
        put(START, sizeof START - 1);
        for (int i = 0; i < frames; i++)
            put(FRAME, sizeof FRAME - 1);
        put(";", 1);
        Image image;
        Frame frame;
        assert_ok(read_start(file.size, &image, &frame));
        assert_int_equal(frame.count, frames);
        image_free(&image);
    }
}

static void changed_bytes_give_an_image_or_an_error(void **state) {
    Random random = random_stream(1, "damage", 0, 0);
    for (int trial = 0; trial < 40; trial++) {
        write_dicom((Scan){.centre = "278", .width = "256"}, RAMP, 4);
        file.bytes[132 + random_below(&random, file.size - 132)] ^= 1U << random_below(&random, 4);
        Image image;
        Frame frame;
        const pith_status status = read_start(file.size, &image, &frame);
        assert_int_equal(status, image.pixels ? PITH_OK : PITH_BAD_INPUT);
        image_free(&image);
    }
}

int main(void) {
    Image image;
    Frame frame;
    write_bmp();
    if (read_start(file.size, &image, &frame) == PITH_UNSUPPORTED)
        return 77; /* built without it */
    image_free(&image);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dicom_is_shown_as_a_viewer_shows_it),
        cmocka_unit_test(of_several_frames_the_middle_one_is_taken),
        cmocka_unit_test(dicom_without_its_pixels_is_refused),
        cmocka_unit_test(dicom_cut_anywhere_is_an_error_and_the_next_file_is_read),
        cmocka_unit_test(threads_decode_side_by_side),
        cmocka_unit_test(splits_keep_the_patients_of_dicom_files_whole),
        cmocka_unit_test(tiff_keeps_twelve_bits_and_its_orientation),
        cmocka_unit_test(bmp_gif_and_webp_are_whole_or_an_error),
        cmocka_unit_test(an_animated_gif_tells_how_many_frames_it_has),
        cmocka_unit_test(changed_bytes_give_an_image_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
