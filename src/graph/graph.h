/* An undirected graph, as sorted lists of neighbours. The first `core` nodes are its core. That
 * every node is joined to itself is understood, and not stored. */
#ifndef PITH_GRAPH_GRAPH_H
#define PITH_GRAPH_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* Files and requests that would give more are refused. */
enum { MAX_GRAPH_NODES = 20000000, MAX_GRAPH_EDGES = 100000000 };

typedef struct {
    int nodes, core;
    int64_t *offsets; /* node i's neighbours are at offsets[i] to offsets[i + 1] - 1 */
    int *neighbours;
    double *weights; /* beside the neighbours; NULL when all are 1 */
} Graph;

typedef struct {
    int from, to;
} Edge;

typedef struct {
    Edge *ends;
    double *weights; /* NULL when all are 1 */
    int64_t count;
} Edges;

/* Repeated, reversed and self edges are allowed. An end out of range is an error. */
pith_status graph_from_edges(Arena *arena, int nodes, int core, const Edge *edges, int64_t count,
                             Graph *graph);

/* The same with weights. Of a pair's repeats, the heaviest stays. */
pith_status graph_from_weighted_edges(Arena *arena, int nodes, int core, Edges edges, Graph *graph);

/* `at` is an index into the neighbours. */
static inline double graph_weight(const Graph *graph, int64_t at) {
    return graph->weights ? graph->weights[at] : 1;
}

static inline int graph_degree(const Graph *graph, int node) {
    return (int)(graph->offsets[node + 1] - graph->offsets[node]);
}

static inline int64_t graph_edges(const Graph *graph) {
    return graph->nodes ? graph->offsets[graph->nodes] / 2 : 0;
}

/* True also for a node and itself. */
bool graph_joined(const Graph *graph, int a, int b);

/* Writes the nodes in descending order of degree. Ties keep their order. O(nodes). */
pith_status graph_rank_by_degree(const Graph *graph, int *order);

/* The graph without its weights, renumbered so that the marked nodes come first and are its core.
 * Each group keeps its order. */
pith_status graph_core_first(Arena *arena, const Graph *graph, const bool *in_core, Graph *sorted);

/* The subgraph of the `keep` nodes of highest degree, renumbered with the core first and each
 * group in descending order of degree within the subgraph. Ties keep their order. */
pith_status graph_by_degree(Arena *arena, const Graph *graph, int keep, Graph *sorted);

#endif
