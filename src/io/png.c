/* PNG through libpng. Samples are taken as stored, without gamma or a colour profile, as Pillow
 * takes them. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "io/decoder.h"
#include "io/exif.h"
#include "io/raster.h"

typedef struct {
    Decoding *decoding;
    size_t position;
    png_structp png;
    png_infop info;
    char cause[128];
    bool lacked_memory;

    Raster raster;
    Arena arena;
} Reader;

static void on_error(png_structp png, const char *cause) {
    Reader *reader = png_get_error_ptr(png);
    snprintf(reader->cause, sizeof reader->cause, "%s", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *cause) {}

/* Without memory for a chunk, such as the one with the orientation, libpng only warns. */
static void *allocate(png_structp png, png_alloc_size_t size) {
    void *memory = malloc(size);
    ((Reader *)png_get_mem_ptr(png))->lacked_memory |= !memory;
    return memory;
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
    Reader *reader = png_get_io_ptr(png);
    const MappedFile *file = &reader->decoding->file;
    if (size > file->size - reader->position)
        png_error(png, "it is truncated");
    memcpy(bytes, file->bytes + reader->position, size);
    reader->position += size;
}

static pith_status read_header(Reader *reader) {
    png_structp png = reader->png;
    png_set_read_fn(png, reader, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);         /* ours are tighter */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* text and profiles */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, reader->info);
    uint32_t height = png_get_image_height(png, reader->info);
    uint32_t width = png_get_image_width(png, reader->info);
    TRY(decoding_check_size(reader->decoding, height, width));
    return image_create((int)height, (int)width, &reader->decoding->image);
}

static pith_status read_samples(Reader *reader) {
    png_structp png = reader->png;
    Image *image = &reader->decoding->image;
    png_set_expand(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, reader->info);
    const size_t row_bytes = png_get_rowbytes(png, reader->info);
    const bool is_wide = png_get_bit_depth(png, reader->info) == 16;
    const int channels = png_get_channels(png, reader->info);

    uint8_t *samples = image->pixels;
    if (channels != 3 || is_wide)
        TRY_NEW(&reader->arena, samples, row_bytes * (size_t)image->height);
    reader->raster = (Raster){samples, is_wide ? SAMPLE_WIDE : SAMPLE_BYTE, .channels = channels};
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->height; y++)
            png_read_row(png, samples + (size_t)y * row_bytes, NULL);
    return PITH_OK;
}

static pith_status read_pixels(Reader *reader) {
    if (setjmp(png_jmpbuf(reader->png)))
        return decoding_fail(reader->decoding, reader->cause);
    TRY(read_header(reader));
    return read_samples(reader);
}

/* EXIF may follow the pixels. They are whole by now, so a fault in the rest does no harm. */
static int read_orientation(Reader *reader) {
    if (!setjmp(png_jmpbuf(reader->png)))
        png_read_end(reader->png, reader->info);
    png_uint_32 size;
    png_bytep exif;
    return png_get_eXIf_1(reader->png, reader->info, &size, &exif) ? exif_orientation(exif, size)
                                                                   : 0;
}

static pith_status read_image(Reader *reader) {
    if (!reader->info)
        return decoding_lacks_memory(reader->decoding);
    TRY(read_pixels(reader));
    reader->decoding->orientation = read_orientation(reader);
    Image *image = &reader->decoding->image;
    if (reader->raster.samples != image->pixels)
        raster_to_rgb(&reader->raster, image);
    return PITH_OK;
}

pith_status decode_png(Decoding *decoding) {
    Reader reader = {.decoding = decoding};
    reader.png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning,
                                          &reader, allocate, NULL);
    reader.info = png_create_info_struct(reader.png);
    pith_status status = read_image(&reader);
    png_destroy_read_struct(&reader.png, &reader.info, NULL);
    arena_free(&reader.arena);
    return reader.lacked_memory ? decoding_lacks_memory(decoding) : status;
}
