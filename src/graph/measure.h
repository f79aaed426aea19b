/* What can be read off a graph whose core is known. */
#ifndef PITH_GRAPH_MEASURE_H
#define PITH_GRAPH_MEASURE_H

#include "graph/graph.h"

/* A number for each block of the adjacency matrix: within the core, between core and periphery, and
 * within the periphery. */
typedef struct {
    double cc, cp, pp;
} Blocks;

/* The unordered pairs of different nodes in each block. */
static inline Blocks block_pairs(double nodes, double core) {
    double periphery = nodes - core;
    return (Blocks){core * (core - 1) / 2, core * periphery, periphery * (periphery - 1) / 2};
}

/* I_cc, I_cp and I_pp (CP-ViT, section 4.1): the share of each block's pairs that are joined, or
 * NaN in a block without pairs. O(nodes + edges). */
Blocks graph_independent_probabilities(const Graph *graph);

/* How many of `patches` each node takes: P / n, and the P mod n nodes of highest degree one more.
 */
pith_status graph_deal_patches(const Graph *graph, int patches, int *sizes);

/* The share of ones in the mask over these patches and a class token, which all see (Eq. 5). */
pith_status graph_connection_ratio(const Graph *graph, int patches, double *ratio);

/* Whether a path joins every two nodes. O(nodes + edges). */
pith_status graph_connected(const Graph *graph, bool *connected);

#endif
