/* NIfTI-1 and NIfTI-2, plain or gzipped, a volume at a time. */
#ifndef PITH_IO_NIFTI_H
#define PITH_IO_NIFTI_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum { MAX_VOXELS = 100000000, MAX_VOLUMES = 1000000 };

/* Where the voxels of a volume lie. The first axis runs fastest. */
typedef struct {
    int size[3];
    bool placed;           /* the file says where it lies in the scanner or a template */
    double to_world[3][4]; /* in its own unit, which is nearly always the millimetre */
} Grid;

/* `Scan scan = {0};` is safe to close. */
typedef struct {
    const char *path;
    Grid grid;
    int voxels, volumes;
    float *values; /* of the volume last read, scaled as the header says */

    struct gzFile_s *file;
    int type, value_bytes;
    bool swapped;
    double slope, intercept;
    void *raw;
    Arena arena;
} Scan;

/* By content. */
bool is_nifti(const char *path);

/* Close it after a failure too. */
pith_status scan_open(const char *path, Scan *scan);
pith_status scan_read_volume(Scan *scan);
void scan_close(Scan *scan);

/* Fails unless the scan has the voxels of the file `like`, in the same places. */
pith_status scan_check_grid(const Scan *scan, const Grid *grid, const char *like);

#endif
