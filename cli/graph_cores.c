/* pith graph cores: k-core numbers, and hypercore numbers. */
#include <math.h>
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "text.h"
#include "values.h"

static bool bipartite;
static pith_hypercore_options hyper;

static const Option HYPERCORES[] = {
    {"--bipartite", NULL, read_flag, &bipartite,
     "FILE has lines of a vertex, a hyperedge and perhaps a weight"},
    {"--least", "L", read_count, &hyper.least, "the vertices that a hyperedge needs (default 2)"},
    {"--unweighted", NULL, read_flag, &hyper.unweighted, "count every weight as 1"},
    {0},
};

/* Returns the width of the first column. */
static int print_heading(const char *const *names, int count) {
    if (shared.json)
        return 0;
    int columns = name_columns(names, count);
    printf("%s%-*s  core%s\n", style(stdout, BOLD), columns, "node", style(stdout, PLAIN));
    return columns;
}

static void print_core(const char *name, double core, int columns) {
    if (shared.json) {
        bool whole = core < 0x1p53 && core == floor(core);
        json_t *line = with_field(json_object(), "node", text_json(name));
        print_json(
            with_field(line, "core", whole ? json_integer((json_int_t)core) : json_real(core)));
    } else {
        print_padded(stdout, name, columns);
        printf("  %.10g\n", core);
    }
}

static void print_hypercores(void *user, const char *const *names, const double *cores, int count) {
    for (int node = 0, columns = print_heading(names, count); node < count; node++)
        print_core(names[node], cores[node], columns);
}

static int show_cores(pith_graph *graph) {
    pith_graph_info info = pith_graph_describe(graph);
    int *cores = calloc((size_t)info.nodes, sizeof *cores);
    if (!cores)
        return complain_of_memory();
    pith_status status = pith_graph_cores(graph, cores);
    if (status == PITH_OK)
        for (int node = 0, columns = print_heading(info.names, info.nodes); node < info.nodes;
             node++)
            print_core(info.names[node], cores[node], columns);
    free(cores);
    return exit_status_of(status);
}

static int run(Words operands, Words line) {
    if (!bipartite && (hyper.least || hyper.unweighted))
        return complain(EXIT_USAGE,
                        "--least and --unweighted are for hypergraphs; add --bipartite");
    if (!bipartite)
        return with_graph(operands.list[0], show_cores);
    const pith_graph_file *file = &shared.model.wiring.file;
    if (file->format == PITH_FORMAT_MATRIX || file->cut.density.given ||
        file->cut.threshold.given || file->core)
        return complain(EXIT_USAGE, "--bipartite reads a list of edges as it is; leave out "
                                    "--format, --density, --threshold and --core");
    hyper.path = operands.list[0];
    hyper.on_cores = print_hypercores;
    return exit_status_of(pith_file_hypercores(&hyper, &shared.runtime));
}

const Command GRAPH_CORES = {
    .name = "graph cores",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Give each node's k-core or hypercore number",
    .description =
        "That is the largest k for which the node lies in a part of the graph where all\n"
        "have at least k neighbours. With --bipartite, a vertex needs a weight of k on hyperedges\n"
        "that keep at least L vertices.\n",
    .examples = "  pith graph cores edges.txt\n"
                "  pith graph cores authors.csv --bipartite --least 3\n",
    .groups = {&GRAPH_FILE_OPTIONS, &(const OptionGroup){"Hypercores", HYPERCORES}, &BASIC_OPTIONS},
    .run = run,
};
