/* How much each node belongs to the core, where a split says only whether it does. */
#ifndef PITH_GRAPH_CORENESS_H
#define PITH_GRAPH_CORENESS_H

#include "graph/detect.h"

/* Borgatti and Everett's continuous model: the scores whose products c_i c_j are nearest to the
 * weights off the diagonal, by least squares (Comrey's MINRES). Their squares sum to 1, and `fit`
 * is Pearson's correlation between products and weights. No weight may be negative. Each of a
 * bounded number of passes takes O(nodes + edges). */
void graph_coreness(const Graph *graph, double *scores, double *fit);

/* Writes the share of the densities at which each node is in the core. */
pith_status graph_core_stability(const Graph *graph, const double *densities, int count,
                                 Between between, uint64_t seed, double *shares);

#endif
