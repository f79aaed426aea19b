/* One labelled image of a data set. */
#ifndef PITH_DATA_SAMPLE_H
#define PITH_DATA_SAMPLE_H

#include "io/image.h"

typedef struct {
    const char *path; /* its file */
    int label;
    int height, width; /* upright */
    uint64_t hash;     /* of its size and pixels, so neither name nor metadata counts */

    const uint8_t *grey; /* its pixels, if `path` holds many images; else NULL */
    int index;           /* its place among those, from 0 */

    int shrink; /* how many times smaller training may decode it: 1 but for a very large JPEG */
    Image kept; /* decoded at that scale, if the budget had room; else without pixels */
} Sample;

typedef struct {
    Sample *items;
    int count;
} Samples;

/* The whole image, for the caller to free. */
pith_status sample_read(const Sample *sample, Image *image);

/* How messages name a sample: its file, and its place if the file holds many. */
typedef struct {
    char text[ERROR_BYTES / 2];
} SampleName;

SampleName sample_name(const Sample *sample);

#endif
