/* Filling a batch, [count, height, width, 3] bytes, on the team of threads. */
#ifndef PITH_DATA_LOADER_H
#define PITH_DATA_LOADER_H

#include "data/sample.h"
#include "io/fit.h"
#include "pith/train.h"

/* A sample's pixels depend on these and on its content alone. */
typedef struct {
    Fit fit;
    pith_augment augment; /* NONE gives what prediction sees; DEFAULT is taken as NONE */
    uint64_t seed;
    int epoch;
} LoadOptions;

/* Loads samples[order[i]], or samples[i] if `order` is NULL, for each i below `count`. */
pith_status load_samples(const LoadOptions *options, const Sample *samples, const int *order,
                         int count, uint8_t *pixels);

/* Gets what a sample's view is made of, on a thread of the team. The image lasts for the call. */
typedef pith_status SampleSink(void *user, int index, const Image *image, Resize resize);

/* As load_samples, but leaves the resizing to `sink`. */
pith_status visit_samples(const LoadOptions *options, const Sample *samples, const int *order,
                          int count, SampleSink *sink, void *user);

typedef struct {
    char text[ERROR_BYTES]; /* empty for a file that was read */
    Frame frame;            /* of that file */
} LoadError;

/* For samples that may be mere paths. A file that cannot be read gets its message in errors[i], and
 * black pixels. So does one that has a message already. */
void load_unchecked(const Fit *fit, const Sample *samples, int count, uint8_t *pixels,
                    LoadError *errors);

/* Writes 0 to count - 1 in the order in which this epoch visits them. */
void epoch_order(uint64_t seed, int epoch, int count, int *order);

#endif
