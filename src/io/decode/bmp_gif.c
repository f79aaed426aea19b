/* BMP and GIF through stb_image. It takes the end of a file for zeros, so it reads through
 * callbacks that notice when it asks for more. */
#include <stb_image.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/decode/decode.h"
#include "io/raster.h"

typedef struct {
    MappedFile file;
    size_t position;
    bool ran_out;
} Stream;

static int on_read(void *user, char *bytes, int size) {
    Stream *stream = user;
    const size_t count = MIN((size_t)size, stream->file.size - stream->position);
    memcpy(bytes, stream->file.bytes + stream->position, count);
    stream->position += count;
    stream->ran_out |= count == 0;
    return (int)count;
}

static void on_skip(void *user, int count) {
    Stream *stream = user;
    stream->position = MIN(stream->position + (size_t)count, stream->file.size);
}

static int on_ask_for_end(void *user) {
    const Stream *stream = user;
    return stream->position == stream->file.size;
}

static const stbi_io_callbacks CALLBACKS = {on_read, on_skip, on_ask_for_end};

static pith_status convert(const uint8_t *rgba, int height, int width, Decoding *decoding) {
    TRY(image_create(height, width, &decoding->image));
    raster_to_rgb(&(Raster){rgba, SAMPLE_BYTE, .channels = 4}, &decoding->image);
    return PITH_OK;
}

static size_t palette_bytes(uint8_t flags) {
    return flags & 0x80 ? (size_t)6 << (flags & 7) : 0;
}

/* stb_image would decode every frame to count them, so this steps over the file's blocks (GIF89a,
 * sections 18 to 26). Each ends with runs of data, which begin with their lengths. */
static int count_gif_frames(MappedFile file) {
    enum { SCREEN_BYTES = 13, SCREEN_FLAGS = 10, FRAME_BYTES = 11, FRAME_FLAGS = 9 };
    int frames = 0;
    size_t at = SCREEN_BYTES + palette_bytes(file.bytes[SCREEN_FLAGS]);
    for (; at + FRAME_BYTES < file.size && frames < INT_MAX; at++) {
        const bool is_frame = file.bytes[at] == ',';
        if (!is_frame && file.bytes[at] != '!')
            break;
        frames += is_frame;
        at += is_frame ? FRAME_BYTES + palette_bytes(file.bytes[at + FRAME_FLAGS]) : 2;
        while (at < file.size && file.bytes[at])
            at += 1U + file.bytes[at];
    }
    return frames;
}

pith_status decode_bmp_or_gif(Arena *arena, Decoding *decoding) {
    static const char UNREADABLE[] = "it is damaged, or a BMP file that is compressed";
    int height, width, channels;
    Stream header = {.file = decoding->file}, stream = header;
    if (!stbi_info_from_callbacks(&CALLBACKS, &header, &width, &height, &channels))
        return decoding_fail(decoding, UNREADABLE);
    /* A BMP file's height is negative if its top row comes first. */
    TRY(decoding_check_size(decoding, (uint32_t)llabs(height), (uint32_t)width));
    uint8_t *rgba = stbi_load_from_callbacks(&CALLBACKS, &stream, &width, &height, &channels, 4);
    const pith_status status =
        rgba && !stream.ran_out
            ? convert(rgba, height, width, decoding)
            : decoding_fail(decoding, stream.ran_out ? "it is truncated" : UNREADABLE);
    stbi_image_free(rgba);
    if (status == PITH_OK && decoding->file.bytes[0] == 'G')
        decoding->frame.count = count_gif_frames(decoding->file);
    return status;
}
