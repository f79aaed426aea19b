/* Two zero bytes, the element type, the number of dimensions, each size as four bytes with the
 * highest first, and the elements. zlib reads a file that is not compressed as it is. */
#include "io/idx.h"

#include <arpa/inet.h>

#include "base/file.h"
#include "io/gzip.h"
#include "io/image.h"

enum { UNSIGNED_BYTES = 0x0800, MAX_GIGABYTES = 2 };

static bool read_number(gzFile file, uint32_t *number) {
    bool whole = gzfread(number, sizeof *number, 1, file) == 1;
    *number = ntohl(*number);
    return whole;
}

static pith_status read_header(gzFile file, const char *path, int dimensions, IdxArray *array) {
    uint32_t magic = 0, sizes[IDX_IMAGES] = {1, 1, 1};
    bool valid = read_number(file, &magic) && magic == (UNSIGNED_BYTES | (uint32_t)dimensions);
    for (int i = 0; valid && i < dimensions; i++)
        valid = read_number(file, &sizes[i]) && sizes[i] > 0;
    if (!valid)
        return FAIL(PITH_BAD_INPUT, "%s: not an IDX file of %s, one byte a value; replace it", path,
                    dimensions == IDX_LABELS ? "labels" : "grey images");
    if ((double)sizes[0] * sizes[1] * sizes[2] > MAX_GIGABYTES * 1e9 ||
        (double)sizes[1] * sizes[2] > MAX_IMAGE_PIXELS || sizes[1] > MAX_IMAGE_SIDE ||
        sizes[2] > MAX_IMAGE_SIDE)
        return FAIL(PITH_BAD_INPUT,
                    "%s: %u x %u x %u values are past the limit of %d GB, or of an image's size; "
                    "use fewer or smaller images",
                    path, sizes[0], sizes[1], sizes[2], MAX_GIGABYTES);
    *array = (IdxArray){.count = (int)sizes[0], .height = (int)sizes[1], .width = (int)sizes[2]};
    return PITH_OK;
}

static pith_status read_array(Arena *arena, gzFile file, const char *path, int dimensions,
                              IdxArray *array) {
    TRY(read_header(file, path, dimensions, array));
    size_t size = (size_t)array->count * (size_t)array->height * (size_t)array->width;
    if (!gzip_could_hold(file, path, (double)size))
        return FAIL(PITH_BAD_INPUT, "%s: it is truncated or damaged; replace it", path);
    TRY_NEW(arena, array->bytes, size + 1);
    size_t read = gzfread(array->bytes, 1, size + 1, file); /* to the end, where gzip's sum is */
    int error;
    gzerror(file, &error);
    if (read != size || error != Z_OK)
        return FAIL(PITH_BAD_INPUT, "%s: %s; replace it", path,
                    read > size ? "it is longer than its header says"
                                : "it is truncated or damaged");
    return PITH_OK;
}

pith_status idx_read(Arena *arena, const char *path, int dimensions, IdxArray *array) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail_errno(path, "open");
    pith_status status = read_array(arena, file, path, dimensions, array);
    gzclose(file);
    return status;
}
