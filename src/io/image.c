/* Tells a file's format and hands it to that format's decoder. Formats without a decoder are in the
 * table too, so that their files are refused by name and not passed over. */
#include "io/image.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "io/decoder.h"
#include "io/exif.h"

/* In a signature, '?' stands for any byte and '_' for a zero. */
typedef struct {
    const char *name;
    const char *file_names;    /* a pattern for fnmatch */
    size_t offset;             /* of the signatures */
    const char *signatures[5]; /* ends with NULL */
    pith_status (*decode)(Decoding *decoding);
} Format;

/* DICOM is first because its preamble may be another format's header. */
static const Format FORMATS[] = {
    {"DICOM", "*.@(dcm|dicom)", 128, {"DICM"}, NULL},
    {"JPEG", "*.@(jpg|jpeg|jpe|jfif)", 0, {"\xFF\xD8\xFF"}, decode_jpeg},
    {"PNG", "*.png", 0, {"\x89PNG"}, decode_png},
    {"TIFF", "*.@(tif|tiff)", 0, {"II*_", "MM_*", "II+_", "MM_+"}, NULL},
    {"WebP", "*.webp", 0, {"RIFF????WEBP"}, NULL},
    {"BMP", "*.bmp", 0, {"BM????____"}, NULL},
    {"GIF", "*.gif", 0, {"GIF87a", "GIF89a"}, NULL},
    {"PGM", "*.pgm", 0, {"P5\n", "P2\n"}, NULL},
    {"PPM", "*.@(ppm|pbm|pnm)", 0, {"P6\n", "P3\n", "P4\n"}, NULL},
    {"AVIF", "*.avif", 4, {"ftypavif"}, NULL},
    {"HEIC", "*.@(heic|heif)", 4, {"ftypheic", "ftypheix", "ftypmif1"}, NULL},
    {"JPEG 2000", "*.@(jp2|j2k)", 0, {"___\x0CjP  ", "\xFF\x4F\xFF\x51"}, NULL},
    {"JPEG XL", "*.jxl", 0, {"___\x0CJXL "}, NULL},
    {"NIfTI", "*.nii?(.gz)", 344, {"n+1_"}, NULL},
};

static bool has_signature(MappedFile file, size_t offset, const char *signature) {
    if (file.size < offset + strlen(signature))
        return false;
    for (const uint8_t *byte = file.bytes + offset; *signature; signature++, byte++)
        if (*signature != '?' && *byte != (*signature == '_' ? 0 : (uint8_t)*signature))
            return false;
    return true;
}

static const Format *format_by_content(MappedFile file) {
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        for (const char *const *signature = format->signatures; *signature; signature++)
            if (has_signature(file, format->offset, *signature))
                return format;
    return NULL;
}

static const Format *format_by_name(const char *path) {
    const char *slash = strrchr(path, '/');
    for (const Format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (fnmatch(format->file_names, slash ? slash + 1 : path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return format;
    return NULL;
}

static const Format *format_of_file(const char *path) {
    MappedFile file;
    if (file_map(path, &file) != PITH_OK)
        return NULL;
    const Format *format = format_by_content(file);
    file_unmap(&file);
    return format;
}

bool is_image_name(const char *path) {
    return format_by_name(path) != NULL;
}

bool is_image_file(const char *path) {
    return format_by_name(path) || format_of_file(path);
}

pith_status image_create(int height, int width, Image *image) {
    *image = (Image){height, width, malloc(image_bytes(height, width))};
    if (!image->pixels)
        return FAIL(PITH_NO_MEMORY, "out of memory for an image of %d x %d pixels", width, height);
    return PITH_OK;
}

void image_free(Image *image) {
    free(image->pixels);
    *image = (Image){0};
}

void grey_to_rgb(const uint8_t *grey, size_t pixels, uint8_t *rgb) {
    for (size_t i = pixels; i-- > 0;)
        memset(rgb + 3 * i, grey[i], 3);
}

uint64_t image_hash(const Image *image) {
    return XXH3_64bits_withSeed(image->pixels, image_bytes(image->height, image->width),
                                (uint64_t)image->height << 32 | (uint64_t)image->width);
}

pith_status decoding_check_size(const Decoding *decoding, uint32_t height, uint32_t width) {
    if (MAX(height, width) <= MAX_IMAGE_SIDE && (uint64_t)height * width <= MAX_IMAGE_PIXELS)
        return PITH_OK;
    return FAIL(PITH_BAD_INPUT,
                "%s: %u x %u pixels is past the limit of %d megapixels and %d a side; "
                "scale it down",
                decoding->path, width, height, MAX_IMAGE_PIXELS / 1000000, MAX_IMAGE_SIDE);
}

pith_status decoding_fail(const Decoding *decoding, const char *format, const char *cause) {
    return FAIL(PITH_BAD_INPUT, "%s: cannot decode this %s file (%s); replace or remove it",
                decoding->path, format, cause);
}

static pith_status decode(Decoding *decoding) {
    const char *path = decoding->path;
    if (decoding->file.size == 0)
        return FAIL(PITH_BAD_INPUT, "%s: the file is empty; replace or remove it", path);
    const Format *format = format_by_content(decoding->file);
    if (format && format->decode) {
        TRY(format->decode(decoding));
        return exif_make_upright(&decoding->image, decoding->orientation);
    }
    format = format ? format : format_by_name(path);
    if (format && !format->decode)
        return FAIL(PITH_BAD_INPUT, "%s: %s images are not supported; convert it to PNG or JPEG",
                    path, format->name);
    return FAIL(PITH_BAD_INPUT, "%s: not a JPEG or PNG image; replace or remove it", path);
}

pith_status image_read(const char *path, Image *image) {
    *image = (Image){0};
    Decoding decoding = {.path = path};
    TRY(file_map(path, &decoding.file));
    pith_status status = decode(&decoding);
    file_unmap(&decoding.file);
    if (status != PITH_OK)
        image_free(&decoding.image);
    *image = decoding.image;
    return status;
}
