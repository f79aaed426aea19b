/* Writing PNG through libpng. One filter and run-length coding give photos a larger file than its
 * defaults, in a fraction of the time; at those, a picture would cost more than explaining it. */
#include <png.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "io/image.h"

typedef struct {
    uint8_t *bytes;
    size_t size, room;
} Output;

static void on_error(png_structp png, const char *cause) {
    error_set("cannot encode a PNG image: %s", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *cause) {} /* libpng's own would print */

static void on_write(png_structp png, png_bytep bytes, size_t size) {
    Output *output = png_get_io_ptr(png);
    if (size > output->room - output->size)
        png_error(png, "it is larger than it can be");
    memcpy(output->bytes + output->size, bytes, size);
    output->size += size;
}

static void on_flush(png_structp png) {}

static pith_status encode(png_structp png, png_infop info, const Image *image, Output *output) {
    if (setjmp(png_jmpbuf(png)))
        return PITH_BAD_INPUT;
    png_set_write_fn(png, output, on_write, on_flush);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height, 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_SUB);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < image->height; y++)
        png_write_row(png, image->pixels + image_bytes(y, image->width));
    png_write_end(png, info);
    return PITH_OK;
}

pith_status image_encode_png(Arena *arena, const Image *image, uint8_t **bytes, size_t *size) {
    const png_image shape = {.width = (png_uint_32)image->width,
                             .height = (png_uint_32)image->height,
                             .format = PNG_FORMAT_RGB};
    Output output = {.room = PNG_IMAGE_PNG_SIZE_MAX(shape)};
    TRY_NEW(arena, output.bytes, output.room);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    pith_status status = info ? encode(png, info, image, &output) : FAIL_NO_MEMORY();
    png_destroy_write_struct(&png, &info);
    *bytes = output.bytes;
    *size = output.size;
    return status;
}

pith_status image_write_png(const Image *image, const char *path) {
    Arena arena = {0};
    uint8_t *bytes;
    size_t size;
    pith_status status = image_encode_png(&arena, image, &bytes, &size);
    if (status == PITH_OK)
        status = file_write(path, bytes, size);
    arena_free(&arena);
    return status;
}
