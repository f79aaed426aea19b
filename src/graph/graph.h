/* An undirected graph, as sorted lists of neighbours. The first `core` nodes are its core. That
 * every node is joined to itself is understood, and not stored. */
#ifndef PITH_GRAPH_GRAPH_H
#define PITH_GRAPH_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    int nodes, core;
    int64_t *offsets; /* node i's neighbours are at offsets[i] to offsets[i + 1] - 1 */
    int *neighbours;
} Graph;

typedef struct {
    int from, to;
} Edge;

/* Repeated, reversed and self edges are allowed. An end out of range is an error. */
pith_status graph_from_edges(Arena *arena, int nodes, int core, const Edge *edges, int64_t count,
                             Graph *graph);

static inline int graph_degree(const Graph *graph, int node) {
    return (int)(graph->offsets[node + 1] - graph->offsets[node]);
}

static inline int64_t graph_edges(const Graph *graph) {
    return graph->nodes ? graph->offsets[graph->nodes] / 2 : 0;
}

/* True also for a node and itself. */
bool graph_joined(const Graph *graph, int a, int b);

/* The subgraph of the `keep` nodes of highest degree, renumbered with the core first and each
 * group in descending order of degree within the subgraph. Ties keep their order. */
pith_status graph_by_degree(Arena *arena, const Graph *graph, int keep, Graph *sorted);

#endif
