#include "graph/measure.h"

#include <math.h>

static double share(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

Blocks graph_independent_probabilities(const Graph *graph) {
    double ends[3] = {0}; /* by how many of the edge's two nodes are periphery */
    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            ends[(node >= graph->core) + (graph->neighbours[at] >= graph->core)]++;
    Blocks pairs = block_pairs(graph->nodes, graph->core);
    return (Blocks){share(ends[0] / 2, pairs.cc), share(ends[1] / 2, pairs.cp),
                    share(ends[2] / 2, pairs.pp)};
}

static pith_status count_reachable(Arena *scratch, const Graph *graph, int *reached) {
    int *queue;
    bool *seen;
    TRY_NEW(scratch, queue, graph->nodes);
    TRY_NEW(scratch, seen, graph->nodes);
    seen[0] = true;
    *reached = 1;
    for (int next = 0; next < *reached; next++) {
        int node = queue[next];
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            int neighbour = graph->neighbours[at];
            if (!seen[neighbour])
                queue[(*reached)++] = neighbour;
            seen[neighbour] = true;
        }
    }
    return PITH_OK;
}

pith_status graph_connected(const Graph *graph, bool *connected) {
    Arena scratch = {0};
    int reached = 0;
    pith_status status = graph->nodes ? count_reachable(&scratch, graph, &reached) : PITH_OK;
    arena_free(&scratch);
    *connected = reached == graph->nodes;
    return status;
}
