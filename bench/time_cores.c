/* Prints the seconds that a graph's k-cores take once it is in memory, for graphs.py. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "pith/pith.h"

int main(int argc, char **argv) {
    pith_graph *graph;
    if (argc != 2 ||
        pith_graph_read(&(pith_graph_file){.path = argv[1]}, &(pith_runtime){0}, &graph))
        return EXIT_FAILURE;
    int *cores = calloc((size_t)pith_graph_describe(graph).nodes, sizeof *cores);
    double start = omp_get_wtime();
    bool done = cores && pith_graph_cores(graph, cores) == PITH_OK;
    printf("%f\n", omp_get_wtime() - start);
    free(cores);
    pith_graph_free(graph);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
