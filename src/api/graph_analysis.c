/* What can be learnt of a pith_graph. */
#include "api/graph_handle.h"
#include "base/moments.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "graph/coreness.h"
#include "graph/cores.h"
#include "graph/measure.h"
#include "graph/significance.h"

enum { USUAL_PATCHES = 196 };

pith_status measure_grouped_graph(const Graph *graph, int patches, pith_graph_measures *measures) {
    if (patches && patches < graph->nodes)
        return FAIL(PITH_BAD_OPTION, "--patches %d: give at least one for each of the %d nodes",
                    patches, graph->nodes);
    Blocks share = graph_independent_probabilities(graph);
    *measures = (pith_graph_measures){share.cc, share.cp, .i_pp = share.pp};
    return graph_connection_ratio(graph, patches ? patches : MAX(USUAL_PATCHES, graph->nodes),
                                  &measures->connection_ratio);
}

pith_status measure_graph(const Graph *graph, const bool *in_core, int patches,
                          pith_graph_measures *measures) {
    Arena scratch = {0};
    Graph grouped;
    pith_status status = graph_core_first(&scratch, graph, in_core, &grouped);
    if (status == PITH_OK)
        status = measure_grouped_graph(&grouped, patches, measures);
    arena_free(&scratch);
    return status;
}

pith_graph_summary summarise_measures(const pith_graph_measures *measures, int count) {
    Moments cc = {0}, cp = {0}, pp = {0}, ratio = {0};
    for (int i = 0; i < count; i++) {
        moments_add(&cc, measures[i].i_cc);
        moments_add(&cp, measures[i].i_cp);
        moments_add(&pp, measures[i].i_pp);
        moments_add(&ratio, measures[i].connection_ratio);
    }
    return (pith_graph_summary){
        count,
        {moments_mean(cc), moments_mean(cp), moments_mean(pp), moments_mean(ratio)},
        {moments_deviation(cc), moments_deviation(cp), moments_deviation(pp),
         moments_deviation(ratio)},
    };
}

pith_status pith_graph_measure(pith_graph *graph, int patches, const pith_runtime *runtime,
                               pith_graph_measures *measures) {
    TRY(named_graph_find_core(&graph->arena, &graph->named, runtime->seed));
    return measure_graph(&graph->named.graph, graph->named.in_core, patches, measures);
}

pith_status pith_graph_cores(const pith_graph *graph, int *cores) {
    TRY(named_graph_check_edges(&graph->named));
    return graph_core_numbers(&graph->named.graph, cores);
}

static Between between_of(pith_between between) {
    return between == PITH_BETWEEN_ONE ? BETWEEN_ONE : BETWEEN_IGNORE;
}

/* So that the test takes seconds, for as long as it can. */
static int usual_trials(const Graph *graph) {
    int64_t size = graph_edges(graph) + graph->nodes;
    return size <= 20000 ? 999 : size <= 200000 ? 99 : 19;
}

pith_status pith_graph_detect(pith_graph *graph, const pith_detect_options *options,
                              const pith_runtime *runtime, pith_detection *detection) {
    NamedGraph *named = &graph->named;
    TRY(named_graph_check_edges(named));
    TRY(threads_use(runtime->threads));
    double trials = options->trials.given ? options->trials.value : usual_trials(&named->graph);
    if (!(trials >= 0 && trials <= 1e9))
        return FAIL(PITH_BAD_OPTION, "--trials %g: give 0 to 1000000000", trials);
    CoreTest test = {&named->graph, between_of(options->between), .null = NULL_SAME_EDGES,
                     .trials = (int)trials, .seed = runtime->seed};
    CoreSplit split;
    TRY(graph_detect_core(&graph->arena, test.graph, test.between, test.seed, &split));
    named->in_core = split.in_core;
    test.fit = split.fit;
    *detection = (pith_detection){split.fit, test.trials, NAN, NAN};
    if (test.trials == 0)
        return PITH_OK;
    TRY(core_test_run(&test, &runtime->monitor, &detection->p_value));
    test.null = NULL_SAME_DEGREES;
    return core_test_run(&test, &runtime->monitor, &detection->p_value_degrees);
}

pith_status pith_graph_coreness(const pith_graph *graph, double *scores, double *fit) {
    const NamedGraph *named = &graph->named;
    for (int64_t at = 0; at < 2 * graph_edges(&named->graph); at++) {
        if (graph_weight(&named->graph, at) > 0)
            continue;
        if (named->negative_line)
            return FAIL(PITH_BAD_INPUT,
                        "%s: line %d has a negative weight, which no coreness can explain; drop "
                        "such weights with --threshold 0",
                        named->source, named->negative_line);
        return FAIL(PITH_BAD_INPUT, "%s: it has a negative weight; cut it at 0", named->source);
    }
    graph_coreness(&named->graph, scores, fit);
    return PITH_OK;
}

pith_status pith_graph_stability(const pith_graph *graph, const double *densities, int count,
                                 pith_between between, const pith_runtime *runtime,
                                 double *shares) {
    if (count < 1)
        return FAIL(PITH_BAD_OPTION, "--densities: give at least one");
    if (!graph->named.whole.weights)
        return FAIL(PITH_BAD_INPUT, "%s: it has no weights to choose edges by; drop --densities",
                    graph->named.source);
    return graph_core_stability(&graph->named.whole, densities, count, between_of(between),
                                runtime->seed, shares);
}
