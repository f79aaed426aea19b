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

pith_status graph_deal_patches(const Graph *graph, int patches, int *sizes) {
    Arena scratch = {0};
    int *by_degree;
    TRY_NEW(&scratch, by_degree, graph->nodes);
    pith_status status = graph_rank_by_degree(graph, by_degree);
    for (int rank = 0; rank < graph->nodes; rank++)
        sizes[by_degree[rank]] = patches / graph->nodes + (rank < patches % graph->nodes);
    arena_free(&scratch);
    return status;
}

pith_status graph_connection_ratio(const Graph *graph, int patches, double *ratio) {
    Arena scratch = {0};
    int *sizes;
    TRY_NEW(&scratch, sizes, graph->nodes);
    pith_status status = graph_deal_patches(graph, patches, sizes);
    double tokens = patches + 1.0, ones = 2 * tokens - 1;
    for (int node = 0; node < graph->nodes; node++) {
        int64_t keys = sizes[node];
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            keys += sizes[graph->neighbours[at]];
        ones += (double)(sizes[node] * keys);
    }
    *ratio = ones / tokens / tokens;
    arena_free(&scratch);
    return status;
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
