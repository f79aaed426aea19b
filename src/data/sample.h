/* One labelled image of a data set. */
#ifndef PITH_DATA_SAMPLE_H
#define PITH_DATA_SAMPLE_H

#include "data/cache.h"

typedef struct {
    const char *path; /* its file */
    int index;        /* its place in a file of many images, from 0 */
    int label;
    const char *group; /* such as its patient, in any case of letters; or NULL */
    int height, width; /* upright */
    uint64_t hash;     /* image_hash */

    const uint8_t *pixels; /* if `path` holds many images, or is only a name; else NULL */
    int channels;          /* of those pixels, as in pith_image */
    bool is_wide;          /* each is a uint16_t */

    CachedFile *cached; /* once its file has been checked; NULL with `pixels` */
} Sample;

typedef struct {
    Sample *items;
    int count;
} Samples;

/* Whether its pixels are an Image's already. */
static inline bool sample_is_rgb(const Sample *sample) {
    return sample->channels == 3 && !sample->is_wide;
}

/* The whole image, for the caller to free. */
pith_status sample_read(const Sample *sample, Image *image);

/* The same, and which frame of its file that is. */
pith_status sample_read_frame(const Sample *sample, Image *image, Frame *frame);

/* By hash, then label: an order that no file's name affects, with identical images together. */
void samples_sort(Samples *samples);

pith_status samples_append(Arena *arena, Samples *samples, Samples more);

/* How messages name a sample: its file, and its place if the file holds many. */
typedef struct {
    char text[ERROR_BYTES / 2];
} SampleName;

SampleName sample_name(const Sample *sample);

#endif
