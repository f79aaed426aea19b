#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/rank.h"

/* Turns the counts at offsets[1..nodes] into offsets, with room for that many neighbours. Returns
 * in `next` where each node's first neighbour goes. */
static pith_status reserve(Arena *arena, Graph *graph, int64_t *next) {
    for (int node = 0; node < graph->nodes; node++) {
        next[node] = graph->offsets[node];
        graph->offsets[node + 1] += graph->offsets[node];
    }
    TRY_NEW(arena, graph->neighbours, graph->offsets[graph->nodes]);
    return PITH_OK;
}

/* Lists of neighbours in no order, and with repeats. */
static pith_status gather(Arena *arena, const Edge *edges, int64_t count, int64_t *next,
                          Graph *loose) {
    TRY_NEW(arena, loose->offsets, (size_t)loose->nodes + 1);
    for (int64_t i = 0; i < count; i++) {
        Edge edge = edges[i];
        if (edge.from < 0 || edge.from >= loose->nodes || edge.to < 0 || edge.to >= loose->nodes)
            return FAIL(PITH_BAD_INPUT, "the edge from %lld to %lld leaves a graph of %d nodes",
                        edge.from + 1LL, edge.to + 1LL, loose->nodes);
        loose->offsets[edge.from + 1] += edge.from != edge.to;
        loose->offsets[edge.to + 1] += edge.from != edge.to;
    }
    TRY(reserve(arena, loose, next));
    for (int64_t i = 0; i < count; i++) {
        if (edges[i].from != edges[i].to) {
            loose->neighbours[next[edges[i].from]++] = edges[i].to;
            loose->neighbours[next[edges[i].to]++] = edges[i].from;
        }
    }
    return PITH_OK;
}

/* Transposing a symmetric matrix sorts its rows in linear time, and puts repeats side by side. */
static pith_status transpose(Arena *arena, const Graph *loose, int64_t *next, Graph *graph) {
    TRY_NEW(arena, graph->offsets, (size_t)graph->nodes + 1);
    memcpy(graph->offsets, loose->offsets, ((size_t)graph->nodes + 1) * sizeof *graph->offsets);
    memcpy(next, loose->offsets, (size_t)graph->nodes * sizeof *next);
    TRY_NEW(arena, graph->neighbours, loose->offsets[loose->nodes]);
    for (int node = 0; node < loose->nodes; node++)
        for (int64_t at = loose->offsets[node]; at < loose->offsets[node + 1]; at++)
            graph->neighbours[next[loose->neighbours[at]]++] = node;
    return PITH_OK;
}

static void drop_repeats(Graph *graph) {
    int64_t kept = 0, at = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int previous = -1; at < graph->offsets[node + 1]; at++)
            if (graph->neighbours[at] != previous)
                previous = graph->neighbours[kept++] = graph->neighbours[at];
        graph->offsets[node + 1] = kept;
    }
}

static pith_status build(Arena *arena, Arena *scratch, const Edge *edges, int64_t count,
                         Graph *graph) {
    Graph loose = {.nodes = graph->nodes};
    int64_t *next;
    TRY_NEW(scratch, next, graph->nodes);
    TRY(gather(scratch, edges, count, next, &loose));
    TRY(transpose(arena, &loose, next, graph));
    drop_repeats(graph);
    return PITH_OK;
}

pith_status graph_from_edges(Arena *arena, int nodes, int core, const Edge *edges, int64_t count,
                             Graph *graph) {
    if (core < 0 || core > nodes)
        return FAIL(PITH_BAD_INPUT, "a graph of %d nodes cannot have a core of %d", nodes, core);
    *graph = (Graph){.nodes = nodes, .core = core};
    Arena scratch = {0};
    pith_status status = build(arena, &scratch, edges, count, graph);
    arena_free(&scratch);
    return status;
}

static int compare_nodes(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

bool graph_joined(const Graph *graph, int a, int b) {
    return a == b || bsearch(&b, graph->neighbours + graph->offsets[a],
                             (size_t)graph_degree(graph, a), sizeof b, compare_nodes);
}

/* Gives each node its number in the sorted subgraph, or -1, and counts the core nodes kept. */
static pith_status renumber(Arena *scratch, const Graph *graph, int keep, int *number, int *core) {
    float *degrees;
    int *order;
    TRY_NEW(scratch, degrees, graph->nodes);
    TRY_NEW(scratch, order, graph->nodes);
    for (int node = 0; node < graph->nodes; node++)
        degrees[node] = (float)graph_degree(graph, node);
    rank_descending(degrees, graph->nodes, order);
    *core = 0;
    for (int rank = 0; rank < graph->nodes; rank++) {
        number[order[rank]] = rank < keep ? 0 : -1;
        *core += rank < keep && order[rank] < graph->core;
    }

    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            degrees[node] -= (float)(number[graph->neighbours[at]] < 0);
    rank_descending(degrees, graph->nodes, order);
    for (int rank = 0, next_core = 0, next_periphery = *core; rank < graph->nodes; rank++)
        if (number[order[rank]] >= 0)
            number[order[rank]] = order[rank] < graph->core ? next_core++ : next_periphery++;
    return PITH_OK;
}

static pith_status sort_by_degree(Arena *arena, Arena *scratch, const Graph *graph, int keep,
                                  Graph *sorted) {
    int *number, core;
    Edge *edges;
    TRY_NEW(scratch, number, graph->nodes);
    TRY_NEW(scratch, edges, graph_edges(graph));
    TRY(renumber(scratch, graph, keep, number, &core));
    int64_t count = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            Edge edge = {number[node], number[graph->neighbours[at]]};
            if (edge.from >= 0 && edge.from < edge.to)
                edges[count++] = edge;
        }
    }
    return graph_from_edges(arena, keep, core, edges, count, sorted);
}

pith_status graph_by_degree(Arena *arena, const Graph *graph, int keep, Graph *sorted) {
    Arena scratch = {0};
    pith_status status = sort_by_degree(arena, &scratch, graph, MIN(keep, graph->nodes), sorted);
    arena_free(&scratch);
    return status;
}
