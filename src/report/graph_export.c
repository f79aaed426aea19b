#include "report/graph_export.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "report/page.h"

typedef struct {
    Page page;
    const NamedGraph *named;
    const Graph *graph;
    bool weighted;
    bool by_number; /* the form has no names */
    char separator;
} Writer;

static long long number_of(const Writer *writer, int node) {
    const char *name = writer->named->names.items[node];
    if (writer->by_number)
        return node + 1;
    return is_whole_number(name) && (name[0] != '0' || !name[1]) ? strtoll(name, NULL, 10) : -1;
}

static bool is_all_numbers(const Writer *writer) {
    for (int node = 0; node < writer->graph->nodes; node++)
        if (number_of(writer, node) < 0)
            return false;
    return true;
}

/* A comment for each name or, where no name could be taken for a range, for each run of numbers. */
static void write_core(Writer *writer, char comment) {
    const bool *in_core = writer->named->in_core;
    const bool has_runs = in_core && is_all_numbers(writer);
    for (int node = 0; in_core && node < writer->graph->nodes; node++) {
        if (!in_core[node])
            continue;
        long long first = number_of(writer, node), last = first;
        for (; has_runs && node + 1 < writer->graph->nodes && in_core[node + 1] &&
               number_of(writer, node + 1) == last + 1;
             node++)
            last++;
        const char *name = writer->named->names.items[node];
        page_print(&writer->page, "%c" CORE_COMMENT, comment);
        if (first < 0)
            page_print(&writer->page, "%.*s\n", (int)strcspn(name, "\r\n"), name);
        else if (last == first)
            page_print(&writer->page, "%lld\n", first);
        else
            page_print(&writer->page, "%lld-%lld\n", first, last);
    }
}

static bool needs_quotes(const char *name) {
    return strchr("=+-@#%`", name[0]) || strpbrk(name, " \t,;|\"\r\n");
}

static void write_name(Writer *writer, int node) {
    const char *name = writer->named->names.items[node];
    if (needs_quotes(name))
        page_csv_text(&writer->page, name);
    else
        fputs_unlocked(name, writer->page.file.stream);
}

static void write_line(Writer *writer, int node, int64_t at) {
    FILE *stream = writer->page.file.stream;
    int other = writer->graph->neighbours[at];
    if (writer->by_number) { /* a symmetric matrix gives its lower triangle */
        page_print(&writer->page, "%d %d", other + 1, node + 1);
    } else {
        write_name(writer, node);
        putc_unlocked(writer->separator, stream);
        write_name(writer, other);
    }
    if (writer->weighted)
        page_print(&writer->page, "%c%.9g", writer->separator, writer->graph->weights[at]);
    putc_unlocked('\n', stream);
}

static void write_edges(Writer *writer, void (*write_edge)(Writer *writer, int node, int64_t at)) {
    const Graph *graph = writer->graph;
    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            if (graph->neighbours[at] > node)
                write_edge(writer, node, at);
}

static void write_edge_list(Writer *writer) {
    for (int node = 0; node < writer->graph->nodes; node++)
        if (writer->separator == ' ' && needs_quotes(writer->named->names.items[node]))
            writer->separator = '\t';
    char separator = writer->separator;
    if (separator == ' ')
        page_print(&writer->page, HEADLESS_COMMENT "\n");
    write_core(writer, '#');
    if (separator != ' ') {
        page_print(&writer->page, "source%ctarget", separator);
        page_print(&writer->page, writer->weighted ? "%cweight\n" : "\n", separator);
    }
    write_edges(writer, write_line);
    for (int node = 0; node < writer->graph->nodes; node++) {
        if (graph_degree(writer->graph, node) == 0) {
            write_name(writer, node);
            page_print(&writer->page, "\n");
        }
    }
}

static void write_matrix_market(Writer *writer) {
    const Graph *graph = writer->graph;
    writer->by_number = true;
    page_print(&writer->page, "%%%%MatrixMarket matrix coordinate %s symmetric\n",
               writer->weighted ? "real" : "pattern");
    write_core(writer, '%');
    page_print(&writer->page, "%d %d %lld\n", graph->nodes, graph->nodes,
               (long long)graph_edges(graph));
    write_edges(writer, write_line);
}

static void write_element(Writer *writer, int node, int64_t at) {
    Page *page = &writer->page;
    page_print(page, "<edge source=\"");
    page_text(page, writer->named->names.items[node]);
    page_print(page, "\" target=\"");
    page_text(page, writer->named->names.items[writer->graph->neighbours[at]]);
    if (writer->weighted)
        page_print(page, "\"><data key=\"weight\">%.9g</data></edge>\n",
                   writer->graph->weights[at]);
    else
        page_print(page, "\"/>\n");
}

static void write_graphml(Writer *writer) {
    Page *page = &writer->page;
    const bool *in_core = writer->named->in_core;
    page_print(page, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                     "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
    if (in_core)
        page_print(page,
                   "<key id=\"core\" for=\"node\" attr.name=\"core\" attr.type=\"boolean\"/>\n");
    if (writer->weighted)
        page_print(page,
                   "<key id=\"weight\" for=\"edge\" attr.name=\"weight\" attr.type=\"double\"/>\n");
    page_print(page, "<graph edgedefault=\"undirected\">\n");
    for (int node = 0; node < writer->graph->nodes; node++) {
        page_print(page, "<node id=\"");
        page_text(page, writer->named->names.items[node]);
        page_print(page, "\">");
        if (in_core)
            page_print(page, "<data key=\"core\">%s</data>", in_core[node] ? "true" : "false");
        page_print(page, "</node>\n");
    }
    write_edges(writer, write_element);
    page_print(page, "</graph>\n</graphml>\n");
}

static bool is_named(const char *path, const char *pattern) {
    return fnmatch(pattern, path, FNM_CASEFOLD) == 0;
}

pith_status graph_export(const NamedGraph *graph, const char *path) {
    Writer writer = {.named = graph, .graph = &graph->graph, .weighted = graph->needs_cut};
    writer.separator = is_named(path, "*.csv") ? ',' : is_named(path, "*.tsv") ? '\t' : ' ';
    TRY(page_begin(path, &writer.page));
    if (is_named(path, "*.graphml"))
        write_graphml(&writer);
    else if (is_named(path, "*.mtx"))
        write_matrix_market(&writer);
    else
        write_edge_list(&writer);
    return page_finish(&writer.page);
}
