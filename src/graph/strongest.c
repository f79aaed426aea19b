/* A histogram tells when the bins above the floor alone fill the quota, and the floor then rises.
 * What fell below it is swept out when room runs short, and one selection at the end is exact. */
#include "graph/strongest.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"

static pith_status fail_too_many(void) {
    return FAIL(PITH_BAD_OPTION,
                "the network would have more than the limit of %d edges; give a lower --density, a "
                "higher --threshold, or an atlas as --labels",
                MAX_GRAPH_EDGES);
}

pith_status strongest_begin(int nodes, pith_cut cut, Strongest *strongest) {
    *strongest = (Strongest){cut_floor(cut), nodes, cut, .quota = cut_quota(cut, nodes)};
    TRY(cut_check(cut));
    if (strongest->quota == 0)
        strongest->floor = INFINITY;
    return cut.threshold.given || strongest->quota <= MAX_GRAPH_EDGES ? PITH_OK : fail_too_many();
}

static void sweep(Edges *edges, double floor) {
    int64_t kept = 0;
    for (int64_t i = 0; i < edges->count; i++) {
        edges->ends[kept] = edges->ends[i];
        edges->weights[kept] = edges->weights[i];
        kept += edges->weights[i] >= floor;
    }
    edges->count = kept;
}

static pith_status make_room(Strongest *strongest, int more) {
    Edges *edges = &strongest->edges;
    sweep(edges, strongest->floor);
    if (edges->count > MAX_GRAPH_EDGES + MAX_GRAPH_EDGES / 10)
        return fail_too_many();
    int64_t room = edges->count + edges->count / 2 + more;
    if (room <= strongest->room)
        return PITH_OK;
    Edge *ends = reallocarray(edges->ends, (size_t)room, sizeof *ends);
    edges->ends = ends ? ends : edges->ends;
    double *weights = reallocarray(edges->weights, (size_t)room, sizeof *weights);
    edges->weights = weights ? weights : edges->weights;
    if (!ends || !weights)
        return FAIL(PITH_NO_MEMORY, "out of memory at %lld edges; keep fewer with --density",
                    (long long)edges->count);
    strongest->room = room;
    return PITH_OK;
}

static void raise_floor(Strongest *strongest) {
    while (strongest->bin < CORRELATION_BINS &&
           strongest->above - strongest->counts[strongest->bin] >= strongest->quota) {
        strongest->above -= strongest->counts[strongest->bin++];
        strongest->floor = fmax(strongest->floor, (double)strongest->bin / CORRELATION_BINS);
    }
}

pith_status strongest_offer(Strongest *strongest, int node, const int *others,
                            const float *correlations, int count) {
    Edges *edges = &strongest->edges;
    if (edges->count + count > strongest->room)
        TRY(make_room(strongest, count));
    for (int i = 0; i < count; i++) {
        double weight = MAX(-1, MIN(correlations[i], 1)); /* rounding can pass them */
        if (weight < strongest->floor || weight == 0)
            continue;
        edges->ends[edges->count] = (Edge){node, others[i]};
        edges->weights[edges->count++] = weight;
        if (strongest->cut.density.given) {
            strongest->counts[(int)(weight * CORRELATION_BINS)]++;
            strongest->above++;
        }
    }
    if (strongest->cut.density.given)
        raise_floor(strongest);
    return PITH_OK;
}

/* Only the lowest bin is in doubt. */
static pith_status meet_quota(Strongest *strongest) {
    Edges *edges = &strongest->edges;
    Arena scratch = {0};
    double *doubtful, ceiling = (strongest->bin + 1.0) / CORRELATION_BINS;
    int64_t count = 0;
    TRY_NEW(&scratch, doubtful, strongest->counts[strongest->bin]);
    for (int64_t i = 0; i < edges->count; i++)
        if (edges->weights[i] < ceiling)
            doubtful[count++] = edges->weights[i];
    sweep(edges, nth_heaviest(doubtful, count, strongest->quota - (edges->count - count)));
    arena_free(&scratch);
    return PITH_OK;
}

pith_status strongest_finish(Arena *arena, Strongest *strongest, Graph *graph, double *least) {
    Edges *edges = &strongest->edges;
    sweep(edges, strongest->floor);
    if (edges->count > strongest->quota)
        TRY(meet_quota(strongest));
    if (edges->count > MAX_GRAPH_EDGES)
        return fail_too_many();
    *least = NAN;
    for (int64_t i = 0; i < edges->count; i++)
        *least = *least < edges->weights[i] ? *least : edges->weights[i];
    if (cut_is_given(strongest->cut)) {
        free(edges->weights);
        edges->weights = NULL;
    }
    return graph_from_weighted_edges(arena, strongest->nodes, 0, *edges, graph);
}

void strongest_free(Strongest *strongest) {
    free(strongest->edges.ends);
    free(strongest->edges.weights);
    strongest->edges = (Edges){0};
}
