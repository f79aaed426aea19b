/* `find_core GRAPH` names the core nodes of a graph, by Borgatti and Everett's method. */
#include <stdio.h>

#include <pith/pith.h>

static void print_core(const pith_graph *graph, const pith_detection *detection) {
    const pith_graph_info info = pith_graph_describe(graph);
    fputs("core:", stdout);
    for (int node = 0; node < info.nodes; node++)
        if (info.in_core[node])
            printf(" %s", info.names[node]);
    printf("\nfit %.2f, p = %.3f\n", detection->fit, detection->p_value);
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: find_core GRAPH\n", stderr);
        return 2;
    }
    const pith_runtime runtime = {0};
    pith_graph *graph = NULL;
    pith_detection detection;
    pith_status status =
        pith_graph_read(&(pith_graph_file){.path = arguments[1]}, &runtime, &graph);
    if (status == PITH_OK)
        status = pith_graph_detect(graph, &(pith_detect_options){0}, &runtime, &detection);
    if (status == PITH_OK)
        print_core(graph, &detection);
    else
        fprintf(stderr, "%s\n", pith_error_message());
    pith_graph_free(graph);
    return status != PITH_OK;
}
