#include "graph/peeling.h"

#include <math.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/numbers.h"

enum { REMOVED = -1 };
enum { CHILDREN = 8 }; /* of a place in the heap: it is shallow, and their keys lie together */

/* A sum with its rounding error (Knuth's TwoSum), so that taking a huge weight away leaves the
 * small ones, and equal strengths stay equal. */
typedef struct {
    double value, error;
} Strength;

static void strength_add(Strength *strength, double weight) {
    const double sum = strength->value + weight, added = sum - strength->value;
    strength->error += (strength->value - (sum - added)) + (weight - added);
    strength->value = sum;
}

typedef struct {
    const HypergraphView *graph;
    Strength *strengths;
    int *sizes; /* of the hyperedges, in living vertices */

    /* The living vertices, as a heap with the weakest first. */
    int living;
    int *heap, *places;
    double *keys; /* by place */

    MemberRoom outer, inner;
} Peeling;

static void put(Peeling *p, int place, int vertex, double key) {
    p->heap[place] = vertex;
    p->keys[place] = key;
    p->places[vertex] = place;
}

/* Moves a vertex from `place` towards the root, as far as its strength warrants. */
static void rise(Peeling *p, int place, int vertex) {
    const double key = p->strengths[vertex].value + p->strengths[vertex].error;
    for (int above; place > 0 && key < p->keys[above = (place - 1) / CHILDREN]; place = above)
        put(p, place, p->heap[above], p->keys[above]);
    put(p, place, vertex, key);
}

/* The gap sinks to a leaf, and the last vertex rises from there. */
static void remove_root(Peeling *p) {
    p->places[p->heap[0]] = REMOVED;
    if (--p->living == 0)
        return;
    int gap = 0;
    for (int64_t first; (first = (int64_t)CHILDREN * gap + 1) < p->living;) {
        int weakest = (int)first;
        __builtin_prefetch(&p->heap[first]);
        for (int child = weakest + 1; child < MIN(first + CHILDREN, p->living); child++)
            weakest = p->keys[child] < p->keys[weakest] ? child : weakest;
        put(p, gap, p->heap[weakest], p->keys[weakest]);
        gap = weakest;
    }
    rise(p, gap, p->heap[p->living]);
}

static Members hyperedges_of(const Peeling *p, int vertex) {
    return p->graph->hyperedges_of(p->graph->source, vertex, p->outer);
}

static pith_status begin(Peeling *p, int least) {
    for (int vertex = 0; vertex < p->graph->vertices; vertex++) {
        const Members edges = hyperedges_of(p, vertex);
        for (int i = 0; i < edges.count; i++)
            p->sizes[edges.ids[i]]++;
    }
    for (int vertex = 0; vertex < p->graph->vertices; vertex++) {
        const Members edges = hyperedges_of(p, vertex);
        Strength strength = {0};
        for (int i = 0; i < edges.count; i++)
            if (p->sizes[edges.ids[i]] >= least)
                strength_add(&strength, edges.weights[i]);
        if (!isfinite(strength.value))
            return FAIL(PITH_BAD_INPUT, "a vertex's weights sum to infinity; scale them down");
        p->strengths[vertex] = strength;
        rise(p, p->living++, vertex);
    }
    return PITH_OK;
}

static void drop_hyperedge(Peeling *p, int hyperedge) {
    const Members left =
        p->graph->vertices_of(p->graph->source, hyperedge, p->heap, p->living, p->inner);
    for (int i = 0; i < left.count; i++) {
        __builtin_prefetch(&p->places[left.ids[i]]);
        __builtin_prefetch(&p->strengths[left.ids[i]]);
    }
    for (int i = 0; i < left.count; i++) {
        const int vertex = left.ids[i];
        if (p->places[vertex] == REMOVED)
            continue;
        strength_add(&p->strengths[vertex], -left.weights[i]);
        rise(p, p->places[vertex], vertex);
    }
}

/* Removes the weakest vertex, gives it the largest strength seen at any removal so far, and drops
 * the hyperedges that it leaves too small. */
static void run(Peeling *p, int least, double *cores) {
    for (double level = 0; p->living > 0;) {
        const int weakest = p->heap[0];
        cores[weakest] = level = MAX(level, p->keys[0]);
        remove_root(p);
        const Members edges = hyperedges_of(p, weakest);
        for (int i = 0; i < edges.count; i++)
            __builtin_prefetch(&p->sizes[edges.ids[i]]);
        for (int i = 0; i < edges.count; i++)
            if (p->sizes[edges.ids[i]]-- == least && least > 1)
                drop_hyperedge(p, edges.ids[i]);
    }
}

/* In few blocks, since a network has a hypergraph for each of its filters. */
static pith_status allocate(Arena *arena, Peeling *p) {
    const size_t vertices = (size_t)p->graph->vertices, room = (size_t)p->graph->most_members;
    TRY_NEW(arena, p->strengths, vertices);
    TRY_NEW(arena, p->keys, vertices + 2 * room);
    p->outer.weights = p->keys + vertices;
    p->inner.weights = p->outer.weights + room;
    TRY_NEW(arena, p->heap, 2 * vertices + 2 * room + (size_t)p->graph->hyperedges);
    p->places = p->heap + vertices;
    p->outer.ids = p->places + vertices;
    p->inner.ids = p->outer.ids + room;
    p->sizes = p->inner.ids + room;
    return PITH_OK;
}

pith_status peel(const HypergraphView *graph, int least, double *cores) {
    if (least < 1)
        return FAIL(PITH_BAD_OPTION, "--least %d: give 1 or more", least);
    Arena arena = {0};
    Peeling peeling = {.graph = graph};
    pith_status status = allocate(&arena, &peeling);
    if (status == PITH_OK)
        status = begin(&peeling, least);
    if (status == PITH_OK)
        run(&peeling, least, cores);
    arena_free(&arena);
    return status;
}
