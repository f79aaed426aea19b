/* pith graph measure and pith graph draw: a graph with its core, in numbers and as a picture. */
#include <fnmatch.h>
#include <stdlib.h>

#include "console.h"
#include "graph.h"
#include "text.h"
#include "values.h"

static int patches;
static const char *picture;

static const Option MEASURE[] = {
    {"--patches", "N", read_count, &patches, "of the ViT, for the connection ratio (default 196)"},
    {0},
};

static const Option DRAW[] = {
    {"--out", "FILE.svg", read_text, &picture, "the picture to write; this must be given"},
    {0},
};

static int measure(pith_graph *graph) {
    return exit_status_of(report_measures(graph, patches));
}

static int run_measure(Words operands, Words line) {
    return with_graph(operands.list[0], measure);
}

static int draw(pith_graph *graph) {
    pith_status status = pith_graph_draw(graph, &shared.runtime, picture);
    if (status != PITH_OK)
        return complain_of(status);
    if (shared.json) {
        print_json(with_field(with_sizes(json_object(), graph), "picture", text_json(picture)));
    } else {
        print_text(stdout, picture);
        fputs(": ", stdout);
        print_sizes(graph);
    }
    return EXIT_SUCCESS;
}

static int run_draw(Words operands, Words line) {
    if (!picture)
        return complain(EXIT_USAGE, "graph draw needs --out FILE.svg");
    if (fnmatch("*.svg", picture, FNM_CASEFOLD) != 0)
        return complain(EXIT_USAGE, "--out %s: the picture is SVG; end its name with .svg",
                        picture);
    return with_graph(operands.list[0], draw);
}

#define WHICH_CORE                                                                                 \
    "The core is the one that --core names, else the one that the file stores, else the one\n"     \
    "that 'pith graph detect' finds.\n"

const Command GRAPH_MEASURE = {
    .name = "graph measure",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Give the share of pairs joined in the core, the periphery and between",
    .description = WHICH_CORE,
    .examples = "  pith graph measure edges.txt --core 1-4\n"
                "  pith graph measure connectivity.csv --density 0.1\n",
    .groups = {&(const OptionGroup){"Measures", MEASURE}, &GRAPH_FILE_OPTIONS, &BASIC_OPTIONS},
    .run = run_measure,
};

const Command GRAPH_DRAW = {
    .name = "graph draw",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Draw the wiring and the sorted adjacency matrix",
    .description = WHICH_CORE,
    .examples = "  pith graph draw network.graphml --out network.svg\n",
    .groups = {&(const OptionGroup){"Picture", DRAW}, &GRAPH_FILE_OPTIONS, &BASIC_OPTIONS},
    .run = run_draw,
};
