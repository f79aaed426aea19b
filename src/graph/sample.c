/* The gap between one joined pair and the next is geometric, so drawing the gaps costs one number
 * for each edge and not for each pair (Batagelj and Brandes, 2005). */
#include "graph/sample.h"

#include <math.h>

#include "base/numbers.h"

typedef struct {
    Random random;
    Edge *edges; /* NULL to count them only */
    int64_t count;
} Sampler;

/* Joins `node` to some of the nodes from `first` to `end` - 1. */
static void sample_row(Sampler *sampler, int node, int first, int end, double probability) {
    if (probability <= 0)
        return;
    double scale = 1 / log1p(-probability); /* -0 when every pair is joined */
    for (int other = first; other < end; other++) {
        double gap = log(1 - random_uniform(&sampler->random)) * scale;
        if (!(gap < end - other))
            return;
        other += (int)gap;
        if (sampler->edges)
            sampler->edges[sampler->count] = (Edge){node, other};
        sampler->count++;
    }
}

static int64_t sample_edges(int nodes, int core, Blocks probability, Random random, Edge *edges) {
    Sampler sampler = {.random = random, .edges = edges};
    for (int node = 0; node < nodes; node++) {
        sample_row(&sampler, node, node + 1, core, probability.cc);
        sample_row(&sampler, node, MAX(node + 1, core), nodes,
                   node < core ? probability.cp : probability.pp);
    }
    return sampler.count;
}

pith_status graph_sample(Arena *arena, int nodes, int core, Blocks probability, Random random,
                         Graph *graph) {
    Arena scratch = {0};
    Edge *edges; /* the same stream runs twice: to count them, then to store them */
    TRY_NEW(&scratch, edges, sample_edges(nodes, core, probability, random, NULL));
    int64_t count = sample_edges(nodes, core, probability, random, edges);
    pith_status status = graph_from_edges(arena, nodes, core, edges, count, graph);
    arena_free(&scratch);
    return status;
}

/* Above this density, a number for each pair is cheaper than a logarithm for each edge. */
static const double dense = 0.05;

/* Selection sampling (Knuth's Algorithm S): whether to take the next of `left` candidates. */
static inline bool takes(Random *random, int64_t wanted, int64_t left) {
    return random_uniform(random) * (double)left < (double)wanted;
}

static pith_status choose_among_all(Arena *scratch, int nodes, int64_t wanted, Random random,
                                    Edge **edges) {
    TRY_NEW(scratch, *edges, wanted + 1);
    Edge *next = *edges;
    int64_t left = (int64_t)block_pairs(nodes, 0).pp;
    for (int node = 0; node < nodes; node++) {
        for (int other = node + 1; other < nodes; other++) {
            bool taken = takes(&random, wanted, left--);
            *next = (Edge){node, other};
            next += taken;
            wanted -= taken;
        }
    }
    return PITH_OK;
}

/* Draws a few too many, and thins them. */
static pith_status choose_among_few(Arena *scratch, int nodes, int64_t wanted, Random random,
                                    Edge **edges) {
    double expected = (double)wanted + 3 * sqrt((double)wanted);
    Blocks probability = {.pp = expected / block_pairs(nodes, 0).pp};
    Random draw;
    int64_t count;
    do {
        draw = (Random){.key = random_bits(&random)};
        count = sample_edges(nodes, 0, probability, draw, NULL);
    } while (count < wanted);
    TRY_NEW(scratch, *edges, count);
    sample_edges(nodes, 0, probability, draw, *edges);
    for (int64_t i = 0, kept = 0; i < count; i++)
        if (takes(&random, wanted - kept, count - i))
            (*edges)[kept++] = (*edges)[i];
    return PITH_OK;
}

pith_status graph_sample_edges(Arena *arena, int nodes, int64_t edges, Random random,
                               Graph *graph) {
    Arena scratch = {0};
    Edge *chosen;
    bool is_dense = (double)edges >= dense * block_pairs(nodes, 0).pp;
    pith_status status =
        (is_dense ? choose_among_all : choose_among_few)(&scratch, nodes, edges, random, &chosen);
    if (status == PITH_OK)
        status = graph_from_edges(arena, nodes, 0, chosen, edges, graph);
    arena_free(&scratch);
    return status;
}
