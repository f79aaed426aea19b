#include "graph/coreness.h"

#include <math.h>

#include "graph/cut.h"

enum { MOST_PASSES = 500 };

static const double settled = 1e-9; /* a pass's change, as a share of the scores' length */

static double pull_on(const Graph *graph, const double *scores, int node) {
    double sum = 0;
    for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
        sum += graph_weight(graph, at) * scores[graph->neighbours[at]];
    return sum;
}

static double sum_of_squares(const double *scores, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += scores[i] * scores[i];
    return sum;
}

/* Each score in turn becomes the best one given the others, so the error never rises. */
static bool improve(const Graph *graph, double *scores) {
    double squares = sum_of_squares(scores, graph->nodes), change = 0;
    for (int node = 0; node < graph->nodes; node++) {
        double others = squares - scores[node] * scores[node];
        double score = others > 0 ? pull_on(graph, scores, node) / others : 0;
        change += (score - scores[node]) * (score - scores[node]);
        squares = others + score * score;
        scores[node] = score;
    }
    return change > settled * settled * squares;
}

/* The sums are over ordered pairs of different nodes; the squares of the scores sum to 1. */
static double fit_of(const Graph *graph, const double *scores) {
    double sum = 0, fourth_powers = 0, products = 0, weights = 0, squared_weights = 0;
    for (int node = 0; node < graph->nodes; node++) {
        sum += scores[node];
        fourth_powers += pow(scores[node], 4);
        products += scores[node] * pull_on(graph, scores, node);
    }
    for (int64_t at = 0; at < 2 * graph_edges(graph); at++) {
        weights += graph_weight(graph, at);
        squared_weights += graph_weight(graph, at) * graph_weight(graph, at);
    }
    double pairs = graph->nodes * (graph->nodes - 1.0), ideal = sum * sum - 1;
    double ideal_spread = 1 - fourth_powers - ideal * ideal / pairs;
    double spread = squared_weights - weights * weights / pairs;
    if (!(ideal_spread > 1e-14 && spread > 1e-12 * squared_weights))
        return 0;
    return (products - ideal * weights / pairs) / sqrt(ideal_spread * spread);
}

void graph_coreness(const Graph *graph, double *scores, double *fit) {
    double total = 0;
    for (int node = 0; node < graph->nodes; node++) {
        scores[node] = 0;
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            scores[node] += graph_weight(graph, at);
        total += scores[node];
    }
    *fit = 0;
    if (total == 0)
        return;
    for (int node = 0; node < graph->nodes; node++)
        scores[node] /= sqrt(total);
    for (int pass = 0; pass < MOST_PASSES && improve(graph, scores);)
        pass++;
    double length = sqrt(sum_of_squares(scores, graph->nodes));
    for (int node = 0; node < graph->nodes; node++)
        scores[node] /= length;
    *fit = fit_of(graph, scores);
}

static pith_status count_core(Arena *scratch, const Graph *graph, double density, Between between,
                              uint64_t seed, double *times) {
    Graph kept;
    CoreSplit split;
    TRY(graph_cut(scratch, graph, (pith_cut){.density = {true, density}}, &kept));
    TRY(graph_detect_core(scratch, &kept, between, seed, &split));
    for (int node = 0; node < graph->nodes; node++)
        times[node] += split.in_core[node];
    return PITH_OK;
}

pith_status graph_core_stability(const Graph *graph, const double *densities, int count,
                                 Between between, uint64_t seed, double *shares) {
    for (int node = 0; node < graph->nodes; node++)
        shares[node] = 0;
    for (int i = 0; i < count; i++) {
        Arena scratch = {0};
        pith_status status = count_core(&scratch, graph, densities[i], between, seed, shares);
        arena_free(&scratch);
        TRY(status);
    }
    for (int node = 0; node < graph->nodes; node++)
        shares[node] /= count;
    return PITH_OK;
}
