/* Peels a level at a time (Dasari, Desh and Zubair's ParK, 2014). A step touches only the
 * neighbour's degree, where Batagelj and Zaversnik's buckets touch four arrays at random places.
 * A node is looked at once for each level that it survives, which is at most its degree. */
#include "graph/cores.h"

/* Removes the queued nodes, and those that this brings down to `level`. Without a branch, which
 * could not be predicted. */
static void peel(const Graph *graph, int level, int *degrees, int *queue, int queued) {
    for (int next = 0; next < queued; next++) {
        int64_t end = graph->offsets[queue[next] + 1];
        for (int64_t at = graph->offsets[queue[next]]; at < end; at++) {
            int neighbour = graph->neighbours[at], degree = degrees[neighbour];
            degrees[neighbour] = degree - (degree > level);
            queue[queued] = neighbour;
            queued += degree == level + 1;
        }
    }
}

pith_status graph_core_numbers(const Graph *graph, int *cores) {
    Arena scratch = {0};
    int *alive, count = graph->nodes;
    TRY_NEW(&scratch, alive, 2 * (size_t)count + 1);
    int *queue = alive + count;
    for (int node = 0; node < count; node++) {
        alive[node] = node;
        cores[node] = graph_degree(graph, node);
    }
    for (int level = 0; count > 0; level++) {
        int queued = 0, kept = 0;
        for (int i = 0; i < count; i++) {
            int node = alive[i];
            if (cores[node] == level)
                queue[queued++] = node;
            else if (cores[node] > level)
                alive[kept++] = node;
        }
        count = kept;
        peel(graph, level, cores, queue, queued);
    }
    arena_free(&scratch);
    return PITH_OK;
}
