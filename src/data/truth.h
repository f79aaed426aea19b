/* What explanations are held against: a folder of masks or heat maps, or a table of circles. */
#ifndef PITH_DATA_TRUTH_H
#define PITH_DATA_TRUTH_H

#include "data/region.h"
#include "data/sample.h"
#include "io/json.h"
#include "pith/options.h"

/* `Truth truth = {0};` has none for any image, and is safe to close. */
typedef struct {
    const char *path;
    bool is_table;
    json_t *marks; /* for each image, a list of masks' paths or of circles */
} Truth;

/* Finds what belongs to each of these images. It is an error if nothing belongs to any. Close it
 * after a failure too. */
pith_status truth_open(const char *path, Samples images, const pith_monitor *monitor, Truth *truth);
void truth_close(Truth *truth);

/* The region of the image that was read from `file`; empty if it has no truth. Safe on several
 * threads at once. */
pith_status truth_region(Arena *arena, const Truth *truth, const char *file, const Image *image,
                         Region *region);

#endif
