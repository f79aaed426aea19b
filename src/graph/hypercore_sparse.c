/* A hypergraph given as incidences: sorted by counting into lists for each side, then peeled. */
#include <math.h>

#include "base/arena.h"
#include "graph/hypercore.h"
#include "graph/peeling.h"

static const int64_t AHEAD = 16; /* entries */

/* List i is at offsets[i] to offsets[i + 1] - 1. */
typedef struct {
    int count;
    int64_t *offsets;
    int *ids;
    double *weights;
} Lists;

typedef struct {
    Lists by_vertex, by_hyperedge;
} Sparse;

static Members list_at(const Lists *lists, int i) {
    const int64_t first = lists->offsets[i];
    __builtin_prefetch(lists->weights + first);
    return (Members){(int)(lists->offsets[i + 1] - first), lists->ids + first,
                     lists->weights + first};
}

/* Lists are filled in three steps: count each one's entries at offsets[i + 2], make room, and then
 * append, which leaves offsets[i + 1] at the end of list i. */
static pith_status lists_begin(Arena *arena, int count, Lists *lists) {
    lists->count = count;
    TRY_NEW(arena, lists->offsets, (size_t)count + 2);
    return PITH_OK;
}

static pith_status lists_make_room(Arena *arena, Lists *lists) {
    for (size_t i = 2; i < (size_t)lists->count + 2; i++)
        lists->offsets[i] += lists->offsets[i - 1];
    TRY_NEW(arena, lists->ids, lists->offsets[(size_t)lists->count + 1]);
    TRY_NEW(arena, lists->weights, lists->offsets[(size_t)lists->count + 1]);
    return PITH_OK;
}

static void lists_append(Lists *lists, size_t i, int id, double weight) {
    const int64_t at = lists->offsets[i + 1]++;
    lists->ids[at] = id;
    lists->weights[at] = weight;
}

/* Fetches what the appends to come will need: where list `later` ends, and list `sooner`'s end. */
static void lists_expect(const Lists *lists, size_t sooner, size_t later) {
    __builtin_prefetch(&lists->offsets[later + 1]);
    __builtin_prefetch(&lists->ids[lists->offsets[sooner + 1]]);
    __builtin_prefetch(&lists->weights[lists->offsets[sooner + 1]]);
}

static pith_status check_incidence(const pith_hypergraph *graph, int64_t i) {
    const pith_incidence *at = &graph->incidences[i];
    if (at->vertex < 0 || at->vertex >= graph->vertices || at->hyperedge < 0 ||
        at->hyperedge >= graph->hyperedges)
        return FAIL(PITH_BAD_INPUT,
                    "incidence %lld: its vertex or hyperedge is out of range; count from 0",
                    (long long)i);
    if (!(at->weight >= 0 && isfinite(at->weight)))
        return FAIL(PITH_BAD_INPUT, "incidence %lld: its weight is %g; give a finite one from 0",
                    (long long)i, at->weight);
    return PITH_OK;
}

static pith_status sort_by_hyperedge(Arena *arena, const pith_hypergraph *graph, Lists *lists) {
    TRY(lists_begin(arena, graph->hyperedges, lists));
    for (int64_t i = 0; i < graph->count; i++) {
        TRY(check_incidence(graph, i));
        lists->offsets[(size_t)graph->incidences[i].hyperedge + 2] +=
            graph->incidences[i].weight > 0;
    }
    TRY(lists_make_room(arena, lists));
    for (int64_t i = 0; i < graph->count; i++) {
        const pith_incidence *at = &graph->incidences[i];
        if (i + 2 * AHEAD < graph->count)
            lists_expect(lists, (size_t)at[AHEAD].hyperedge, (size_t)at[2 * AHEAD].hyperedge);
        if (at->weight > 0)
            lists_append(lists, (size_t)at->hyperedge, at->vertex, at->weight);
    }
    return PITH_OK;
}

static pith_status drop_repeats(Arena *arena, int vertices, Lists *lists, Repeats *repeats) {
    int64_t *after; /* for each vertex, the place after its latest entry that was kept */
    TRY_NEW(arena, after, vertices);
    int64_t kept = 0, at = 0;
    for (int edge = 0; edge < lists->count; lists->offsets[++edge] = kept)
        for (const int64_t first = kept; at < lists->offsets[edge + 1]; at++) {
            const int vertex = lists->ids[at];
            if (after[vertex] <= first) {
                lists->ids[kept] = vertex;
                lists->weights[kept] = lists->weights[at];
                after[vertex] = ++kept;
            } else if (lists->weights[after[vertex] - 1] != lists->weights[at]) {
                *repeats = (Repeats){at - kept, true, vertex, edge};
                return FAIL(PITH_BAD_INPUT, "vertex %d has two weights in hyperedge %d; keep one",
                            vertex, edge);
            }
        }
    repeats->count = at - kept;
    return PITH_OK;
}

static pith_status transpose(Arena *arena, const Lists *from, int count, Lists *to) {
    TRY(lists_begin(arena, count, to));
    for (int64_t at = 0; at < from->offsets[from->count]; at++)
        to->offsets[(size_t)from->ids[at] + 2]++;
    TRY(lists_make_room(arena, to));
    for (int i = 0; i < from->count; i++)
        for (int64_t at = from->offsets[i]; at < from->offsets[i + 1]; at++) {
            if (at + 2 * AHEAD < from->offsets[from->count])
                lists_expect(to, (size_t)from->ids[at + AHEAD], (size_t)from->ids[at + 2 * AHEAD]);
            lists_append(to, (size_t)from->ids[at], i, from->weights[at]);
        }
    return PITH_OK;
}

static Members hyperedges_of(const void *source, int vertex, MemberRoom room) {
    return list_at(&((const Sparse *)source)->by_vertex, vertex);
}

static Members vertices_of(const void *source, int hyperedge, const int *living, int count,
                           MemberRoom room) {
    return list_at(&((const Sparse *)source)->by_hyperedge, hyperedge);
}

static pith_status decompose(Arena *arena, const pith_hypergraph *graph, int least, double *cores,
                             Repeats *repeats) {
    if (graph->vertices < 0 || graph->hyperedges < 0 || graph->count < 0)
        return FAIL(PITH_BAD_OPTION, "a hypergraph's sizes cannot be negative");
    Sparse sparse;
    TRY(sort_by_hyperedge(arena, graph, &sparse.by_hyperedge));
    TRY(drop_repeats(arena, graph->vertices, &sparse.by_hyperedge, repeats));
    TRY(transpose(arena, &sparse.by_hyperedge, graph->vertices, &sparse.by_vertex));
    const HypergraphView view = {graph->vertices, graph->hyperedges, 0,
                                 &sparse,         hyperedges_of,     vertices_of};
    return peel(&view, least, cores);
}

pith_status hypercores_of_incidences(const pith_hypergraph *graph, int least, double *cores,
                                     Repeats *repeats) {
    *repeats = (Repeats){0};
    Arena arena = {0};
    const pith_status status = decompose(&arena, graph, least, cores, repeats);
    arena_free(&arena);
    return status;
}
