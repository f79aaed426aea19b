/* Finding a graph's core (Borgatti and Everett, 2000). `Graph.core` is not read. */
#ifndef PITH_GRAPH_DETECT_H
#define PITH_GRAPH_DETECT_H

#include "graph/graph.h"

/* What the ideal pattern has in the block between core and periphery. */
typedef enum {
    BETWEEN_IGNORE, /* nothing: those pairs are left out, as the authors advise */
    BETWEEN_ONE,
} Between;

typedef struct {
    bool *in_core; /* for each node */
    int core;      /* how many are */

    /* Pearson's correlation, off the diagonal, between the adjacency matrix and the ideal pattern
     * (core block 1, periphery block 0); 0 where either is constant. */
    double fit;
} CoreSplit;

/* The best split that a local search finds from a fixed number of starts. It is a function of the
 * graph and the seed. Weighing a node's move is O(1), and making it O(degree). */
pith_status graph_detect_core(Arena *arena, const Graph *graph, Between between, uint64_t seed,
                              CoreSplit *split);

/* The same from a sixth of the starts. */
pith_status graph_detect_core_quickly(Arena *arena, const Graph *graph, Between between,
                                      uint64_t seed, CoreSplit *split);

#endif
