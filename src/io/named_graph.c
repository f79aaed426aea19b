/* A graph with names, whether it came from a file or from memory: merging, cutting and its core. */
#include <math.h>
#include <stdlib.h>

#include "base/monitor.h"
#include "graph/cut.h"
#include "graph/detect.h"
#include "io/graph_file.h"

static double sum_of(const double *weights, int64_t count) {
    double sum = weights ? 0 : (double)count;
    for (int64_t i = 0; weights && i < count; i++)
        sum += fabs(weights[i]);
    return sum;
}

static void tell_of_merges(const EdgeList *list, const Graph *graph) {
    int64_t entries = list->edges.count, ends = 2 * graph_edges(graph);
    double given = sum_of(list->edges.weights, entries);
    bool symmetric = entries == ends && fabs(given - sum_of(graph->weights, ends)) <= 1e-6 * given;
    const char *weight = graph->weights ? ", with the larger weight" : "";
    if (list->directed && !symmetric)
        monitor_notice(list->monitor,
                       "%s: directed; made symmetric, so an edge either way joins a pair%s",
                       list->path, weight);
    else if (!symmetric && entries > graph_edges(graph))
        monitor_notice(list->monitor,
                       "%s: %lld edges repeat or reverse another; made symmetric, so each pair "
                       "counts once%s",
                       list->path, (long long)(entries - graph_edges(graph)), weight);
}

pith_status named_graph_from_list(const EdgeList *list, NamedGraph *graph) {
    TRY(graph_from_weighted_edges(list->arena, list->nodes.count, 0, list->edges, &graph->whole));
    tell_of_merges(list, &graph->whole);
    graph->names = list->nodes;
    graph->negative_line = list->negative_line;
    graph->in_core = list->in_core;
    return PITH_OK;
}

static bool weights_differ(const Graph *graph) {
    for (int64_t at = 0; graph->weights && at < 2 * graph_edges(graph); at++)
        if (graph->weights[at] != graph->weights[0] || graph->weights[at] < 0)
            return true;
    return false;
}

pith_status named_graph_cut(Arena *arena, NamedGraph *graph, pith_cut cut,
                            const pith_monitor *monitor) {
    graph->graph = graph->whole;
    graph->needs_cut = !cut_is_given(cut) && weights_differ(&graph->whole);
    if (!cut_is_given(cut))
        return PITH_OK;
    TRY(graph_cut(arena, &graph->whole, cut, &graph->graph));
    int64_t quota = cut_quota(cut, graph->whole.nodes), edges = graph_edges(&graph->graph);
    if (cut.density.given && llabs(edges - quota) > quota / 1000)
        monitor_notice(monitor, "%s: --density %g asks for %lld edges, and %lld are kept, since %s",
                       graph->source, cut.density.value, (long long)quota, (long long)edges,
                       edges > quota ? "the lightest tie" : "no more have a weight above 0");
    return PITH_OK;
}

pith_status named_graph_check_edges(const NamedGraph *graph) {
    static const char WAY_OUT[] = "say which are edges with --density (such as 0.1) or --threshold "
                                  "(0 keeps every positive one)";
    if (graph->needs_cut && graph->negative_line)
        return FAIL(PITH_BAD_INPUT, "%s: it has weights, and a negative one on line %d; %s",
                    graph->source, graph->negative_line, WAY_OUT);
    if (graph->needs_cut)
        return FAIL(PITH_BAD_INPUT, "%s: it has weights; %s", graph->source, WAY_OUT);
    return PITH_OK;
}

pith_status named_graph_find_core(Arena *arena, NamedGraph *graph, uint64_t seed) {
    TRY(named_graph_check_edges(graph));
    if (graph->in_core)
        return PITH_OK;
    CoreSplit split;
    TRY(graph_detect_core(arena, &graph->graph, BETWEEN_IGNORE, seed, &split));
    graph->in_core = split.in_core;
    return PITH_OK;
}

pith_status named_graph_sort(Arena *arena, const NamedGraph *graph, Graph *sorted) {
    Arena scratch = {0};
    Graph grouped;
    pith_status status = graph_core_first(&scratch, &graph->graph, graph->in_core, &grouped);
    if (status == PITH_OK)
        status = graph_by_degree(arena, &grouped, grouped.nodes, sorted);
    arena_free(&scratch);
    return status;
}
