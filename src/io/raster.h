/* From samples as a file stores them to what a viewer shows. */
#ifndef PITH_IO_RASTER_H
#define PITH_IO_RASTER_H

#include "io/image.h"

typedef enum {
    SAMPLE_BYTE,
    SAMPLE_WIDE,      /* two bytes, the high one first, of which fewer bits may be in use */
    SAMPLE_HOST_WIDE, /* the same, as a uint16_t */
    SAMPLE_REAL,      /* a float, on no known scale. Alpha runs from 0 to 1 */
} SampleType;

typedef struct {
    const void *samples; /* grey or RGB, then alpha if `channels` is even; without padding */
    SampleType type;
    int channels;
    bool inverted;      /* 0 is white */
    bool premultiplied; /* by alpha */
} Raster;

/* Fills an image of the raster's size: in 8 bits with the contrast kept, and over white. */
void raster_to_rgb(const Raster *raster, Image *image);

/* The least of 8, 10, 12, 14 and 16 bits that holds `most`. Scanners store those depths in two
 * bytes without scaling them up. */
int bits_in_use(unsigned most);

#endif
