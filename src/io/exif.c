#include "io/exif.h"

#include <errno.h>
#include <libexif/exif-data.h> /* defines MIN too */
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCK = 65534 }; /* libexif reads no further */

static int read_orientation(ExifData *data) {
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        return exif_get_short(entry->data, exif_data_get_byte_order(data));
    if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
        return exif_get_slong(entry->data, exif_data_get_byte_order(data));
    return 0;
}

int exif_orientation(const uint8_t *bytes, size_t size) {
    const size_t prefix = sizeof EXIF_PREFIX;
    size_t skipped = size >= prefix && memcmp(bytes, EXIF_PREFIX, prefix) == 0 ? prefix : 0;
    size = MIN(size - skipped, MAX_BLOCK);
    errno = 0; /* libexif leaves out an entry that it has no memory for */
    uint8_t *block = malloc(prefix + size);
    ExifData *data = exif_data_new();
    int orientation = 0;
    if (block && data) {
        memcpy(block, EXIF_PREFIX, prefix);
        memcpy(block + prefix, bytes + skipped, size);
        exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION); /* adds defaults */
        exif_data_load_data(data, block, (unsigned)(prefix + size));
        orientation = read_orientation(data);
    }
    if (orientation < 1)
        orientation = errno == ENOMEM ? EXIF_LACKED_MEMORY : 0;
    exif_data_unref(data);
    free(block);
    return orientation;
}

/* Pixel (y, x) of `upright` is `origin[y * down + x * across]`. Columns go in bands, so that a
 * quarter turn reads from the cache. */
static void copy_turned(const uint8_t *origin, ptrdiff_t down, ptrdiff_t across, Image *upright) {
    enum { BAND = 64 };
    for (int left = 0; left < upright->width; left += BAND)
        for (int y = 0; y < upright->height; y++) {
            uint8_t *row = upright->pixels + image_bytes(y, upright->width);
            for (int x = left; x < MIN(left + BAND, upright->width); x++)
                memcpy(row + 3 * x, origin + y * down + x * across, 3);
        }
}

pith_status exif_make_upright(Image *image, int orientation) {
    static const struct {
        bool from_right, from_bottom, transposed;
    } TURNS[] = {[2] = {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, 0, 1}};
    if (orientation == EXIF_LACKED_MEMORY)
        return FAIL_NO_MEMORY();
    if (orientation < 2 || orientation > 8)
        return PITH_OK;

    const uint8_t *origin = image->pixels;
    ptrdiff_t column = 3, row = 3 * (ptrdiff_t)image->width;
    if (TURNS[orientation].from_right) {
        origin += (image->width - 1) * column;
        column = -column;
    }
    if (TURNS[orientation].from_bottom) {
        origin += (image->height - 1) * row;
        row = -row;
    }
    Image upright;
    if (TURNS[orientation].transposed) {
        TRY(image_create(image->width, image->height, &upright));
        copy_turned(origin, column, row, &upright);
    } else {
        TRY(image_create(image->height, image->width, &upright));
        copy_turned(origin, row, column, &upright);
    }
    image_free(image);
    *image = upright;
    return PITH_OK;
}
