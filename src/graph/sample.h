/* Random graphs in which each pair is joined on its own. */
#ifndef PITH_GRAPH_SAMPLE_H
#define PITH_GRAPH_SAMPLE_H

#include "base/random.h"
#include "graph/measure.h"

/* Joins each pair with its block's probability; with all three equal, that is an Erdős-Rényi graph.
 * O(nodes + edges). */
pith_status graph_sample(Arena *arena, int nodes, int core, Blocks probability, Random random,
                         Graph *graph);

#endif
