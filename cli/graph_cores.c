/* pith graph cores: k-core numbers. */
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "text.h"

static void print_cores(const char *const *names, const int *cores, int count) {
    int columns = shared.json ? 0 : name_columns(names, count);
    if (!shared.json)
        printf("%s%-*s  core%s\n", style(stdout, BOLD), columns, "node", style(stdout, PLAIN));
    for (int node = 0; node < count; node++) {
        if (shared.json) {
            json_t *line = with_field(json_object(), "node", text_json(names[node]));
            print_json(with_field(line, "core", json_integer(cores[node])));
        } else {
            print_padded(stdout, names[node], columns);
            printf("  %d\n", cores[node]);
        }
    }
}

static int show_cores(pith_graph *graph) {
    pith_graph_info info = pith_graph_describe(graph);
    int *cores = calloc((size_t)info.nodes, sizeof *cores);
    if (!cores)
        return complain(EXIT_FAILURE, "out of memory; close other programs");
    pith_status status = pith_graph_cores(graph, cores);
    if (status == PITH_OK)
        print_cores(info.names, cores, info.nodes);
    free(cores);
    return exit_status_of(status);
}

static int run(Words operands, Words line) {
    return with_graph(operands.list[0], show_cores);
}

const Command GRAPH_CORES = {
    .name = "graph cores",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Give each node's k-core number",
    .description =
        "That is the largest k for which the node lies in a part of the graph where all\n"
        "have at least k neighbours.\n",
    .examples = "  pith graph cores edges.txt\n",
    .groups = {&GRAPH_FILE_OPTIONS, &GRAPH_GENERAL_OPTIONS},
    .run = run,
};
