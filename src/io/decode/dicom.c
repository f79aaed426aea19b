/* Showing a DICOM frame as PS3.3 C.11 lays down: stored values go through the modality's rescale or
 * table, then the window or table of the values of interest, and last an inversion. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "io/decode/decode.h"
#include "io/decode/gdcm.h"
#include "io/raster.h"

/* What turns a modality's value into a brightness. */
typedef struct {
    const DicomFrame *frame;
    double centre, width;
    WindowFunction function;
    double table_white;
} Display;

static size_t pixels_of(const DicomFrame *frame) {
    return (size_t)frame->height * (size_t)frame->width;
}

static inline uint32_t word_at(const DicomFrame *frame, size_t index) {
    return frame->bits_allocated == 8    ? ((const uint8_t *)frame->samples)[index]
           : frame->bits_allocated == 16 ? ((const uint16_t *)frame->samples)[index]
                                         : ((const uint32_t *)frame->samples)[index];
}

/* The bits above those stored may hold an overlay. */
static inline int64_t stored_value(const DicomFrame *frame, uint32_t word) {
    const int64_t range = (int64_t)1 << frame->bits_stored, value = word & (range - 1);
    return frame->is_signed && value >= range / 2 ? value - range : value;
}

static double look_up(const DicomTable *table, double input) {
    return table->entries[(int)fmin(fmax(input - table->first_input, 0), table->count - 1)];
}

static double modality_value(const DicomFrame *frame, int64_t stored) {
    if (frame->modality.count)
        return look_up(&frame->modality, (double)stored);
    return (double)stored * (isnormal(frame->slope) ? frame->slope : 1) +
           (isfinite(frame->intercept) ? frame->intercept : 0);
}

/* From 0 to 1. */
static double brightness(const Display *display, double value) {
    if (display->frame->voi.count)
        return look_up(&display->frame->voi, value) / display->table_white;
    if (display->function == WINDOW_SIGMOID)
        return 1 / (1 + exp(-4 * (value - display->centre) / display->width));
    if (display->function == WINDOW_LINEAR_EXACT)
        return (value - display->centre) / display->width + 0.5;
    return (value - (display->centre - 0.5)) / fmax(display->width - 1, 1e-9) + 0.5;
}

static uint8_t grey_level(const Display *display, uint32_t word) {
    const DicomFrame *frame = display->frame;
    const double value = modality_value(frame, stored_value(frame, word));
    const double level = fmin(fmax(brightness(display, value), 0), 1);
    return (uint8_t)lrint(255 * (frame->is_inverted ? 1 - level : level));
}

/* Some scanners state 16 bits for a table of 12. */
static double table_white(const DicomTable *table) {
    unsigned most = 0;
    for (int i = 0; i < table->count; i++)
        most = MAX(most, table->entries[i]);
    const int used = bits_in_use(most);
    return exp2(table->bits == used - 1 && !(most >> table->bits) ? table->bits : used) - 1;
}

/* Of the stored values that are not padding. */
static void find_range(const DicomFrame *frame, int64_t *low, int64_t *high) {
    const int64_t padding = isnan(frame->padding) ? INT64_MAX : (int64_t)frame->padding;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < pixels_of(frame); i++) {
        const int64_t stored = stored_value(frame, word_at(frame, i));
        least = stored < least && stored != padding ? stored : least;
        most = stored > most && stored != padding ? stored : most;
    }
    *low = least <= most ? least : padding;
    *high = least <= most ? most : padding;
}

/* Without a window, bytes are shown as they are, and deeper values from the least to the most. */
static void span_the_values(Display *display) {
    const DicomFrame *frame = display->frame;
    int64_t low = 0, high = ((int64_t)1 << frame->bits_stored) - 1;
    if (frame->bits_stored > 8 || frame->is_signed)
        find_range(frame, &low, &high);
    const double least = fmin(modality_value(frame, low), modality_value(frame, high));
    const double most = fmax(modality_value(frame, low), modality_value(frame, high));
    display->function = WINDOW_LINEAR_EXACT;
    display->width = most > least ? most - least : 1;
    display->centre = least + display->width / 2;
}

static pith_status show_grey(Arena *arena, const DicomFrame *frame, uint8_t *rgb) {
    Display display = {frame, frame->window_centre, frame->window_width, frame->window_function,
                       table_white(&frame->voi)};
    if (!frame->voi.count && !(isfinite(display.centre) && display.width > 0))
        span_the_values(&display);
    const size_t pixels = pixels_of(frame), words = (size_t)1 << frame->bits_stored;
    if (words > pixels) {
        for (size_t i = 0; i < pixels; i++)
            rgb[i] = grey_level(&display, word_at(frame, i));
    } else {
        uint8_t *levels;
        TRY_NEW(arena, levels, words);
        for (size_t word = 0; word < words; word++)
            levels[word] = grey_level(&display, (uint32_t)word);
        for (size_t i = 0; i < pixels; i++)
            rgb[i] = levels[word_at(frame, i) & (words - 1)];
    }
    grey_to_rgb(rgb, pixels, rgb);
    return PITH_OK;
}

static uint8_t to_byte(float value) {
    return (uint8_t)(MIN(MAX(value, 0), 255) + 0.5F);
}

static void show_colour(const DicomFrame *frame, uint8_t *rgb) {
    const size_t pixels = pixels_of(frame);
    const size_t next_pixel = frame->is_planar ? 1 : 3,
                 next_channel = frame->is_planar ? pixels : 1;
    const float gain = (float)(255 / (exp2(frame->bits_stored) - 1));
    for (size_t i = 0; i < pixels; i++, rgb += 3) {
        float value[3];
        for (size_t channel = 0; channel < 3; channel++)
            value[channel] = gain * (float)word_at(frame, i * next_pixel + channel * next_channel);
        const float blue = value[1] - 128, red = value[2] - 128; /* PS3.3 C.7.6.3.1.2 */
        rgb[0] = to_byte(frame->is_ybr ? value[0] + 1.402F * red : value[0]);
        rgb[1] = to_byte(frame->is_ybr ? value[0] - 0.344136F * blue - 0.714136F * red : value[1]);
        rgb[2] = to_byte(frame->is_ybr ? value[0] + 1.772F * blue : value[2]);
    }
}

pith_status decode_dicom(Arena *arena, Decoding *decoding) {
    DicomFrame frame;
    TRY(gdcm_read(arena, decoding, &frame));
    TRY(image_create(frame.height, frame.width, &decoding->image));
    if (frame.channels == 1)
        return show_grey(arena, &frame, decoding->image.pixels);
    show_colour(&frame, decoding->image.pixels);
    return PITH_OK;
}
