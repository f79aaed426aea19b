/* pith graph correlate: a functional network from time series. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "values.h"

static pith_correlate_options options;
static const char *out;

static const Option CORRELATE[] = {
    {"--density", "SHARE", read_optional, &options.cut.density,
     "keep the strongest correlations: this share of all pairs"},
    {"--threshold", "R", read_optional_signed, &options.cut.threshold, "or keep those above this"},
    {"--labels", "IMAGE", read_text, &options.labels,
     "a NIfTI mask, core (1) and periphery (2), or atlas"},
    {"--by", "voxel|region", read_choice, &options.by,
     "the nodes (default: regions, with more than two labels)"},
    {"--core", "LIST|FILE", read_text, &options.core,
     "the core's labels or nodes, or a NIfTI image of 0 and 1"},
    {"--transpose", NULL, read_flag, &options.transposed, "the tables have a row for each node"},
    {"--out", "FILE", read_text, &out, "write it: .graphml, .mtx, .csv, .tsv or an edge list"},
    {0},
};

static void print_as_json(const pith_graph *graph, const pith_correlation *correlation,
                          const pith_graph_summary *group) {
    json_t *line = with_measures(with_sizes(json_object(), graph), &group->mean, "");
    line = with_field(line, "least_correlation", number_json(correlation->least_correlation));
    line = with_field(line, "subjects", json_integer(options.count));
    line = with_field(line, "time_points", json_integer(correlation->time_points));
    line = with_measures(line, &correlation->subjects.mean, "_mean");
    print_json(with_measures(line, &correlation->subjects.deviation, "_sd"));
}

static void print_for_people(const pith_graph *graph, const pith_correlation *correlation,
                             const pith_graph_summary *group) {
    result_begin();
    print_sizes(graph);
    printf("From %d time points in %d file%s", correlation->time_points, options.count,
           options.count == 1 ? "" : "s");
    if (!isnan(correlation->least_correlation))
        printf("; the weakest edge has r = %.3f", correlation->least_correlation);
    puts(group->graphs ? "\n" : "\nGive --density or --threshold to measure its core.");
    if (group->graphs == 0)
        return;
    print_summary_heading();
    print_summary(options.count > 1 ? "the group, averaged in Fisher's z" : options.paths[0],
                  group);
    if (options.count > 1)
        print_summary("each subject", &correlation->subjects);
}

static int run(Words operands, Words line) {
    if (check_output(out, operands) != EXIT_SUCCESS)
        return EXIT_USAGE;
    options.paths = operands.list;
    options.count = operands.count;
    pith_graph *graph;
    pith_correlation correlation;
    pith_status status = pith_graph_correlate(&options, &shared.runtime, &graph, &correlation);
    if (status != PITH_OK)
        return complain_of(status);
    pith_graph_summary group = correlation.subjects;
    if (group.graphs > 1) {
        group = (pith_graph_summary){1, .deviation = {NAN, NAN, NAN, NAN}};
        status = pith_graph_measure(graph, 0, &shared.runtime, &group.mean);
    }
    if (status == PITH_OK && out)
        status = pith_graph_write(graph, out);
    if (status == PITH_OK)
        (shared.json ? print_as_json : print_for_people)(graph, &correlation, &group);
    pith_graph_free(graph);
    return exit_status_of(status);
}

const Command GRAPH_CORRELATE = {
    .name = "graph correlate",
    .operands = "FILE...",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Make a functional network from time series",
    .description =
        "Each FILE is a subject: a 4-D NIfTI scan, or a table with a column for each node and a "
        "row\n"
        "for each time point. Correlations are averaged over subjects in Fisher's z. Without\n"
        "--density or --threshold, --out gets all of them as weights.\n",
    .examples = "  pith graph correlate sub-*.nii.gz --labels gyri-sulci.nii.gz --density 0.01\n"
                "  pith graph correlate bold.nii.gz --labels atlas.nii.gz --out network.csv\n"
                "  pith graph correlate regions.tsv --threshold 0.4 --out network.graphml\n",
    .groups = {&(const OptionGroup){"Network", CORRELATE}, &BASIC_OPTIONS},
    .run = run,
};
