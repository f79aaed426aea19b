#include "io/decoder.h"

#include "base/numbers.h"

pith_status decoding_check_size(const Decoding *decoding, uint32_t height, uint32_t width) {
    if (!height || !width)
        return decoding_fail(decoding, "it has no pixels");
    if (MAX(height, width) <= MAX_IMAGE_SIDE && (uint64_t)height * width <= MAX_IMAGE_PIXELS)
        return PITH_OK;
    return FAIL(PITH_BAD_INPUT,
                "%s: %u x %u pixels is past the limit of %d megapixels and %d a side; "
                "scale it down",
                decoding->path, width, height, MAX_IMAGE_PIXELS / 1000000, MAX_IMAGE_SIDE);
}
