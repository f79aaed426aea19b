#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

static pith_status allocate_lists(Arena *arena, bool weighted, Graph *graph) {
    TRY_NEW(arena, graph->neighbours, graph->offsets[graph->nodes]);
    if (weighted)
        TRY_NEW(arena, graph->weights, graph->offsets[graph->nodes]);
    return PITH_OK;
}

/* `next` has where each node's next neighbour goes. */
static inline void append(Graph *graph, int64_t *next, int node, int neighbour, double weight) {
    if (graph->weights)
        graph->weights[next[node]] = weight;
    graph->neighbours[next[node]++] = neighbour;
}

static pith_status count_ends(Arena *arena, Edges edges, Graph *graph) {
    TRY_NEW(arena, graph->offsets, (size_t)graph->nodes + 1);
    for (int64_t i = 0; i < edges.count; i++) {
        Edge edge = edges.ends[i];
        if (edge.from < 0 || edge.from >= graph->nodes || edge.to < 0 || edge.to >= graph->nodes)
            return FAIL(PITH_BAD_INPUT, "the edge from %lld to %lld leaves a graph of %d nodes",
                        edge.from + 1LL, edge.to + 1LL, graph->nodes);
        graph->offsets[edge.from + 1] += edge.from != edge.to;
        graph->offsets[edge.to + 1] += edge.from != edge.to;
    }
    for (int node = 0; node < graph->nodes; node++)
        graph->offsets[node + 1] += graph->offsets[node];
    return PITH_OK;
}

/* Lists of neighbours in the order of the edges, and with their repeats. */
static pith_status gather(Arena *arena, Edges edges, int64_t *next, Graph *graph) {
    TRY(allocate_lists(arena, edges.weights, graph));
    memcpy(next, graph->offsets, (size_t)graph->nodes * sizeof *next);
    for (int64_t i = 0; i < edges.count; i++) {
        Edge edge = edges.ends[i];
        double weight = edges.weights ? edges.weights[i] : 1;
        if (edge.from != edge.to) {
            append(graph, next, edge.from, edge.to, weight);
            append(graph, next, edge.to, edge.from, weight);
        }
    }
    return PITH_OK;
}

/* Transposing a symmetric matrix sorts its rows in linear time, and puts repeats side by side. */
static pith_status transpose(Arena *arena, const Graph *loose, int64_t *next, Graph *graph) {
    TRY(allocate_lists(arena, loose->weights, graph));
    memcpy(next, graph->offsets, (size_t)graph->nodes * sizeof *next);
    for (int node = 0; node < loose->nodes; node++)
        for (int64_t at = loose->offsets[node]; at < loose->offsets[node + 1]; at++)
            append(graph, next, loose->neighbours[at], node, graph_weight(loose, at));
    return PITH_OK;
}

static void drop_repeats(Graph *graph) {
    int64_t kept = 0, at = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int previous = -1; at < graph->offsets[node + 1]; at++) {
            bool is_new = graph->neighbours[at] != previous;
            if (is_new)
                previous = graph->neighbours[kept++] = graph->neighbours[at];
            if (graph->weights && (is_new || graph->weights[at] > graph->weights[kept - 1]))
                graph->weights[kept - 1] = graph->weights[at];
        }
        graph->offsets[node + 1] = kept;
    }
}

/* Pairs of the upper triangle, row by row, as the generators and most files give them. */
static bool is_sorted(Edges edges) {
    Edge last = {-1, -1};
    for (int64_t i = 0; i < edges.count; last = edges.ends[i++]) {
        Edge edge = edges.ends[i];
        if (edge.from >= edge.to || edge.from < last.from ||
            (edge.from == last.from && edge.to <= last.to))
            return false;
    }
    return true;
}

static pith_status build(Arena *arena, Arena *scratch, Edges edges, Graph *graph) {
    int64_t *next;
    TRY_NEW(scratch, next, graph->nodes);
    TRY(count_ends(arena, edges, graph));
    if (is_sorted(edges))
        return gather(arena, edges, next, graph);
    Graph loose = *graph;
    TRY(gather(scratch, edges, next, &loose));
    TRY(transpose(arena, &loose, next, graph));
    drop_repeats(graph);
    return PITH_OK;
}

pith_status graph_from_weighted_edges(Arena *arena, int nodes, int core, Edges edges,
                                      Graph *graph) {
    if (core < 0 || core > nodes)
        return FAIL(PITH_BAD_INPUT, "a graph of %d nodes cannot have a core of %d", nodes, core);
    *graph = (Graph){.nodes = nodes, .core = core};
    Arena scratch = {0};
    pith_status status = build(arena, &scratch, edges, graph);
    arena_free(&scratch);
    return status;
}

pith_status graph_from_edges(Arena *arena, int nodes, int core, const Edge *edges, int64_t count,
                             Graph *graph) {
    return graph_from_weighted_edges(arena, nodes, core, (Edges){(Edge *)edges, NULL, count},
                                     graph);
}

static int compare_nodes(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

bool graph_joined(const Graph *graph, int a, int b) {
    return a == b || bsearch(&b, graph->neighbours + graph->offsets[a],
                             (size_t)graph_degree(graph, a), sizeof b, compare_nodes);
}
