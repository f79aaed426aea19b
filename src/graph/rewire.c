/* The random graphs that come from moving the ends of edges. */
#include "graph/sample.h"

enum { SWAPS_PER_EDGE = 10 }; /* tried; the usual number for forgetting the start */

/* The pairs that are joined: a hash set with linear probing, at most a quarter full. */
typedef struct {
    uint64_t *slots; /* 0 when free */
    int bits;
} PairSet;

static uint64_t key_of(Edge edge) {
    uint64_t a = (uint32_t)edge.from, b = (uint32_t)edge.to;
    return a < b ? a * 0x100000000U + b : b * 0x100000000U + a;
}

static size_t home_of(const PairSet *set, uint64_t key) {
    return key * 0x9E3779B97F4A7C15U >> (64 - set->bits);
}

static size_t wrap(const PairSet *set, size_t at) {
    return at & (((size_t)1 << set->bits) - 1);
}

/* The pair's slot, or the free one where it belongs. */
static uint64_t *slot_of(const PairSet *set, Edge edge) {
    uint64_t key = key_of(edge);
    size_t at = home_of(set, key);
    while (set->slots[at] && set->slots[at] != key)
        at = wrap(set, at + 1);
    return &set->slots[at];
}

static pith_status fill(Arena *scratch, Edges edges, PairSet *set) {
    for (set->bits = 2; (int64_t)1 << set->bits < 4 * edges.count;)
        set->bits++;
    TRY_NEW(scratch, set->slots, (size_t)1 << set->bits);
    for (int64_t i = 0; i < edges.count; i++)
        *slot_of(set, edges.ends[i]) = key_of(edges.ends[i]);
    return PITH_OK;
}

/* Later keys of the run move up into the hole, so that no marker of a deletion is needed. */
static void replace(PairSet *set, Edge *edge, Edge with) {
    size_t hole = (size_t)(slot_of(set, *edge) - set->slots);
    for (size_t at = wrap(set, hole + 1); set->slots[at]; at = wrap(set, at + 1)) {
        if (wrap(set, at - home_of(set, set->slots[at])) >= wrap(set, at - hole)) {
            set->slots[hole] = set->slots[at];
            hole = at;
        }
    }
    set->slots[hole] = 0;
    *slot_of(set, with) = key_of(with);
    *edge = with;
}

static bool is_free(const PairSet *set, Edge edge) {
    return edge.from != edge.to && !*slot_of(set, edge);
}

static pith_status move_far_ends(Arena *scratch, Edges edges, int nodes, double rewire,
                                 Random random) {
    PairSet set;
    int *gained; /* neighbours, since the ring */
    TRY(fill(scratch, edges, &set));
    TRY_NEW(scratch, gained, nodes);
    int64_t strangers = nodes - 1 - 2 * edges.count / nodes;
    for (Edge *edge = edges.ends; edge < edges.ends + edges.count; edge++) {
        if (random_uniform(&random) >= rewire || gained[edge->from] >= strangers)
            continue;
        Edge moved = *edge;
        while (!is_free(&set, moved))
            moved.to = (int)random_below(&random, (uint64_t)nodes);
        gained[edge->to]--;
        gained[moved.to]++;
        replace(&set, edge, moved);
    }
    return PITH_OK;
}

pith_status graph_sample_small_world(Arena *arena, int nodes, int reach, double rewire,
                                     Random random, Graph *graph) {
    Arena scratch = {0};
    Edges edges = {.count = (int64_t)nodes * reach};
    TRY_NEW(&scratch, edges.ends, edges.count);
    for (int step = 1; step <= reach; step++)
        for (int node = 0; node < nodes; node++)
            edges.ends[(int64_t)(step - 1) * nodes + node] = (Edge){node, (node + step) % nodes};
    pith_status status = move_far_ends(&scratch, edges, nodes, rewire, random);
    if (status == PITH_OK)
        status = graph_from_weighted_edges(arena, nodes, 0, edges, graph);
    arena_free(&scratch);
    return status;
}

/* An edge, and one end of another: twice its index, plus 1 for its start. */
typedef struct {
    uint64_t edge, end;
} Trade;

static void new_edges(Edges edges, Trade trade, Edge *first, Edge *second) {
    const Edge a = edges.ends[trade.edge], b = edges.ends[trade.end / 2];
    *first = (Edge){a.from, trade.end % 2 ? b.from : b.to};
    *second = (Edge){a.to, trade.end % 2 ? b.to : b.from};
}

static Trade draw_trade(Edges edges, Random *random) {
    Trade trade = {.edge = random_below(random, (uint64_t)edges.count)};
    trade.end = random_below(random, 2 * (uint64_t)edges.count);
    __builtin_prefetch(&edges.ends[trade.edge]);
    __builtin_prefetch(&edges.ends[trade.end / 2]);
    return trade;
}

/* Two edges trade ends (Maslov and Sneppen, 2002). A trade that would repeat an edge counts as a
 * step too; without that, graphs with many possible trades would come up more often.
 *
 * A trade reads six places at random. Its edges are fetched AHEAD steps early, and its slots half
 * as early, or a graph that outgrows the cache would take several times as long for each edge. */
static pith_status swap_ends(Arena *scratch, Edges edges, Random random) {
    enum { AHEAD = 8 };
    PairSet set;
    Trade coming[AHEAD];
    TRY(fill(scratch, edges, &set));
    for (int i = 0; i < AHEAD; i++)
        coming[i] = draw_trade(edges, &random);
    for (int64_t swap = 0; swap < SWAPS_PER_EDGE * edges.count; swap++) {
        const Trade trade = coming[swap % AHEAD], later = coming[(swap + AHEAD / 2) % AHEAD];
        coming[swap % AHEAD] = draw_trade(edges, &random);
        Edge first, second, soon[4] = {edges.ends[later.edge], edges.ends[later.end / 2]};
        new_edges(edges, later, &soon[2], &soon[3]);
        for (int i = 0; i < 4; i++)
            __builtin_prefetch(&set.slots[home_of(&set, key_of(soon[i]))]);
        new_edges(edges, trade, &first, &second);
        if (is_free(&set, first) && is_free(&set, second)) {
            replace(&set, &edges.ends[trade.edge], first);
            replace(&set, &edges.ends[trade.end / 2], second);
        }
    }
    return PITH_OK;
}

pith_status graph_sample_same_degrees(Arena *arena, const Graph *like, Random random,
                                      Graph *graph) {
    Arena scratch = {0};
    Edges edges = {0};
    TRY_NEW(&scratch, edges.ends, graph_edges(like));
    for (int node = 0; node < like->nodes; node++)
        for (int64_t at = like->offsets[node]; at < like->offsets[node + 1]; at++)
            if (like->neighbours[at] > node)
                edges.ends[edges.count++] = (Edge){node, like->neighbours[at]};
    pith_status status = swap_ends(&scratch, edges, random);
    if (status == PITH_OK)
        status = graph_from_weighted_edges(arena, like->nodes, 0, edges, graph);
    arena_free(&scratch);
    return status;
}
