/* Random graphs. Each takes O(nodes + edges). */
#ifndef PITH_GRAPH_SAMPLE_H
#define PITH_GRAPH_SAMPLE_H

#include "base/random.h"
#include "graph/measure.h"

/* Joins each pair with its block's probability; with all three equal, that is an Erdős-Rényi graph.
 */
pith_status graph_sample(Arena *arena, int nodes, int core, Blocks probability, Random random,
                         Graph *graph);

/* Any graph of this many edges is as likely as another. */
pith_status graph_sample_edges(Arena *arena, int nodes, int64_t edges, Random random, Graph *graph);

/* Watts and Strogatz's: a ring in which each node is joined to the `reach` nearest on either side,
 * and each edge's far end then moves with probability `rewire`. `2 * reach` is below `nodes`. */
pith_status graph_sample_small_world(Arena *arena, int nodes, int reach, double rewire,
                                     Random random, Graph *graph);

/* Another graph in which each node has the same degree. */
pith_status graph_sample_same_degrees(Arena *arena, const Graph *like, Random random, Graph *graph);

#endif
