/* Making, describing and writing a pith_graph. */
#include <stdlib.h>

#include "api/graph_handle.h"
#include "report/graph_drawing.h"
#include "report/graph_export.h"

pith_status graph_handle_create(pith_graph **graph) {
    *graph = calloc(1, sizeof **graph);
    if (!*graph)
        return FAIL_NO_MEMORY();
    (*graph)->named.source = "the graph";
    return PITH_OK;
}

pith_status graph_handle_finish(pith_graph **graph, pith_status status) {
    if (status != PITH_OK) {
        pith_graph_free(*graph);
        *graph = NULL;
    }
    return status;
}

void pith_graph_free(pith_graph *graph) {
    if (graph)
        arena_free(&graph->arena);
    free(graph);
}

pith_status pith_graph_read(const pith_graph_file *file, const pith_runtime *runtime,
                            pith_graph **graph) {
    TRY(graph_handle_create(graph));
    return graph_handle_finish(
        graph, graph_file_read(&(*graph)->arena, file, &runtime->monitor, &(*graph)->named));
}

pith_status pith_graph_cut(pith_graph *graph, pith_cut cut, const pith_runtime *runtime) {
    return named_graph_cut(&graph->arena, &graph->named, cut, &runtime->monitor);
}

pith_graph_info pith_graph_describe(const pith_graph *graph) {
    const NamedGraph *named = &graph->named;
    pith_graph_info info = {named->graph.nodes, graph_edges(&named->graph), named->needs_cut,
                            named->names.items, .in_core = named->in_core};
    for (int node = 0; info.in_core && node < info.nodes; node++)
        info.core += info.in_core[node];
    return info;
}

pith_status pith_graph_write(const pith_graph *graph, const char *path) {
    return graph_export(&graph->named, path);
}

static pith_status draw(Arena *scratch, const NamedGraph *named, const char *path) {
    Graph sorted;
    int *order, next_core = 0;
    const char **names;
    TRY(named_graph_sort(scratch, named, &sorted));
    TRY_NEW(scratch, order, sorted.nodes);
    TRY_NEW(scratch, names, sorted.nodes);
    TRY(graph_rank_by_degree(&named->graph, order));
    for (int rank = 0, next_periphery = sorted.core; rank < sorted.nodes; rank++)
        names[named->in_core[order[rank]] ? next_core++ : next_periphery++] =
            named->names.items[order[rank]];
    return graph_drawing_write(&sorted, names, path);
}

pith_status pith_graph_draw(pith_graph *graph, const pith_runtime *runtime, const char *svg_path) {
    TRY(named_graph_find_core(&graph->arena, &graph->named, runtime->seed));
    Arena scratch = {0};
    pith_status status = draw(&scratch, &graph->named, svg_path);
    arena_free(&scratch);
    return status;
}
