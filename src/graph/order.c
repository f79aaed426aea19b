/* Putting a graph's nodes in another order. */
#include "base/numbers.h"
#include "graph/graph.h"

/* A counting sort, by descending degree. */
static pith_status rank_degrees(Arena *scratch, const int *degrees, int nodes, int *order) {
    int *next;
    TRY_NEW(scratch, next, (size_t)nodes + 1);
    for (int node = 0; node < nodes; node++)
        next[nodes - degrees[node]]++;
    for (int place = 0; place < nodes; place++)
        next[place + 1] += next[place];
    for (int node = 0; node < nodes; node++)
        order[next[nodes - 1 - degrees[node]]++] = node;
    return PITH_OK;
}

static pith_status rank_nodes(Arena *scratch, const Graph *graph, int **degrees, int *order) {
    TRY_NEW(scratch, *degrees, graph->nodes);
    for (int node = 0; node < graph->nodes; node++)
        (*degrees)[node] = graph_degree(graph, node);
    return rank_degrees(scratch, *degrees, graph->nodes, order);
}

pith_status graph_rank_by_degree(const Graph *graph, int *order) {
    Arena scratch = {0};
    int *degrees;
    pith_status status = rank_nodes(&scratch, graph, &degrees, order);
    arena_free(&scratch);
    return status;
}

typedef struct {
    int *number; /* each node's new one, or -1 to leave it out */
    int nodes, core;
} Numbering;

static pith_status renumber(Arena *arena, Arena *scratch, const Graph *graph, Numbering numbering,
                            Graph *sorted) {
    Edge *edges;
    TRY_NEW(scratch, edges, graph_edges(graph));
    int64_t count = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            Edge edge = {numbering.number[node], numbering.number[graph->neighbours[at]]};
            if (edge.from >= 0 && edge.from < edge.to)
                edges[count++] = edge;
        }
    }
    return graph_from_edges(arena, numbering.nodes, numbering.core, edges, count, sorted);
}

pith_status graph_core_first(Arena *arena, const Graph *graph, const bool *in_core, Graph *sorted) {
    Arena scratch = {0};
    Numbering numbering = {.nodes = graph->nodes};
    TRY_NEW(&scratch, numbering.number, graph->nodes);
    for (int node = 0; node < graph->nodes; node++)
        numbering.core += in_core[node];
    for (int node = 0, next_core = 0, next_periphery = numbering.core; node < graph->nodes; node++)
        numbering.number[node] = in_core[node] ? next_core++ : next_periphery++;
    pith_status status = renumber(arena, &scratch, graph, numbering, sorted);
    arena_free(&scratch);
    return status;
}

static pith_status number_by_degree(Arena *scratch, const Graph *graph, Numbering *numbering) {
    int *degrees, *order, *number, keep = numbering->nodes;
    TRY_NEW(scratch, order, graph->nodes);
    TRY_NEW(scratch, number, graph->nodes);
    TRY(rank_nodes(scratch, graph, &degrees, order));
    for (int rank = 0; rank < graph->nodes; rank++) {
        number[order[rank]] = rank < keep ? 0 : -1;
        numbering->core += rank < keep && order[rank] < graph->core;
    }

    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            degrees[node] -= number[graph->neighbours[at]] < 0;
    TRY(rank_degrees(scratch, degrees, graph->nodes, order));
    for (int rank = 0, next_core = 0, next_periphery = numbering->core; rank < graph->nodes; rank++)
        if (number[order[rank]] >= 0)
            number[order[rank]] = order[rank] < graph->core ? next_core++ : next_periphery++;
    numbering->number = number;
    return PITH_OK;
}

pith_status graph_by_degree(Arena *arena, const Graph *graph, int keep, Graph *sorted) {
    Arena scratch = {0};
    Numbering numbering = {.nodes = MIN(keep, graph->nodes)};
    pith_status status = number_by_degree(&scratch, graph, &numbering);
    if (status == PITH_OK)
        status = renumber(arena, &scratch, graph, numbering, sorted);
    arena_free(&scratch);
    return status;
}
