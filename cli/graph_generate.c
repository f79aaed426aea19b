/* pith graph generate and pith graph survey: one random graph, and the paper's grid of them. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "values.h"

static pith_generate_options wanted;
static const char *out;
static int step = 10, samples = 5;

static const Option GENERATE[] = {
    {"--nodes", "N", read_count, &wanted.nodes, "how many nodes; this must be given"},
    {"--core", "M", read_count, &wanted.core, "how many of the first are core (default: a third)"},
    {"--out", "FILE", read_text, &out, "write it: .graphml, .mtx, .csv, .tsv or an edge list"},
    {"--density", "SHARE", read_optional, &wanted.density,
     "er, ws: the share of pairs that are joined (default 0.1)"},
    {"--degree", "K", read_optional, &wanted.degree, "er, ws: in its place, the mean degree"},
    {"--rewire", "P", read_optional, &wanted.rewire,
     "ws: the chance that an edge leaves the ring (default 0.1)"},
    {0},
};

static const Option CORE_PERIPHERY[] = {
    {"--wiring", "CC,CP,PP", read_wiring, &shared.model.wiring,
     "the chance of an edge in each block (default 0.89,0.53,0.10)"},
    {"--exact-core", NULL, read_flag, &wanted.exact_core,
     "keep only a graph whose core Borgatti-Everett recovers"},
    {"--unchecked", NULL, read_flag, &wanted.unchecked,
     "keep the first draw, even if unconnected or like chance"},
    {0},
};

static const Option SURVEY[] = {
    {"--grid", "STEP", read_count, &step, "the step in nodes and in core nodes (default 10)"},
    {"--samples", "N", read_count, &samples, "graphs of each type (default 5)"},
    {0},
};

static const OptionGroup CORE_PERIPHERY_OPTIONS = {"Core-periphery graphs", CORE_PERIPHERY};

static void take_wiring(void) {
    wanted.p_cc = shared.model.wiring.p_cc;
    wanted.p_cp = shared.model.wiring.p_cp;
    wanted.p_pp = shared.model.wiring.p_pp;
}

static int run_generate(Words operands, Words line) {
    const Option kind = {.value = "cp|er|ws|complete", .target = &wanted.generator};
    if (read_choice_from_0(&kind, operands.list[0]))
        return complain(EXIT_USAGE, "%s: give cp, er, ws or complete", operands.list[0]);
    take_wiring();
    pith_graph *graph;
    pith_status status = pith_graph_generate(&wanted, &shared.runtime, &graph);
    if (status == PITH_OK && out)
        status = pith_graph_write(graph, out);
    if (status == PITH_OK)
        status = report_measures(graph, 0);
    pith_graph_free(graph);
    return exit_status_of(status);
}

static int survey_file(pith_graph *graph) {
    pith_graph_summary summary = {1, .deviation = {NAN, NAN, NAN, NAN}};
    pith_status status = pith_graph_measure(graph, 0, &shared.runtime, &summary.mean);
    if (status == PITH_OK)
        print_summary(shared.model.wiring.file.path, &summary);
    return exit_status_of(status);
}

static int run_survey(Words operands, Words line) {
    const char *const names[] = {"core-periphery", "Erdos-Renyi", "Watts-Strogatz", "complete"};
    pith_graph_summary summaries[4];
    take_wiring();
    int status =
        exit_status_of(pith_graph_survey(step, samples, &wanted, &shared.runtime, summaries));
    if (status != EXIT_SUCCESS)
        return status;
    print_summary_heading();
    for (int kind = 0; kind < 4; kind++)
        print_summary(names[kind], &summaries[kind]);
    for (int i = 0; status == EXIT_SUCCESS && i < operands.count; i++)
        status = with_graph(operands.list[i], survey_file);
    return status;
}

const Command GRAPH_GENERATE = {
    .name = "graph generate",
    .operands = "cp|er|ws|complete",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Draw a core-periphery, Erdos-Renyi, Watts-Strogatz or complete graph",
    .description =
        "A core-periphery graph is drawn again until it is connected, its blocks are joined in\n"
        "descending order, and its Borgatti-Everett fit beats chance. The file stores the core.\n",
    .examples = "  pith graph generate cp --nodes 100 --core 30 --out cp.graphml\n"
                "  pith graph generate ws --nodes 1000 --degree 10 --rewire 0.05 --out ws.txt\n",
    .groups = {&(const OptionGroup){"Graph", GENERATE}, &CORE_PERIPHERY_OPTIONS, &BASIC_OPTIONS},
    .run = run_generate,
};

const Command GRAPH_SURVEY = {
    .name = "graph survey",
    .operands = "[FILE...]",
    .most_operands = INT_MAX,
    .summary = "Set the generators and your graphs side by side (CP-ViT's Table 1)",
    .description =
        "Draws core-periphery graphs of every size and core on the grid, up to 196 nodes, and\n"
        "beside each an Erdos-Renyi and a Watts-Strogatz graph of its density. Gives the mean and\n"
        "the standard deviation for each kind, then a row for each FILE.\n",
    .examples = "  pith graph survey\n"
                "  pith graph survey connectivity.csv --density 0.2\n",
    .groups = {&(const OptionGroup){"Grid", SURVEY}, &CORE_PERIPHERY_OPTIONS, &GRAPH_FILE_OPTIONS,
               &BASIC_OPTIONS},
    .run = run_survey,
};
