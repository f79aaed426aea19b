/* The hypercores of a bipartite edge list. */
#include "base/monitor.h"
#include "graph/hypercore.h"
#include "io/edge_list.h"

static pith_status list_incidences(const EdgeList *list, bool unweighted, pith_hypergraph *graph) {
    if (list->negative_line && !unweighted)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d has a negative weight; give each sign a file of its own, or use "
                    "--unweighted",
                    list->path, list->negative_line);
    const Edges *edges = &list->edges;
    pith_incidence *incidences;
    TRY_NEW(list->arena, incidences, edges->count);
    for (int64_t i = 0; i < edges->count; i++)
        incidences[i] = (pith_incidence){edges->ends[i].from, edges->ends[i].to,
                                         edges->weights && !unweighted ? edges->weights[i] : 1};
    *graph = (pith_hypergraph){list->nodes.count, list->hyperedges.count, incidences, edges->count};
    return PITH_OK;
}

/* A header of unknown words reads as a line that has nothing in common with the others. */
static void warn_of_a_header(const EdgeList *list) {
    const Edges *edges = &list->edges;
    const Edge first = edges->ends[0];
    for (int64_t i = 1; i < edges->count; i++)
        if (edges->ends[i].from == first.from || edges->ends[i].to == first.to)
            return;
    if (!edges->weights && !is_whole_number(list->nodes.items[first.from]))
        monitor_notice(list->monitor,
                       "%s: '%.60s' is taken as a vertex; if its line is a header, begin it with #",
                       list->path, list->nodes.items[first.from]);
}

static pith_status decompose(EdgeList *list, const pith_hypercore_options *options) {
    pith_hypergraph graph;
    TRY(edge_list_read(list));
    if (list->edges.count == 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s: no line has both a vertex and a hyperedge; give such pairs", list->path);
    warn_of_a_header(list);
    TRY(list_incidences(list, options->unweighted, &graph));
    arena_free(list->scratch);
    double *cores;
    TRY_NEW(list->arena, cores, graph.vertices);
    Repeats repeats;
    const pith_status status =
        hypercores_of_incidences(&graph, options->least ? options->least : 2, cores, &repeats);
    if (repeats.disagree)
        return FAIL(PITH_BAD_INPUT,
                    "%s: '%.60s' has two different weights in '%.60s'; keep one or their sum, or "
                    "use --unweighted",
                    list->path, list->nodes.items[repeats.vertex],
                    list->hyperedges.items[repeats.hyperedge]);
    if (status == PITH_BAD_INPUT)
        return FAIL(status, "%s: %s", list->path, pith_error_message());
    TRY(status);
    if (repeats.count)
        monitor_notice(list->monitor, "%s: lines that repeat an earlier one are left out: %lld",
                       list->path, (long long)repeats.count);
    options->on_cores(list->monitor->user, list->nodes.items, cores, graph.vertices);
    return PITH_OK;
}

pith_status pith_file_hypercores(const pith_hypercore_options *options,
                                 const pith_runtime *runtime) {
    if (!options->path || !options->on_cores)
        return FAIL(PITH_BAD_OPTION, "give the file to read, and a function for its core numbers");
    Arena arena = {0}, scratch = {0};
    EdgeList list = {options->path, &arena, &scratch, &runtime->monitor, .bipartite = true};
    const pith_status status = decompose(&list, options);
    arena_free(&scratch);
    arena_free(&arena);
    return status;
}
