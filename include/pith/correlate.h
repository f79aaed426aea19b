/* Functional networks: from time series to a graph of their correlations (CP-ViT, section 4.1). */
#ifndef PITH_CORRELATE_H
#define PITH_CORRELATE_H

#include "pith/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    PITH_BY_DEFAULT, /* regions if there are more than two labels, else voxels */
    PITH_BY_VOXEL,
    PITH_BY_REGION,
} pith_node_kind;

/* One subject's table in memory. Its nodes are named from 0. */
typedef struct {
    const double *values; /* [time_points, nodes] */
    int time_points, nodes;
} pith_series;

typedef struct {
    /* A file for each subject: 4-D NIfTI scans, or tables with a column for each node. */
    const char *const *paths;
    int count;
    const pith_series *series; /* in place of `paths` */
    bool transposed;           /* the tables have a row for each node */

    const char *labels; /* a NIfTI image on the scans' grid; voxels with label 0 are left out */
    pith_node_kind by;

    /* A list or a file of labels or, without those, of nodes; or a NIfTI image of 0 and 1. NULL:
     * the lower of two labels, and otherwise the core that is detected in the group's network. */
    const char *core;

    pith_cut cut; /* without one, the graph has every correlation as a weight */
} pith_correlate_options;

typedef struct {
    int time_points;          /* of all subjects */
    double least_correlation; /* of the group's edges */
    pith_graph_summary
        subjects; /* each one's own network, under the same cut and core; with a cut */
} pith_correlation;

/* Gives the group's network: Pearson's correlations, averaged over subjects in Fisher's z. Time is
 * O(nodes^2 * time points), and memory O(nodes * time points + edges): the matrix is never held. */
PITH_API pith_status pith_graph_correlate(const pith_correlate_options *options,
                                          const pith_runtime *runtime, pith_graph **graph,
                                          pith_correlation *correlation);

#ifdef __cplusplus
}
#endif
#endif
