#include "graph/generate.h"

#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "graph/detect.h"
#include "graph/sample.h"
#include "graph/significance.h"

enum {
    TRIALS = 19, /* to beat all of them is to be significant at 5% */
    LEAST_DRAWS = 3,
    MOST_DRAWS = 500,
    DRAWS_TIMES_SIZE = 2000000, /* large graphs vary less, and cost more to draw again */
};

/* Why a draw is thrown away, in the order of the checks. */
typedef enum { UNCONNECTED, UNORDERED, CORE_MISSED, CHANCE_FIT, KEPT } Verdict;

static const char *const COMPLAINTS[] = {
    [UNCONNECTED] = "was connected; raise the last two probabilities of --wiring",
    [UNORDERED] = "had I_cc > I_cp > I_pp; use more nodes, or set --wiring further apart",
    [CORE_MISSED] = "had the core that Borgatti-Everett finds; drop --exact-core, or bring the "
                    "core nearer to half of the nodes",
    [CHANCE_FIT] = "had a Borgatti-Everett fit that beats chance; use more nodes, bring the core "
                   "nearer to half of them, or set --wiring further apart",
};

/* A block without pairs has no say. Only the outer two can be empty, short of a complete graph. */
static bool descends(Blocks share, Blocks pairs) {
    return (pairs.cc == 0 || share.cc > share.cp) && (pairs.pp == 0 || share.cp > share.pp);
}

static bool is_probability(double p) {
    return p >= 0 && p <= 1;
}

static pith_status check_request(const CorePeriphery *wanted) {
    int nodes = wanted->nodes, core = wanted->core;
    Blocks p = {wanted->p_cc, wanted->p_cp, wanted->p_pp};
    if (nodes < 1 || nodes > MAX_GRAPH_NODES)
        return FAIL(PITH_BAD_OPTION, "%s: give 1 to %d nodes", wanted->asked, MAX_GRAPH_NODES);
    if (core < 1 || core > nodes)
        return FAIL(PITH_BAD_OPTION, "%s: the core is a part of the nodes; give a core of 1 to %d",
                    wanted->asked, nodes);
    if (!is_probability(p.cc) || !is_probability(p.cp) || !is_probability(p.pp))
        return FAIL(PITH_BAD_OPTION, "--wiring %g,%g,%g: give three probabilities from 0 to 1",
                    p.cc, p.cp, p.pp);
    if (core < nodes && !wanted->unchecked && !descends(p, block_pairs(nodes, core)))
        return FAIL(PITH_BAD_OPTION,
                    "--wiring %g,%g,%g: a core is better joined than its periphery; give "
                    "CC,CP,PP in descending order",
                    p.cc, p.cp, p.pp);
    return PITH_OK;
}

static bool is_planted_core(const Graph *graph, const CoreSplit *split) {
    for (int node = 0; node < graph->nodes; node++)
        if (split->in_core[node] != (node < graph->core))
            return false;
    return true;
}

static pith_status judge(Arena *scratch, const Graph *graph, bool exact_core, uint64_t seed,
                         Verdict *verdict) {
    bool connected;
    TRY(graph_connected(graph, &connected));
    Blocks pairs = block_pairs(graph->nodes, graph->core);
    if (!connected || !descends(graph_independent_probabilities(graph), pairs)) {
        *verdict = connected ? UNORDERED : UNCONNECTED;
        return PITH_OK;
    }
    CoreSplit split;
    if (exact_core)
        TRY(graph_detect_core(scratch, graph, BETWEEN_IGNORE, seed, &split));
    if (exact_core && !is_planted_core(graph, &split)) {
        *verdict = CORE_MISSED;
        return PITH_OK;
    }
    double p_value;
    TRY(graph_detect_core_quickly(scratch, graph, BETWEEN_IGNORE, seed, &split));
    CoreTest test = {graph,  BETWEEN_IGNORE, split.fit,    NULL_SAME_EDGES,
                     TRIALS, seed,           .quick = true};
    TRY(core_test_run(&test, NULL, &p_value));
    *verdict = p_value <= 0.05 ? KEPT : CHANCE_FIT;
    return PITH_OK;
}

/* Judges a draw in memory of its own, so that the ones thrown away leave nothing behind. */
static pith_status try_draw(const CorePeriphery *wanted, Blocks probability, Random random,
                            Verdict *verdict) {
    Arena scratch = {0};
    Graph graph;
    pith_status status =
        graph_sample(&scratch, wanted->nodes, wanted->core, probability, random, &graph);
    if (status == PITH_OK)
        status = judge(&scratch, &graph, wanted->exact_core, random.key, verdict);
    arena_free(&scratch);
    return status;
}

static pith_status draw_until_kept(Arena *arena, const CorePeriphery *wanted, uint64_t seed,
                                   Graph *graph) {
    int nodes = wanted->nodes, core = wanted->core;
    Blocks p = {core == nodes ? 1 : wanted->p_cc, wanted->p_cp, wanted->p_pp};
    Blocks pairs = block_pairs(nodes, core);
    double edges = p.cc * pairs.cc + p.cp * pairs.cp + p.pp * pairs.pp;
    if (edges > MAX_GRAPH_EDGES)
        return FAIL(PITH_BAD_OPTION,
                    "%s: that is about %.0f edges, and the limit is %d; use fewer nodes",
                    wanted->asked, edges, MAX_GRAPH_EDGES);

    int draws = (int)fmax(LEAST_DRAWS, fmin(MOST_DRAWS, DRAWS_TIMES_SIZE / (edges + 10 * nodes)));
    Verdict furthest = UNCONNECTED;
    for (int draw = 0; draw < draws; draw++) {
        Random random = random_stream(seed, "graph", 0, (uint64_t)draw);
        Verdict verdict = KEPT;
        if (core < nodes && !wanted->unchecked)
            TRY(try_draw(wanted, p, random, &verdict));
        if (verdict == KEPT)
            return graph_sample(arena, nodes, core, p, random, graph);
        furthest = MAX(furthest, verdict);
    }
    return FAIL(PITH_BAD_OPTION, "%s: none of %d draws %s", wanted->asked, draws,
                COMPLAINTS[furthest]);
}

pith_status graph_generate_core_periphery(Arena *arena, const CorePeriphery *wanted, uint64_t seed,
                                          Graph *graph) {
    CorePeriphery request = *wanted;
    char asked[48];
    snprintf(asked, sizeof asked, "--graph %d,%d", request.nodes, request.core);
    request.asked = request.asked ? request.asked : asked;
    if (request.p_cc == 0 && request.p_cp == 0 && request.p_pp == 0) {
        request.p_cc = 0.89;
        request.p_cp = 0.53;
        request.p_pp = 0.10;
    }
    TRY(check_request(&request));
    return draw_until_kept(arena, &request, seed, graph);
}
