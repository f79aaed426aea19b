/* From weights to edges. */
#ifndef PITH_GRAPH_CUT_H
#define PITH_GRAPH_CUT_H

#include "graph/graph.h"
#include "pith/options.h"

static inline bool cut_is_given(pith_cut cut) {
    return cut.density.given || cut.threshold.given;
}

pith_status cut_check(pith_cut cut);

/* The least weight that may stay: just above the threshold or, with a density, above 0. */
double cut_floor(pith_cut cut);

/* How many of the pairs of these nodes the density allows; all, without one. */
int64_t cut_quota(pith_cut cut, int nodes);

/* The `rank`th heaviest, from 1 to `count`. Reorders the weights. O(count). */
double nth_heaviest(double *weights, int64_t count, int64_t rank);

/* Keeps the edges that pass, with their weights. Those that tie with the last one within a density
 * stay too, so that the order of the nodes has no say. O(nodes + edges). */
pith_status graph_cut(Arena *arena, const Graph *graph, pith_cut cut, Graph *kept);

#endif
