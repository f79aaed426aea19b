/* The k-core decomposition. */
#ifndef PITH_GRAPH_CORES_H
#define PITH_GRAPH_CORES_H

#include "graph/graph.h"

/* Writes for each node the largest k for which it lies in a subgraph whose degrees are all at least
 * k. O(nodes + edges). */
pith_status graph_core_numbers(const Graph *graph, int *cores);

#endif
