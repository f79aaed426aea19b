/* A pith_graph from edges in memory, and back. */
#include <math.h>

#include "api/graph_handle.h"
#include "base/numbers.h"

static pith_status name_nodes(const pith_edges *edges, EdgeList *list) {
    if (!edges->names)
        return names_count_to(list->arena, &list->nodes, edges->nodes);
    for (int i = 0, node; i < edges->nodes; i++) {
        TRY(names_add(list->arena, &list->nodes, edges->names[i], &node));
        if (node != i)
            return FAIL(PITH_BAD_INPUT, "two nodes are named '%.60s'; give each its own name",
                        edges->names[i]);
    }
    return PITH_OK;
}

static pith_status list_edges(const pith_edges *edges, EdgeList *list) {
    TRY(edge_list_reserve(list, edges->count));
    for (int64_t i = 0; i < edges->count; i++) {
        const Edge edge = {edges->ends[2 * i], edges->ends[2 * i + 1]};
        const double weight = edges->weights ? edges->weights[i] : 1;
        if (MIN(edge.from, edge.to) < 0 || MAX(edge.from, edge.to) >= edges->nodes)
            return FAIL(PITH_BAD_INPUT, "an edge goes from node %d to %d; the nodes are 0 to %d",
                        edge.from, edge.to, edges->nodes - 1);
        if (!isfinite(weight) && edge.from != edge.to)
            return FAIL(PITH_BAD_INPUT,
                        "the edge from node %d to %d has the weight %g; give a finite one",
                        edge.from, edge.to, weight);
        TRY(edge_list_add(list, edge, weight, 0));
    }
    return PITH_OK;
}

static pith_status fill(const pith_edges *edges, EdgeList *list, NamedGraph *graph) {
    if (edges->nodes < 1 || edges->nodes > MAX_GRAPH_NODES || edges->count < 0 ||
        edges->count > MAX_GRAPH_EDGES)
        return FAIL(PITH_BAD_OPTION, "give a graph of 1 to %d nodes and up to %d edges",
                    MAX_GRAPH_NODES, MAX_GRAPH_EDGES);
    TRY(name_nodes(edges, list));
    TRY(list_edges(edges, list));
    if (edges->in_core)
        TRY_NEW(list->arena, list->in_core, edges->nodes);
    for (int node = 0; edges->in_core && node < edges->nodes; node++)
        list->in_core[node] = edges->in_core[node];
    TRY(named_graph_from_list(list, graph));
    return named_graph_cut(list->arena, graph, edges->cut, list->monitor);
}

pith_status pith_graph_create(const pith_edges *edges, const pith_runtime *runtime,
                              pith_graph **graph) {
    TRY(graph_handle_create(graph));
    NamedGraph *named = &(*graph)->named;
    Arena scratch = {0};
    EdgeList list = {named->source, &(*graph)->arena, &scratch, &runtime->monitor,
                     .directed = edges->directed};
    const pith_status status = fill(edges, &list, named);
    arena_free(&scratch);
    return graph_handle_finish(graph, status);
}

void pith_graph_edges(const pith_graph *graph, int *ends, double *weights) {
    const Graph *cut = &graph->named.graph;
    for (int node = 0; node < cut->nodes; node++)
        for (int64_t at = cut->offsets[node]; at < cut->offsets[node + 1]; at++) {
            if (cut->neighbours[at] < node)
                continue;
            *ends++ = node;
            *ends++ = cut->neighbours[at];
            *weights++ = graph_weight(cut, at);
        }
}
