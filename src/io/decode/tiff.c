/* TIFF through libtiff. Its own conversion knows the colour spaces, but keeps only the high byte of
 * a sample and takes no floats; so deep grey and RGB images are read as stored. */
#include <endian.h>
#include <tiffio.h>

#include "base/numbers.h"
#include "io/decode/decode.h"
#include "io/raster.h"

typedef struct {
    uint32_t height, width;
    uint16_t bits, number_format, stored_channels, photometric, planar, orientation, alpha;
    uint32_t block_height, block_width; /* of a tile or a strip */
} Layout;

/* The library's message for the first thing that went wrong with this file. */
static char cause[256];

static void on_error(const char *module, const char *format, va_list arguments) {
    if (!cause[0])
        vsnprintf(cause, sizeof cause, format, arguments);
}

static pith_status fail(const Decoding *decoding) {
    return decoding_fail(decoding, cause[0] ? cause : "it is truncated or damaged");
}

static Layout read_layout(TIFF *tiff) {
    Layout layout = {.photometric = PHOTOMETRIC_MINISBLACK};
    uint16_t extras, *kinds;
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &layout.height);
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &layout.width);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &layout.photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &layout.bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &layout.number_format);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &layout.stored_channels);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &layout.planar);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &layout.orientation);
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras > 0)
        layout.alpha = kinds[0];
    layout.block_width = layout.width;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &layout.block_height);
    layout.block_height = MIN(layout.block_height, layout.height);
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &layout.block_height);
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &layout.block_width);
    }
    return layout;
}

static pith_status read_converted(Arena *arena, TIFF *tiff, const Layout *layout,
                                  const Decoding *decoding, Raster *raster) {
    const size_t count = (size_t)layout->height * layout->width;
    uint32_t *pixels;
    TRY_NEW(arena, pixels, count);
    /* Asked for the orientation that the file has, it turns nothing. */
    if (!TIFFReadRGBAImageOriented(tiff, layout->width, layout->height, pixels, layout->orientation,
                                   true))
        return fail(decoding);
    for (size_t i = 0; i < count; i++)
        pixels[i] = htole32(pixels[i]);
    *raster = (Raster){pixels, SAMPLE_BYTE, 4, .premultiplied = true};
    return PITH_OK;
}

/* Sample `index` of a row. libtiff has put whole bytes in this machine's order. */
static float number_at(const Layout *layout, const uint8_t *row, size_t index) {
    const bool is_signed = layout->number_format == SAMPLEFORMAT_INT;
    const void *at = row + index * layout->bits / 8;
    if (layout->number_format == SAMPLEFORMAT_IEEEFP)
        return layout->bits == 32 ? *(const float *)at : (float)*(const double *)at;
    switch (layout->bits) {
    case 8: return is_signed ? (float)*(const int8_t *)at : (float)*(const uint8_t *)at;
    case 16: return is_signed ? (float)*(const int16_t *)at : (float)*(const uint16_t *)at;
    case 32: return is_signed ? (float)*(const int32_t *)at : (float)*(const uint32_t *)at;
    default: break;
    }
    unsigned packed = 0;
    for (size_t bit = index * layout->bits; bit < (index + 1) * layout->bits; bit++)
        packed = packed << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return (float)packed;
}

static void store(const Layout *layout, const Raster *raster, size_t index, float number) {
    uint8_t *bytes = (uint8_t *)raster->samples;
    if (raster->type == SAMPLE_REAL) {
        ((float *)raster->samples)[index] = number;
    } else if (raster->type == SAMPLE_WIDE) {
        bytes[2 * index] = (uint8_t)((unsigned)number >> 8);
        bytes[2 * index + 1] = (uint8_t)(unsigned)number;
    } else {
        bytes[index] = (uint8_t)((unsigned)number >> (layout->bits - 8));
    }
}

typedef struct {
    uint32_t top, left;
    uint16_t plane;
    uint8_t *bytes;
    size_t row_bytes;
} Block;

static bool read_block(TIFF *tiff, const Layout *layout, Block block, const Raster *raster) {
    const uint32_t rows = MIN(layout->block_height, layout->height - block.top);
    const uint32_t columns = MIN(layout->block_width, layout->width - block.left);
    const tmsize_t size =
        TIFFIsTiled(tiff)
            ? TIFFReadTile(tiff, block.bytes, block.left, block.top, 0, block.plane)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, block.top, block.plane),
                                   block.bytes, -1);
    if (size < (tmsize_t)(rows * block.row_bytes))
        return false;
    const size_t stride = layout->planar == PLANARCONFIG_CONTIG ? layout->stored_channels : 1;
    const size_t channels = (size_t)raster->channels;
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < columns; x++)
            for (size_t channel = 0; channel < MIN(stride, channels); channel++)
                store(layout, raster,
                      ((block.top + y) * layout->width + block.left + x) * channels + block.plane +
                          channel,
                      number_at(layout, block.bytes + y * block.row_bytes, x * stride + channel));
    return true;
}

static pith_status plan_raster(Arena *arena, const Layout *layout, const Decoding *decoding,
                               Raster *raster) {
    const bool is_real = layout->number_format == SAMPLEFORMAT_IEEEFP;
    const bool is_plain =
        !is_real && layout->number_format != SAMPLEFORMAT_INT && layout->bits <= 16;
    const int bits = layout->bits, colours = layout->photometric == PHOTOMETRIC_RGB ? 3 : 1;
    const bool has_alpha = layout->alpha != EXTRASAMPLE_UNSPECIFIED && (is_plain || is_real);
    const bool is_known =
        is_real ? bits == 32 || bits == 64 : is_plain || bits == 8 || bits == 16 || bits == 32;
    if (!is_known || layout->stored_channels < colours + has_alpha)
        return decoding_fail(decoding, "its kind of samples is not supported");
    /* Some programs write RGB without saying so; other channels have no one way to be shown. */
    const bool is_rgb = layout->stored_channels == 3 && !has_alpha;
    if (colours == 1 && !is_rgb && layout->stored_channels > 2)
        return decoding_fail(decoding, "it has several channels that are not colours");
    *raster = (Raster){.type = !is_plain    ? SAMPLE_REAL
                               : bits == 16 ? SAMPLE_WIDE
                                            : SAMPLE_BYTE,
                       .channels = is_rgb ? 3 : colours + has_alpha,
                       .inverted = layout->photometric == PHOTOMETRIC_MINISWHITE,
                       .premultiplied = layout->alpha == EXTRASAMPLE_ASSOCALPHA};
    TRY_SET(raster->samples,
            arena_allocate(arena, (size_t)layout->height * layout->width * (size_t)raster->channels,
                           !is_plain    ? sizeof(float)
                           : bits == 16 ? 2
                                        : 1));
    return PITH_OK;
}

static pith_status read_stored(Arena *arena, TIFF *tiff, const Layout *layout,
                               const Decoding *decoding, Raster *raster) {
    TRY(plan_raster(arena, layout, decoding, raster));
    TRY(decoding_check_size(decoding, layout->block_height, layout->block_width));
    Block block = {
        .row_bytes = (size_t)(TIFFIsTiled(tiff) ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff))};
    TRY_NEW(arena, block.bytes, TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff));
    const int planes = layout->planar == PLANARCONFIG_CONTIG ? 1 : raster->channels;
    for (; block.plane < planes; block.plane++)
        for (block.top = 0; block.top < layout->height; block.top += layout->block_height)
            for (block.left = 0; block.left < layout->width; block.left += layout->block_width)
                if (!read_block(tiff, layout, block, raster))
                    return fail(decoding);
    return PITH_OK;
}

/* Thumbnails and the levels of a pyramid are no pages. */
static int count_pages(TIFF *tiff) {
    int pages = 1;
    while (TIFFReadDirectory(tiff)) {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        pages += !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
    }
    return pages;
}

static pith_status read_first_page(Arena *arena, TIFF *tiff, Decoding *decoding) {
    const Layout layout = read_layout(tiff);
    TRY(decoding_check_size(decoding, layout.height, layout.width));
    const bool as_stored = layout.bits >= 8 && layout.photometric <= PHOTOMETRIC_RGB;
    Raster raster;
    TRY((as_stored ? read_stored : read_converted)(arena, tiff, &layout, decoding, &raster));
    TRY(image_create((int)layout.height, (int)layout.width, &decoding->image));
    raster_to_rgb(&raster, &decoding->image);
    decoding->orientation = layout.orientation;
    decoding->frame.count = count_pages(tiff);
    return PITH_OK;
}

pith_status decode_tiff(Arena *arena, Decoding *decoding) {
    cause[0] = '\0';
    TIFFSetErrorHandler(on_error);
    TIFF *tiff = TIFFOpen(decoding->location, "r");
    if (!tiff)
        return fail(decoding);
    const pith_status status = read_first_page(arena, tiff, decoding);
    TIFFClose(tiff);
    return status;
}
