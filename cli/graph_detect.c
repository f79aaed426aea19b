/* pith graph detect: Borgatti and Everett's core, its significance, coreness and stability. */
#include <math.h>
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "text.h"
#include "values.h"

enum { MOST_NAMED = 200 };

static pith_detect_options options;
static bool continuous;
static NumberList densities;
static const char *out;

static const Option DETECT[] = {
    {"--between", "ignore|one", read_choice_from_0, &options.between,
     "leave out the pairs across (default), or expect them joined"},
    {"--trials", "N", read_optional_whole, &options.trials,
     "random graphs in each test (default 999, fewer if large); 0: none"},
    {"--continuous", NULL, read_flag, &continuous,
     "give each node's coreness too, from the weights if there are any"},
    {"--densities", "A,B,...", read_shares, &densities,
     "give the share of these densities at which each node is core"},
    {"--out", "FILE", read_text, &out, "write the graph with this core"},
    {0},
};

typedef struct {
    pith_detection detection;
    bool split; /* there were edges to split */
    double *coreness, *stability, coreness_fit;
} Findings;

static int compare_numbers(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static pith_status find_stability(pith_graph *graph, Findings *findings) {
    pith_status status =
        pith_graph_stability(graph, densities.values, densities.count, options.between,
                             &shared.runtime, findings->stability);
    if (status != PITH_OK || !pith_graph_describe(graph).needs_cut)
        return status;
    qsort(densities.values, (size_t)densities.count, sizeof(double), compare_numbers);
    double middle = densities.values[(densities.count - 1) / 2];
    fprintf(stderr, "The core and its tests are at the middle density, %g.\n", middle);
    return pith_graph_cut(graph, (pith_cut){.density = {true, middle}}, &shared.runtime);
}

static pith_status find(pith_graph *graph, Findings *findings) {
    pith_status status = PITH_OK;
    if (continuous)
        status = pith_graph_coreness(graph, findings->coreness, &findings->coreness_fit);
    if (status == PITH_OK && densities.count > 0)
        status = find_stability(graph, findings);
    findings->split = !continuous || out || !pith_graph_describe(graph).needs_cut;
    if (status == PITH_OK && findings->split)
        status = pith_graph_detect(graph, &options, &shared.runtime, &findings->detection);
    return status == PITH_OK && out ? pith_graph_write(graph, out) : status;
}

static void print_as_json(const pith_graph *graph, const Findings *findings) {
    pith_graph_info info = pith_graph_describe(graph);
    json_t *core = findings->split ? json_array() : json_null();
    for (int node = 0; node < info.nodes; node++) {
        if (findings->split && info.in_core[node])
            core = with_item(core, text_json(info.names[node]));
        if (!continuous && densities.count == 0)
            continue;
        json_t *line = with_field(json_object(), "node", text_json(info.names[node]));
        if (continuous)
            line = with_field(line, "coreness", number_json(findings->coreness[node]));
        if (densities.count > 0)
            line = with_field(line, "stability", number_json(findings->stability[node]));
        print_json(line);
    }
    const pith_detection *detection = &findings->detection;
    json_t *line = with_field(with_sizes(json_object(), graph), "core", core);
    line = with_field(line, "fit", number_json(detection->fit));
    line = with_field(line, "p_value", number_json(detection->p_value));
    line = with_field(line, "p_value_degrees", number_json(detection->p_value_degrees));
    line = with_field(line, "trials", json_integer(detection->trials));
    if (continuous)
        line = with_field(line, "coreness_fit", number_json(findings->coreness_fit));
    print_json(line);
}

static void print_nodes(const pith_graph_info *info, const Findings *findings) {
    int columns = name_columns(info->names, info->nodes);
    printf("%s%-*s%s%s%s\n", style(stdout, BOLD), columns, "node", continuous ? "  coreness" : "",
           densities.count ? "  stability" : "", style(stdout, PLAIN));
    for (int node = 0; node < info->nodes; node++) {
        print_padded(stdout, info->names[node], columns);
        if (continuous)
            printf("  %8.5f", findings->coreness[node]);
        if (densities.count)
            printf("  %9.2f", findings->stability[node]);
        puts(findings->split && info->in_core[node] ? "  core" : "");
    }
    putchar('\n');
}

static void print_core(const pith_graph_info *info) {
    fputs(info->core ? "Core      " : "Core      none: no split fits better than 0", stdout);
    for (int node = 0, listed = 0; node < info->nodes && listed < MOST_NAMED; node++) {
        if (info->in_core[node]) {
            fputs(listed++ ? ", " : "", stdout);
            print_text(stdout, info->names[node]);
        }
    }
    puts(info->core > MOST_NAMED ? ", ... (--json lists all)" : "");
}

static void print_for_people(const pith_graph *graph, const Findings *findings) {
    pith_graph_info info = pith_graph_describe(graph);
    const pith_detection *detection = &findings->detection;
    result_begin();
    if (continuous || densities.count > 0)
        print_nodes(&info, findings);
    print_sizes(graph);
    if (findings->split) {
        print_core(&info);
        printf("Fit       %.4f\n", detection->fit);
    }
    if (detection->trials > 0)
        printf("p-value   %.3g against %d random graphs with as many edges\n"
               "          %.3g against %d with the same degrees\n",
               detection->p_value, detection->trials, detection->p_value_degrees,
               detection->trials);
    if (continuous)
        printf("Coreness  fits with a correlation of %.4f\n", findings->coreness_fit);
    result_end();
}

static int detect(pith_graph *graph) {
    size_t nodes = (size_t)pith_graph_describe(graph).nodes;
    Findings findings = {{NAN, 0, NAN, NAN}, .coreness = calloc(2 * nodes, sizeof(double))};
    if (!findings.coreness)
        return complain_of_memory();
    findings.stability = findings.coreness + nodes;
    pith_status status = find(graph, &findings);
    if (status == PITH_OK)
        (shared.json ? print_as_json : print_for_people)(graph, &findings);
    free(findings.coreness);
    return exit_status_of(status);
}

static int run(Words operands, Words line) {
    return check_output(out, operands) ? EXIT_USAGE : with_graph(operands.list[0], detect);
}

const Command GRAPH_DETECT = {
    .name = "graph detect",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Find the core by Borgatti and Everett's method, and test it",
    .description =
        "The core is the split whose ideal pattern (core joined, periphery not) correlates best\n"
        "with the graph. One test asks whether random graphs fit as well; the other, whether "
        "those\n"
        "with the same degrees do. The same file and seed always give the same answer.\n",
    .examples = "  pith graph detect edges.txt\n"
                "  pith graph detect connectivity.csv --densities 0.05,0.1,0.2\n"
                "  pith graph detect trade.csv --continuous\n",
    .groups = {&(const OptionGroup){"Detection", DETECT}, &GRAPH_FILE_OPTIONS, &BASIC_OPTIONS},
    .run = run,
};
