/* JPEG through libjpeg-turbo, with its default transform and upsampling, which are Pillow's too.
 * The library fills in what a damaged file lacks and only warns, so such warnings are errors. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h> /* its codes depend on the configuration that jpeglib.h brings */

#include "io/decoder.h"
#include "io/exif.h"

enum {
    MAX_SCANS = 500, /* each costs a pass over the image; encoders write about ten */
    QUALITY = 90,
};

typedef struct {
    struct jpeg_error_mgr manager; /* first, so that the library's pointer to it leads here */
    jmp_buf escape;
    char cause[JMSG_LENGTH_MAX];
    bool may_lack_end_marker;
} Errors;

static _Noreturn void give_up(j_common_ptr codec, const char *cause) {
    Errors *errors = (Errors *)codec->err;
    snprintf(errors->cause, sizeof errors->cause, "%s", cause);
    longjmp(errors->escape, 1);
}

static void on_error(j_common_ptr codec) {
    char cause[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, cause);
    give_up(codec, cause);
}

static void on_message(j_common_ptr codec, int level) {
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
        if (!((Errors *)codec->err)->may_lack_end_marker)
            give_up(codec, "it is truncated");
        break;
    case JWRN_HIT_MARKER:
    case JWRN_MUST_RESYNC: give_up(codec, "it is truncated or damaged");
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE: give_up(codec, "it is damaged");
    default: break;
    }
}

static void on_progress(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS)
        give_up(codec, "it has too many scans");
}

static struct jpeg_error_mgr *catch_errors(Errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    return &errors->manager;
}

static int find_orientation(j_decompress_ptr codec) {
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof EXIF_PREFIX &&
            memcmp(marker->data, EXIF_PREFIX, sizeof EXIF_PREFIX) == 0)
            return exif_orientation(marker->data, marker->data_length);
    return 0;
}

/* Inks are stored inverted, as Adobe's programs write them: 255 is none. */
static void inks_to_rgb(const uint8_t *inks, int width, uint8_t *rgb) {
    for (int x = 0; x < width; x++, inks += 4)
        for (int channel = 0; channel < 3; channel++)
            *rgb++ = (uint8_t)((inks[channel] * inks[3] + 127) / 255);
}

static void read_rows(j_decompress_ptr codec, Image *image) {
    JSAMPARRAY inks = NULL;
    if (codec->out_color_space == JCS_CMYK)
        inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * image->width, 1);
    for (int y = 0; y < image->height; y++) {
        uint8_t *row = image->pixels + image_bytes(y, image->width);
        jpeg_read_scanlines(codec, inks ? inks : &row, 1);
        if (inks)
            inks_to_rgb(inks[0], image->width, row);
    }
}

static pith_status decompress(j_decompress_ptr codec, Errors *errors, Decoding *decoding) {
    const MappedFile *file = &decoding->file;
    struct jpeg_progress_mgr progress = {.progress_monitor = on_progress};
    if (setjmp(errors->escape))
        return errors->manager.msg_code == JERR_OUT_OF_MEMORY
                   ? decoding_lacks_memory(decoding)
                   : decoding_fail(decoding, errors->cause);
    jpeg_create_decompress(codec);
    codec->progress = &progress;
    jpeg_mem_src(codec, file->bytes, file->size);
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(codec, TRUE);
    TRY(decoding_check_size(decoding, codec->image_height, codec->image_width));
    decoding->orientation = find_orientation(codec);

    /* A lone Huffman scan warns for itself when it runs out, unless a download that broke off has
     * left zeros in place of the rest. */
    errors->may_lack_end_marker =
        !jpeg_has_multiple_scans(codec) && !codec->arith_code && file->bytes[file->size - 1] != 0;
    codec->out_color_space = codec->num_components == 4 ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(codec);
    TRY(image_create((int)codec->output_height, (int)codec->output_width, &decoding->image));
    read_rows(codec, &decoding->image);
    jpeg_finish_decompress(codec);
    return PITH_OK;
}

pith_status decode_jpeg(Decoding *decoding) {
    Errors errors = {0};
    struct jpeg_decompress_struct codec = {.err = catch_errors(&errors)};
    pith_status status = decompress(&codec, &errors, decoding);
    jpeg_destroy_decompress(&codec);
    return status;
}

static pith_status compress(j_compress_ptr codec, Errors *errors, const Image *image, FILE *out) {
    if (setjmp(errors->escape))
        return FAIL(PITH_BAD_INPUT, "cannot encode a JPEG image: %s", errors->cause);
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, out);
    codec->image_height = (JDIMENSION)image->height;
    codec->image_width = (JDIMENSION)image->width;
    codec->input_components = 3;
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < codec->image_height) {
        uint8_t *row = image->pixels + image_bytes((int)codec->next_scanline, image->width);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    return PITH_OK;
}

/* Writes to a memory stream, as jpeg_mem_dest loses its buffer when an error follows its growth. */
pith_status image_encode_jpeg(Arena *arena, const Image *image, uint8_t **bytes, size_t *size) {
    char *written = NULL;
    FILE *out = open_memstream(&written, size);
    if (!out)
        return FAIL_NO_MEMORY();
    Errors errors = {0};
    struct jpeg_compress_struct codec = {.err = catch_errors(&errors)};
    pith_status status = compress(&codec, &errors, image, out);
    jpeg_destroy_compress(&codec);
    if (fclose(out) != 0 || !written || !(*bytes = arena_allocate(arena, *size, 1)))
        status = FAIL_NO_MEMORY();
    else
        memcpy(*bytes, written, *size);
    free(written);
    return status;
}
