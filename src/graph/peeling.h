/* The peeling loop behind every hypercore decomposition. It sees a hypergraph through two
 * functions, so that a weight matrix or a filter need never become a list of incidences. */
#ifndef PITH_GRAPH_PEELING_H
#define PITH_GRAPH_PEELING_H

#include "base/error.h"

/* One vertex's hyperedges, or one hyperedge's vertices, with the weights of those memberships. */
typedef struct {
    int count;
    const int *ids;
    const double *weights;
} Members;

/* Where a hypergraph that has no such lists may write one. There is room for any. */
typedef struct {
    int *ids;
    double *weights;
} MemberRoom;

typedef struct {
    int vertices, hyperedges;
    int most_members; /* the room that a list needs */
    const void *source;
    Members (*hyperedges_of)(const void *source, int vertex, MemberRoom room);

    /* It need list only the `count` vertices in `living`, and may list others. */
    Members (*vertices_of)(const void *source, int hyperedge, const int *living, int count,
                           MemberRoom room);
} HypergraphView;

pith_status peel(const HypergraphView *graph, int least, double *cores);

#endif
