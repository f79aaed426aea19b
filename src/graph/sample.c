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
