#include "graph/cut.h"

#include <math.h>

#include "base/random.h"
#include "graph/measure.h"

pith_status cut_check(pith_cut cut) {
    if (cut.density.given && cut.threshold.given)
        return FAIL(PITH_BAD_OPTION, "give either --density or --threshold");
    if (cut.density.given && !(cut.density.value > 0 && cut.density.value <= 1))
        return FAIL(PITH_BAD_OPTION,
                    "--density %g: give the share of pairs to join, above 0 and at most 1, such "
                    "as 0.1",
                    cut.density.value);
    if (cut.threshold.given && !isfinite(cut.threshold.value))
        return FAIL(PITH_BAD_OPTION, "--threshold %g: give a finite number", cut.threshold.value);
    return PITH_OK;
}

double cut_floor(pith_cut cut) {
    if (!cut_is_given(cut))
        return -INFINITY;
    return nextafter(cut.threshold.given ? cut.threshold.value : 0, INFINITY);
}

int64_t cut_quota(pith_cut cut, int nodes) {
    return llround(block_pairs(nodes, 0).pp * (cut.density.given ? cut.density.value : 1));
}

/* Moves the weights of at least `least` to the front, and counts them. It swaps every one, since a
 * branch would be wrong half of the time. */
static int64_t partition(double *weights, int64_t count, double least) {
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        double weight = weights[i];
        weights[i] = weights[front];
        weights[front] = weight;
        front += weight >= least;
    }
    return front;
}

double nth_heaviest(double *weights, int64_t count, int64_t rank) {
    Random random = random_stream(0, "pivot", 0, 0);
    for (;;) {
        double pivot = weights[random_below(&random, (uint64_t)count)];
        int64_t heavier = partition(weights, count, nextafter(pivot, INFINITY));
        if (rank <= heavier) {
            count = heavier;
            continue;
        }
        int64_t passed = heavier + partition(weights + heavier, count - heavier, pivot);
        if (rank <= passed)
            return pivot;
        weights += passed;
        count -= passed;
        rank -= passed;
    }
}

static pith_status least_weight(const Graph *graph, pith_cut cut, double *least) {
    int64_t quota = cut_quota(cut, graph->nodes), count = 0;
    *least = quota > 0 ? cut_floor(cut) : INFINITY;
    if (quota == 0 || quota >= graph_edges(graph))
        return PITH_OK;
    Arena scratch = {0};
    double *weights;
    TRY_NEW(&scratch, weights, graph_edges(graph));
    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            if (graph->neighbours[at] > node)
                weights[count++] = graph_weight(graph, at);
    *least = fmax(*least, nth_heaviest(weights, count, quota));
    arena_free(&scratch);
    return PITH_OK;
}

pith_status graph_cut(Arena *arena, const Graph *graph, pith_cut cut, Graph *kept) {
    double least;
    TRY(cut_check(cut));
    TRY(least_weight(graph, cut, &least));
    int64_t count = 0;
    for (int64_t at = 0; at < 2 * graph_edges(graph); at++)
        count += graph_weight(graph, at) >= least;
    *kept = (Graph){.nodes = graph->nodes, .core = graph->core};
    TRY_NEW(arena, kept->offsets, (size_t)graph->nodes + 1);
    TRY_NEW(arena, kept->neighbours, count);
    TRY_NEW(arena, kept->weights, count);
    count = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            if (graph_weight(graph, at) >= least) {
                kept->neighbours[count] = graph->neighbours[at];
                kept->weights[count++] = graph_weight(graph, at);
            }
        }
        kept->offsets[node + 1] = count;
    }
    return PITH_OK;
}
