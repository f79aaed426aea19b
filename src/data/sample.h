/* One labelled image of a data set. */
#ifndef PITH_DATA_SAMPLE_H
#define PITH_DATA_SAMPLE_H

#include "io/image.h"

typedef struct {
    const char *path; /* its file */
    int label;
    int height, width; /* upright */
    uint64_t hash;     /* of its size and pixels, so neither name nor metadata counts */

    const uint8_t *pixels; /* if `path` holds many images; else NULL */
    int channels;          /* of those pixels: 1 or 3 */
    int index;             /* its place in that file, from 0 */

    int shrink; /* how many times smaller training may decode it: 1 but for a very large JPEG */
    Image kept; /* decoded at that scale, if the budget had room; else without pixels */
} Sample;

typedef struct {
    Sample *items;
    int count;
} Samples;

/* The whole image, for the caller to free. */
pith_status sample_read(const Sample *sample, Image *image);

/* Writes a sample that has `pixels` as RGB, at its own size. */
void sample_copy_pixels(const Sample *sample, uint8_t *rgb);

/* Frees the kept pixels, and leaves no samples. */
void samples_release(Samples *samples);

/* By hash, then label: an order that no file's name affects, with identical images together. */
void samples_sort(Samples *samples);

/* In sorted samples, the index after the run of identical images that starts at `first`. */
int samples_run_end(const Samples *samples, int first);

/* Appends copies of `more`. Kept pixels are shared, not copied. */
pith_status samples_append(Arena *arena, Samples *samples, Samples more);

/* How messages name a sample: its file, and its place if the file holds many. */
typedef struct {
    char text[ERROR_BYTES / 2];
} SampleName;

SampleName sample_name(const Sample *sample);

#endif
