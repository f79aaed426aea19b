/* Time series of the same nodes in one or more subjects, ready to be correlated. */
#ifndef PITH_DATA_SERIES_H
#define PITH_DATA_SERIES_H

#include "io/names.h"
#include "pith/correlate.h"

enum { LEAST_TIME_POINTS = 3 };

typedef struct {
    int length;
    float *values; /* [nodes, length] */
} Series;

typedef struct {
    Names names;
    bool *in_core; /* NULL if no core was named */
    Series *subjects;
    int count;
} Cohort;

/* Reads all of the files, and leaves out the nodes that are constant or not finite in any. Each
 * series then has mean 0 and length 1, so that a correlation is a dot product. The names and the
 * core go to `arena`, and the values to `scratch`. */
pith_status cohort_read(Arena *arena, Arena *scratch, const pith_correlate_options *options,
                        const pith_monitor *monitor, Cohort *cohort);

/* Its part for NIfTI files. */
pith_status cohort_read_scans(Arena *arena, const pith_correlate_options *options,
                              const pith_monitor *monitor, Cohort *cohort);

#endif
