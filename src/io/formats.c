/* Tells a file's format and hands it to that format's decoder. Formats without a decoder are in the
 * table too, so that their files are refused by name and not passed over. */
#include <ctype.h>
#include <string.h>

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/pattern.h"
#include "io/decoder.h"
#include "io/exif.h"

/* In a signature, '?' stands for any byte '_' for a zero, and '~' for a line's end or a space and a
 * digit. */
typedef struct {
    const char *name;
    const char *file_names;    /* for base/pattern.h */
    size_t offset;             /* of the signatures */
    const char *signatures[7]; /* ends with NULL */
    pith_status (*decode)(Decoding *decoding);
} Format;

/* DICOM is first because its preamble may be another format's header. */
static const Format FORMATS[] = {
    {"DICOM", "*.dcm|*.dicom", 128, {"DICM"}, decode_apart},
    {"DICOM",
     "",
     0,
     {"\x08_\x05_", "\x08_\x08_", "\x08___\x04___", "\x08___UL", "\x02___UL"},
     decode_apart}, /* without a preamble */
    {"JPEG", "*.jpg|*.jpeg|*.jpe|*.jfif", 0, {"\xFF\xD8\xFF"}, decode_jpeg},
    {"PNG", "*.png", 0, {"\x89PNG"}, decode_png},
    {"TIFF", "*.tif|*.tiff", 0, {"II*_", "MM_*", "II+_", "MM_+"}, decode_apart},
    {"WebP", "*.webp", 0, {"RIFF????WEBP"}, decode_apart},
    {"BMP", "*.bmp", 0, {"BM????____"}, decode_apart},
    {"GIF", "*.gif", 0, {"GIF87a", "GIF89a"}, decode_apart},
    {"PNM", "*.pgm|*.ppm|*.pbm|*.pnm", 0, {"P1~", "P2~", "P3~", "P4~", "P5~", "P6~"}, decode_pnm},
    {"AVIF", "*.avif", 4, {"ftypavif"}, NULL},
    {"HEIC", "*.heic|*.heif", 4, {"ftypheic", "ftypheix", "ftypmif1"}, NULL},
    {"JPEG 2000", "*.jp2|*.j2k", 0, {"___\x0CjP  ", "\xFF\x4F\xFF\x51"}, NULL},
    {"JPEG XL", "*.jxl", 0, {"___\x0CJXL "}, NULL},
    {"NIfTI", "*.nii|*.nii.gz", 344, {"n+1_"}, NULL},
};

static bool matches(const uint8_t *byte, char wanted) {
    if (wanted == '~')
        return byte[0] == '\n' || byte[0] == '\r' || (byte[0] == ' ' && isdigit(byte[1]));
    return wanted == '?' || *byte == (wanted == '_' ? 0 : (uint8_t)wanted);
}

static bool has_signature(MappedFile file, size_t offset, const char *signature) {
    if (file.size < offset + strlen(signature) + (strchr(signature, '~') != NULL))
        return false;
    for (const uint8_t *byte = file.bytes + offset; *signature; signature++, byte++)
        if (!matches(byte, *signature))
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
        if (pattern_matches_any_case(format->file_names, slash ? slash + 1 : path))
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

static pith_status decode(Decoding *decoding) {
    const char *path = decoding->path;
    if (decoding->file.size == 0)
        return FAIL(PITH_BAD_INPUT, "%s: the file is empty; replace or remove it", path);
    const Format *format = format_by_content(decoding->file);
    if (format && format->decode) {
        decoding->format = format->name;
        TRY(format->decode(decoding));
        return exif_make_upright(&decoding->image, decoding->orientation);
    }
    format = format ? format : format_by_name(path);
    if (format && !format->decode)
        return FAIL(PITH_BAD_INPUT, "%s: %s images are not supported; convert it to PNG or JPEG",
                    path, format->name);
    return FAIL(PITH_BAD_INPUT, "%s: not an image in a known format; replace or remove it", path);
}

pith_status image_read_frame(const char *path, Image *image, Frame *frame) {
    *image = (Image){0};
    *frame = (Frame){0};
    Decoding decoding = {.path = path, .location = path};
    TRY(file_map(path, &decoding.file));
    pith_status status = decode(&decoding);
    file_unmap(&decoding.file);
    if (status != PITH_OK)
        image_free(&decoding.image);
    *image = decoding.image;
    *frame = decoding.frame;
    return status;
}

pith_status image_read(const char *path, Image *image) {
    Frame frame;
    return image_read_frame(path, image, &frame);
}

void frame_report(const pith_monitor *monitor, const char *path, Frame frame) {
    if (frame.count > 1)
        monitor_notice(monitor, "%s: it holds %d frames; took frame %d", path, frame.count,
                       frame.index + 1);
}
