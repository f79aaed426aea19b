/* pith graph: a family of commands. */
#include "graph.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "console.h"
#include "text.h"

enum { NAME_COLUMNS = 32, CELL_COLUMNS = 17 };

int with_graph(const char *path, int (*use)(pith_graph *graph)) {
    shared.model.wiring.file.path = path;
    pith_graph *graph;
    pith_status status = pith_graph_read(&shared.model.wiring.file, &shared.runtime, &graph);
    int exit_status = status == PITH_OK ? use(graph) : complain_of(status);
    pith_graph_free(graph);
    return exit_status;
}

int check_output(const char *out, Words inputs) {
    struct stat own, other;
    for (int i = 0; out && stat(out, &own) == 0 && i < inputs.count; i++)
        if (stat(inputs.list[i], &other) == 0 && own.st_dev == other.st_dev &&
            own.st_ino == other.st_ino)
            return complain(EXIT_USAGE, "--out %s: it would replace the input; choose another name",
                            out);
    return EXIT_SUCCESS;
}

json_t *with_sizes(json_t *line, const pith_graph *graph) {
    pith_graph_info info = pith_graph_describe(graph);
    line = with_field(line, "nodes", json_integer(info.nodes));
    line = with_field(line, "edges", json_integer(info.edges));
    return with_field(line, "core_size", info.in_core ? json_integer(info.core) : json_null());
}

json_t *with_measures(json_t *line, const pith_graph_measures *measures, const char *suffix) {
    const char *const names[] = {"i_cc", "i_cp", "i_pp", "connection_ratio"};
    const double values[] = {measures->i_cc, measures->i_cp, measures->i_pp,
                             measures->connection_ratio};
    for (int i = 0; i < 4; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", names[i], suffix);
        line = with_field(line, name, number_json(values[i]));
    }
    return line;
}

void print_sizes(const pith_graph *graph) {
    pith_graph_info info = pith_graph_describe(graph);
    printf("%d nodes, %lld edges", info.nodes, (long long)info.edges);
    if (info.in_core)
        printf(", a core of %d", info.core);
    putchar('\n');
}

static void print_share(const char *name, double share, const char *meaning) {
    if (!isnan(share))
        printf("%-17s %-8.4g %s%s%s\n", name, share, style(stdout, FAINT), meaning,
               style(stdout, PLAIN));
}

pith_status report_measures(pith_graph *graph, int patches) {
    pith_graph_measures measures;
    pith_status status = pith_graph_measure(graph, patches, &shared.runtime, &measures);
    if (status != PITH_OK)
        return status;
    if (shared.json) {
        print_json(with_measures(with_sizes(json_object(), graph), &measures, ""));
        return PITH_OK;
    }
    result_begin();
    print_sizes(graph);
    print_share("I_cc", measures.i_cc, "of the pairs within the core are joined");
    print_share("I_cp", measures.i_cp, "of those between core and periphery");
    print_share("I_pp", measures.i_pp, "of those within the periphery");
    print_share("Connection ratio", measures.connection_ratio, "of a ViT's mask would be ones");
    result_end();
    return PITH_OK;
}

void print_summary_heading(void) {
    result_begin();
    if (!shared.json)
        printf("%sgraphs  %-*s%-*s%-*s%-*sof%s\n", style(stdout, BOLD), CELL_COLUMNS, "I_cc",
               CELL_COLUMNS, "I_cp", CELL_COLUMNS, "I_pp", CELL_COLUMNS, "conn. ratio",
               style(stdout, PLAIN));
}

static void print_cell(double mean, double deviation) {
    char cell[48] = "-";
    int decimals = mean < 0.05 ? 4 : 2;
    if (!isnan(mean))
        snprintf(cell, sizeof cell, isnan(deviation) ? "%.*f" : "%.*f \u00B1 %.*f", decimals, mean,
                 decimals, deviation);
    print_padded(stdout, cell, CELL_COLUMNS);
}

void print_summary(const char *name, const pith_graph_summary *summary) {
    const pith_graph_measures *mean = &summary->mean, *deviation = &summary->deviation;
    if (shared.json) {
        json_t *line = with_field(json_object(), "name", text_json(name));
        line = with_field(line, "graphs", json_integer(summary->graphs));
        print_json(with_measures(with_measures(line, mean, ""), deviation, "_sd"));
        return;
    }
    result_begin();
    printf("%6d  ", summary->graphs);
    print_cell(mean->i_cc, deviation->i_cc);
    print_cell(mean->i_cp, deviation->i_cp);
    print_cell(mean->i_pp, deviation->i_pp);
    print_cell(mean->connection_ratio, deviation->connection_ratio);
    print_text(stdout, name);
    putchar('\n');
    result_end();
}

int name_columns(const char *const *names, int count) {
    int columns = 4;
    for (int i = 0; i < count; i++) {
        int own = print_text(NULL, names[i]);
        columns = MAX(columns, own);
    }
    return MIN(columns, NAME_COLUMNS);
}

const Command GRAPH = {
    .name = "graph",
    .summary = "Generate graphs, and find and measure their cores",
    .examples = "  pith graph detect network.csv\n"
                "  pith graph measure connectivity.csv --density 0.1\n"
                "  pith graph generate cp --nodes 100 --core 30 --out cp.graphml\n",
    .members =
        (const Command *const[]){&GRAPH_GENERATE, &GRAPH_MEASURE, &GRAPH_DETECT, &GRAPH_CORES,
                                 &GRAPH_DRAW, &GRAPH_CORRELATE, &GRAPH_SURVEY, NULL},
};
