#include "support/pictures.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "support/check.h"

Image picture_noise(uint64_t seed, int height, int width) {
    Image image;
    assert_ok(image_create(height, width, &image));
    Random random = random_stream(seed, "picture", 0, 0);
    for (size_t i = 0; i < image_bytes(height, width); i++)
        image.pixels[i] = (uint8_t)random_bits(&random);
    return image;
}

Image picture_ramps(int height, int width) {
    Image image;
    assert_ok(image_create(height, width, &image));
    uint8_t *pixel = image.pixels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            *pixel++ = (uint8_t)(255 * x / MAX(width - 1, 1));
            *pixel++ = (uint8_t)(255 * y / MAX(height - 1, 1));
            *pixel++ = 128;
        }
    return image;
}

void bytes_save(const char *path, const void *bytes, size_t size) {
    remove(path); /* ext4 flushes a file that is overwritten */
    FILE *file = fopen(path, "wbe");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void picture_save(const char *path, Image image) {
    const char *extension = strrchr(path, '.');
    Arena arena = {0};
    uint8_t *bytes;
    size_t size;
    if (extension && strcmp(extension, ".jpg") == 0)
        assert_ok(image_encode_jpeg(&arena, &image, &bytes, &size));
    else
        assert_ok(image_encode_png(&arena, &image, &bytes, &size));
    bytes_save(path, bytes, size);
    arena_free(&arena);
    image_free(&image);
}

void pictures_fill(const char *folder, int count) {
    static uint64_t next_seed = 1U << 20;
    scratch_path("%s/", folder); /* makes it, even for no images */
    for (int i = 0; i < count; i++)
        picture_save(scratch_path("%s/%d.png", folder, i), picture_noise(next_seed++, 4, 5));
}

static void log_notice(void *user, const char *line) {
    NoticeLog *log = user;
    size_t used = strlen(log->text);
    snprintf(log->text + used, sizeof log->text - used, "%s\n", line);
    log->count++;
}

const pith_monitor *notice_log_start(NoticeLog *log) {
    *log = (NoticeLog){.monitor = {.notice = log_notice, .user = log}};
    return &log->monitor;
}
