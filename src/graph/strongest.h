/* Keeps the correlations that pass a cut as they stream by, in memory for the kept ones alone. */
#ifndef PITH_GRAPH_STRONGEST_H
#define PITH_GRAPH_STRONGEST_H

#include "graph/cut.h"

enum { CORRELATION_BINS = 4096 };

typedef struct {
    double floor; /* nothing below it can stay; with a density it rises */
    int nodes;
    pith_cut cut;
    int64_t quota, room;
    Edges edges;
    int64_t counts[CORRELATION_BINS + 1], above; /* of the bins from `bin` up */
    int bin;
} Strongest;

/* Fails at once if the cut would keep too many. Free it after a failure too. */
pith_status strongest_begin(int nodes, pith_cut cut, Strongest *strongest);

/* Offers the correlations, from -1 to 1, of `node` with `count` others. */
pith_status strongest_offer(Strongest *strongest, int node, const int *others,
                            const float *correlations, int count);

/* The graph has weights only if there was no cut. `least` is its weakest correlation. */
pith_status strongest_finish(Arena *arena, Strongest *strongest, Graph *graph, double *least);

void strongest_free(Strongest *strongest);

#endif
