/* The fit depends on three counts: the core's nodes, the edges within it and the edges within the
 * periphery. Each node knows how many of its neighbours are core, which gives the counts after its
 * move, so the matrix is never looked at. */
#include "graph/detect.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "graph/measure.h"

enum {
    LEAST_STARTS = 6,
    STARTS_TIMES_PAIRS = 60000, /* small graphs are more rugged, and cheap to search again */
    QUICK_SHARE = 6,            /* of the starts, one in so many */
    LOOK_AHEAD = 12,            /* how many moves may lose ground on the way to a better split */
};

typedef struct {
    int core;
    int64_t core_edges, periphery_edges;
} Counts;

typedef struct {
    const Graph *graph;
    Between between;
    Counts counts;
    bool *in_core;
    int *core_neighbours;
    bool *locked; /* has moved in this look ahead */
} Search;

/* The fit squared, with its sign: it rises as the fit does, and needs no root. */
static inline double score_of(const Search *search, Counts counts) {
    Blocks block = block_pairs(search->graph->nodes, counts.core);
    double ideal = block.cc, matched = (double)counts.core_edges;
    if (search->between == BETWEEN_ONE) {
        ideal += block.cp;
        matched = (double)(graph_edges(search->graph) - counts.periphery_edges);
    }
    double pairs = ideal + block.pp, joined = matched + (double)counts.periphery_edges;
    double spread = ideal * block.pp * joined * (pairs - joined);
    double covariance = pairs * matched - ideal * joined;
    return spread > 0 ? covariance * fabs(covariance) / spread : 0;
}

static inline Counts counts_after_move(const Search *search, int node) {
    int64_t sign = 1 - 2 * search->in_core[node];
    int inside = search->core_neighbours[node];
    int outside = graph_degree(search->graph, node) - inside;
    return (Counts){search->counts.core + (int)sign, search->counts.core_edges + sign * inside,
                    search->counts.periphery_edges - sign * outside};
}

static inline double score_after_move(const Search *search, int node) {
    return score_of(search, counts_after_move(search, node));
}

/* Takes a node to the other side. */
static void move(Search *search, int node) {
    const Graph *graph = search->graph;
    int sign = 1 - 2 * search->in_core[node];
    search->counts = counts_after_move(search, node);
    search->in_core[node] = !search->in_core[node];
    for (int64_t at = graph->offsets[node], end = graph->offsets[node + 1]; at < end; at++)
        search->core_neighbours[graph->neighbours[at]] += sign;
}

/* Makes single moves until none gains. */
static void climb(Search *search) {
    double score = score_of(search, search->counts);
    int nodes = search->graph->nodes;
    for (int node = 0, idle = 0; idle < nodes; node = node + 1 < nodes ? node + 1 : 0, idle++) {
        double moved = score_after_move(search, node);
        if (moved > score) {
            move(search, node);
            score = moved;
            idle = 0;
        }
    }
}

static int best_unlocked_move(const Search *search) {
    int best = 0;
    double best_score = -INFINITY;
    for (int node = 0; node < search->graph->nodes; node++) {
        double score = search->locked[node] ? -INFINITY : score_after_move(search, node);
        if (score > best_score) {
            best = node;
            best_score = score;
        }
    }
    return best;
}

/* Kernighan and Lin's way off a local peak, cut short: makes the best moves even at a loss, and
 * takes them back unless they lead higher. */
static bool look_ahead(Search *search) {
    double peak = score_of(search, search->counts);
    int moved[LOOK_AHEAD], moves = 0;
    bool higher = false;
    while (!higher && moves < MIN(LOOK_AHEAD, search->graph->nodes)) {
        int node = moved[moves++] = best_unlocked_move(search);
        move(search, node);
        search->locked[node] = true;
        higher = score_of(search, search->counts) > peak;
    }
    for (int i = 0; i < moves; i++) {
        search->locked[moved[i]] = false;
        if (!higher)
            move(search, moved[i]);
    }
    return higher;
}

/* From an empty core, to the nodes of highest degree: as many as fit best. */
static pith_status start_from_degrees(Arena *scratch, Search *search) {
    int nodes = search->graph->nodes, best_core = 0, *order;
    TRY_NEW(scratch, order, nodes);
    TRY(graph_rank_by_degree(search->graph, order));
    double best_score = 0;
    for (int rank = 0; rank < nodes; rank++) {
        move(search, order[rank]);
        double score = score_of(search, search->counts);
        if (score > best_score) {
            best_core = rank + 1;
            best_score = score;
        }
    }
    for (int rank = best_core; rank < nodes; rank++)
        move(search, order[rank]);
    return PITH_OK;
}

static void start_at_random(Search *search, Random random) {
    double core_share = random_uniform(&random);
    for (int node = 0; node < search->graph->nodes; node++)
        if (search->in_core[node] != (random_uniform(&random) < core_share))
            move(search, node);
}

static pith_status search_all_starts(Arena *scratch, Search *search, int starts, uint64_t seed,
                                     CoreSplit *best) {
    double best_score = 0;
    int nodes = search->graph->nodes;
    TRY_NEW(scratch, search->in_core, nodes);
    TRY_NEW(scratch, search->core_neighbours, nodes);
    TRY_NEW(scratch, search->locked, nodes);
    TRY(start_from_degrees(scratch, search));
    for (int start = 0; start < starts; start++) {
        if (start > 0)
            start_at_random(search, random_stream(seed, "core search", 0, (uint64_t)start));
        do
            climb(search);
        while (look_ahead(search));
        double score = score_of(search, search->counts);
        if (score > best_score) {
            memcpy(best->in_core, search->in_core, (size_t)nodes * sizeof *best->in_core);
            best->core = search->counts.core;
            best->fit = sqrt(score);
            best_score = score;
        }
    }
    return PITH_OK;
}

static int usual_starts(const Graph *graph) {
    return LEAST_STARTS + STARTS_TIMES_PAIRS / MAX(graph->nodes, 18) / MAX(graph->nodes, 18);
}

static pith_status detect(Arena *arena, const Graph *graph, Between between, int starts,
                          uint64_t seed, CoreSplit *split) {
    *split = (CoreSplit){0};
    TRY_NEW(arena, split->in_core, graph->nodes);
    Search search = {graph, between, .counts.periphery_edges = graph_edges(graph)};
    Arena scratch = {0};
    pith_status status = search_all_starts(&scratch, &search, starts, seed, split);
    arena_free(&scratch);
    return status;
}

pith_status graph_detect_core(Arena *arena, const Graph *graph, Between between, uint64_t seed,
                              CoreSplit *split) {
    return detect(arena, graph, between, usual_starts(graph), seed, split);
}

pith_status graph_detect_core_quickly(Arena *arena, const Graph *graph, Between between,
                                      uint64_t seed, CoreSplit *split) {
    return detect(arena, graph, between, usual_starts(graph) / QUICK_SHARE, seed, split);
}
