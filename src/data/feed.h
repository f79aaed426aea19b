/* Batches of pixels for a back end. The CPU's are drawn in place. A GPU is sent what each crop
 * reads and resizes it itself, to the same bytes, and a batch travels while the one before it is in
 * use. */
#ifndef PITH_DATA_FEED_H
#define PITH_DATA_FEED_H

#include "backend/buffer.h"
#include "data/loader.h"

/* `Feed feed = {0};` is safe to free. */
typedef struct {
    Backend *backend;
    int height, width;
    size_t spare; /* the bytes of a parcel for what the images need beyond their final size */
    int slots, slot, count; /* `slot` holds the `count` images that were loaded last */
    Buffer staging[2];
    Buffer parcels[2], between, pixels; /* on a GPU */
} Feed;

/* For batches of up to `batch` images that are sized like `samples`. With `ahead`, the next batch
 * may be loaded while the back end works on the last one taken. Free it after a failure too. */
pith_status feed_create(Backend *backend, const Fit *fit, Samples samples, int batch, bool ahead,
                        Feed *feed);
void feed_free(Feed *feed);

/* As load_samples. The back end must have finished with the batch that this one replaces. */
pith_status feed_load(Feed *feed, const LoadOptions *options, const Sample *samples,
                      const int *order, int count);

/* The batch that was loaded last, as [count, height, width, 3] in the back end's memory. */
const uint8_t *feed_take(Feed *feed);

#endif
