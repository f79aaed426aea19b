#include "io/raster.h"

#include <math.h>

#include "base/numbers.h"

/* Wide samples that would span fewer grey levels than this sit on an offset, as Hounsfield units
 * plus 32768 do. */
enum { LEAST_LEVELS = 32 };

/* A grey level is (sample - low) * gain, rounded down. */
typedef struct {
    float low, gain;
} Scale;

static inline float sample_at(const Raster *raster, size_t index) {
    const uint8_t *bytes = raster->samples;
    if (raster->type == SAMPLE_WIDE)
        return (float)(bytes[2 * index] << 8 | bytes[2 * index + 1]);
    if (raster->type == SAMPLE_HOST_WIDE)
        return ((const uint16_t *)raster->samples)[index];
    return raster->type == SAMPLE_BYTE ? (float)bytes[index]
                                       : ((const float *)raster->samples)[index];
}

int bits_in_use(unsigned most) {
    int bits = 8;
    while (most >> bits)
        bits += 2;
    return bits;
}

static const Scale FULL_SCALES[] = {[SAMPLE_BYTE] = {0, 1},
                                    [SAMPLE_WIDE] = {0, 1.0F / 256},
                                    [SAMPLE_HOST_WIDE] = {0, 1.0F / 256},
                                    [SAMPLE_REAL] = {0, 255}};

static Scale stretch(float least, float most) {
    return most > least ? (Scale){least, 255.99F / (most - least)} : (Scale){0, 0};
}

/* From the visible samples. A picture widened from 8 bits, whose two bytes are equal, is only dark.
 */
static Scale choose_scale(const Raster *raster, size_t pixels) {
    const size_t channels = (size_t)raster->channels, colours = channels < 3 ? 1 : 3;
    float least = INFINITY, most = -INFINITY;
    bool widened = raster->type != SAMPLE_REAL;
    for (size_t at = 0; at < pixels * channels; at += channels) {
        if (channels > colours && sample_at(raster, at + colours) == 0)
            continue;
        for (size_t colour = 0; colour < colours; colour++) {
            const float sample = sample_at(raster, at + colour);
            least = isfinite(sample) ? MIN(least, sample) : least;
            most = isfinite(sample) ? MAX(most, sample) : most;
            widened = widened && (int)sample % 257 == 0;
        }
    }
    if (raster->type == SAMPLE_REAL)
        return stretch(least, most);
    if (widened)
        return FULL_SCALES[SAMPLE_WIDE];
    const float gain = ldexpf(1, 8 - bits_in_use((unsigned)most));
    return most - least > 255 && (most - least) * gain < LEAST_LEVELS ? stretch(least, most)
                                                                      : (Scale){0, gain};
}

static inline unsigned level_at(const Raster *raster, size_t index, Scale scale) {
    if (raster->type == SAMPLE_BYTE)
        return ((const uint8_t *)raster->samples)[index];
    const float level = (sample_at(raster, index) - scale.low) * scale.gain;
    return level > 0 ? (unsigned)MIN(level, 255) : 0; /* NaN is black */
}

void raster_to_rgb(const Raster *given, Image *image) {
    const Raster raster = *given; /* a copy that the pixels cannot alias */
    const size_t pixels = (size_t)image->height * (size_t)image->width;
    const size_t channels = (size_t)raster.channels, next_colour = channels < 3 ? 0 : 1;
    uint8_t *rgb = image->pixels;
    if (raster.type == SAMPLE_BYTE && channels == 1 && !raster.inverted) {
        grey_to_rgb(raster.samples, pixels, rgb);
        return;
    }
    const Scale full = FULL_SCALES[raster.type];
    const Scale scale = raster.type == SAMPLE_BYTE ? full : choose_scale(&raster, pixels);
    for (size_t at = 0; at < pixels * channels; at += channels) {
        const unsigned alpha = channels % 2 ? 255 : level_at(&raster, at + channels - 1, full);
        for (size_t colour = 0; colour < 3; colour++) {
            const unsigned level = level_at(&raster, at + colour * next_colour, scale);
            unsigned ink = raster.inverted ? level : 255 - level;
            if (alpha < 255)
                ink = raster.premultiplied ? alpha - MIN(255 - ink, alpha)
                                           : (ink * alpha + 127) / 255;
            *rgb++ = (uint8_t)(255 - ink);
        }
    }
}
