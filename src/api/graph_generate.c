/* One random graph, and the paper's survey of them. */
#include <math.h>
#include <stdio.h>

#include "api/graph_handle.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "graph/generate.h"
#include "graph/sample.h"

enum { KINDS = PITH_GENERATE_COMPLETE + 1, MOST_SURVEYED_NODES = 196, MOST_SAMPLES = 1000 };

static pith_status check_options(const pith_generate_options *options) {
    pith_generator kind = options->generator;
    if (options->nodes < 1 || options->nodes > MAX_GRAPH_NODES)
        return FAIL(PITH_BAD_OPTION, "--nodes: give 1 to %d", MAX_GRAPH_NODES);
    if (options->core < 0 || options->core > options->nodes)
        return FAIL(PITH_BAD_OPTION, "--core %d: give at most the %d nodes", options->core,
                    options->nodes);
    if (kind != PITH_GENERATE_CORE_PERIPHERY &&
        (options->p_cc != 0 || options->p_cp != 0 || options->p_pp != 0 || options->exact_core))
        return FAIL(PITH_BAD_OPTION, "--wiring and --exact-core are for cp; leave them out");
    if ((options->density.given || options->degree.given) && kind != PITH_GENERATE_ERDOS_RENYI &&
        kind != PITH_GENERATE_WATTS_STROGATZ)
        return FAIL(PITH_BAD_OPTION, "--density and --degree are for er and ws; leave them out");
    if (options->density.given && options->degree.given)
        return FAIL(PITH_BAD_OPTION, "give either --density or --degree");
    if (options->rewire.given && (kind != PITH_GENERATE_WATTS_STROGATZ ||
                                  !(options->rewire.value >= 0 && options->rewire.value <= 1)))
        return FAIL(PITH_BAD_OPTION, "--rewire is for ws, and a probability from 0 to 1");
    return PITH_OK;
}

static pith_status choose_density(const pith_generate_options *options, double *density) {
    *density = options->generator == PITH_GENERATE_COMPLETE ? 1
               : options->degree.given  ? options->degree.value / MAX(options->nodes - 1, 1)
               : options->density.given ? options->density.value
                                        : 0.1;
    if (!(*density >= 0 && *density <= 1))
        return FAIL(PITH_BAD_OPTION, "give a --density from 0 to 1, or a --degree from 0 to %d",
                    options->nodes - 1);
    double edges = *density * block_pairs(options->nodes, 0).pp;
    if (edges > MAX_GRAPH_EDGES)
        return FAIL(
            PITH_BAD_OPTION,
            "--nodes %d: that is about %.0f edges, and the limit is %d; use fewer nodes, or "
            "a lower --degree",
            options->nodes, edges, MAX_GRAPH_EDGES);
    return PITH_OK;
}

static pith_status draw(Arena *arena, const pith_generate_options *options, uint64_t seed,
                        Graph *graph) {
    TRY(check_options(options));
    int nodes = options->nodes, core = options->core;
    if (core == 0)
        core = options->generator == PITH_GENERATE_COMPLETE ? nodes : MAX(nodes / 3, 1);
    if (options->generator == PITH_GENERATE_CORE_PERIPHERY) {
        char asked[48];
        snprintf(asked, sizeof asked, "--nodes %d --core %d", nodes, core);
        CorePeriphery wanted = {nodes,
                                core,
                                options->p_cc,
                                options->p_cp,
                                options->p_pp,
                                options->exact_core,
                                options->unchecked,
                                asked};
        return graph_generate_core_periphery(arena, &wanted, seed, graph);
    }
    double density;
    TRY(choose_density(options, &density));
    Random random = random_stream(seed, "graph", options->generator, 0);
    if (options->generator != PITH_GENERATE_WATTS_STROGATZ)
        return graph_sample(arena, nodes, core, (Blocks){density, density, density}, random, graph);
    int reach = MIN((int)lround(density * (nodes - 1) / 2), (nodes - 1) / 2);
    double rewire = options->rewire.given ? options->rewire.value : 0.1;
    TRY(graph_sample_small_world(arena, nodes, reach, rewire, random, graph));
    graph->core = core;
    return PITH_OK;
}

static pith_status fill(pith_graph *graph, const pith_generate_options *options, uint64_t seed) {
    NamedGraph *named = &graph->named;
    TRY(draw(&graph->arena, options, seed, &named->whole));
    named->graph = named->whole;
    TRY_NEW(&graph->arena, named->in_core, options->nodes);
    for (int node = 0; node < named->graph.core; node++)
        named->in_core[node] = true;
    return names_count_to(&graph->arena, &named->names, options->nodes);
}

pith_status pith_graph_generate(const pith_generate_options *options, const pith_runtime *runtime,
                                pith_graph **graph) {
    *graph = NULL;
    TRY(threads_use(runtime->threads));
    TRY(graph_handle_create(graph));
    return graph_handle_finish(graph, fill(*graph, options, runtime->seed));
}

typedef struct {
    const pith_generate_options *like;
    int step, samples;
    uint64_t seed;
    pith_graph_measures *measures[KINDS];
    int counts[KINDS]; /* of the smaller sizes */
    int nodes;         /* of the graphs being drawn */
} Survey;

/* The paper's 19 types that are all core are its complete graphs. */
static pith_status survey_one(Arena *scratch, const Survey *survey, int index) {
    int nodes = survey->nodes;
    pith_generate_options options = *survey->like;
    options.generator = PITH_GENERATE_CORE_PERIPHERY;
    options.nodes = nodes;
    options.core = survey->step * (1 + index / survey->samples);
    uint64_t seed = random_stream(survey->seed, "survey", (uint64_t)nodes, (uint64_t)index).key;
    Graph graph;
    TRY(draw(scratch, &options, seed, &graph));
    if (options.core == nodes) {
        graph.core = nodes / 2; /* so that every block has pairs */
        int at = survey->counts[PITH_GENERATE_COMPLETE] + index % survey->samples;
        return measure_grouped_graph(&graph, 0, &survey->measures[PITH_GENERATE_COMPLETE][at]);
    }
    double density = (double)graph_edges(&graph) / block_pairs(nodes, 0).pp;
    for (pith_generator kind = 0; kind < PITH_GENERATE_COMPLETE; kind++) {
        pith_generate_options peer = {kind, nodes, options.core, .density = {true, density}};
        if (kind != PITH_GENERATE_CORE_PERIPHERY)
            TRY(draw(scratch, &peer, seed, &graph));
        TRY(measure_grouped_graph(&graph, 0,
                                  &survey->measures[kind][survey->counts[kind] + index]));
    }
    return PITH_OK;
}

static pith_status survey_in_scratch(void *survey, int index) {
    Arena scratch = {0};
    pith_status status = survey_one(&scratch, survey, index);
    arena_free(&scratch);
    return status;
}

static pith_status survey_size(Survey *survey, int nodes) {
    int count = nodes / survey->step * survey->samples;
    survey->nodes = nodes;
    TRY(threads_try_each(count, survey_in_scratch, survey));
    for (int kind = 0; kind < KINDS; kind++)
        survey->counts[kind] +=
            kind == PITH_GENERATE_COMPLETE ? survey->samples : count - survey->samples;
    return PITH_OK;
}

static pith_status survey_all(Arena *arena, Survey *survey, const pith_monitor *monitor,
                              pith_graph_summary *summaries) {
    int sizes = MOST_SURVEYED_NODES / survey->step;
    pith_progress progress = {"drawing", "graphs",
                              .total = sizes * (sizes + 1) / 2 * survey->samples};
    for (int kind = 0; kind < KINDS; kind++)
        TRY_NEW(arena, survey->measures[kind], progress.total);
    for (int size = 1; size <= sizes; size++) {
        TRY(monitor_progress(monitor, progress));
        TRY(survey_size(survey, size * survey->step));
        progress.done += size * survey->samples;
    }
    for (int kind = 0; kind < KINDS; kind++)
        summaries[kind] = summarise_measures(survey->measures[kind], survey->counts[kind]);
    return PITH_OK;
}

pith_status pith_graph_survey(int step, int samples, const pith_generate_options *like,
                              const pith_runtime *runtime, pith_graph_summary summaries[4]) {
    if (step < 1 || step > MOST_SURVEYED_NODES / 2 || samples < 1 || samples > MOST_SAMPLES)
        return FAIL(PITH_BAD_OPTION, "give a --grid of 1 to %d, and 1 to %d --samples",
                    MOST_SURVEYED_NODES / 2, MOST_SAMPLES);
    TRY(threads_use(runtime->threads));
    Survey survey = {like, step, samples, .seed = runtime->seed};
    Arena arena = {0};
    pith_status status = survey_all(&arena, &survey, &runtime->monitor, summaries);
    arena_free(&arena);
    return status;
}
