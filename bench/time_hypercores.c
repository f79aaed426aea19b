/* Times pith_hypercores on random hypergraphs, with ten incidences for each vertex and five for
 * each hyperedge. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "pith/pith.h"

static double seconds_for(int count) {
    pith_incidence *list = malloc((size_t)count * sizeof *list);
    double *cores = malloc((size_t)count / 10 * sizeof *cores), seconds = -1;
    for (int i = 0; list && i < count; i++) {
        const int vertex = (int)(lrand48() % (count / 10)), edge = (int)(lrand48() % (count / 5));
        list[i] = (pith_incidence){vertex, edge, (31 * vertex + edge) % 97 + 1};
    }
    const pith_hypergraph graph = {count / 10, count / 5, list, count};
    const clock_t start = clock();
    if (list && cores && pith_hypercores(&graph, 2, cores) == PITH_OK)
        seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    free(cores);
    free(list);
    return seconds;
}

int main(void) {
    for (int count = 1000000; count <= 10000000; count *= 10) {
        const double seconds = seconds_for(count);
        if (seconds < 0)
            return EXIT_FAILURE;
        printf("%d incidences: %.2f s\n", count, seconds);
    }
    puts("The target for ten million is 5 s.");
    return EXIT_SUCCESS;
}
