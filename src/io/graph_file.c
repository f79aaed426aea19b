#include "io/graph_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "graph/cut.h"
#include "graph/detect.h"
#include "io/node_list.h"
#include "io/unicode.h"

enum { MOST_TYPED_NODES = 10000 }; /* a larger graph was written by a program */

typedef struct {
    const char *at, *end;
} Text;

static bool starts_with(Text text, const char *start) {
    return (size_t)(text.end - text.at) >= strlen(start) &&
           strncasecmp(text.at, start, strlen(start)) == 0;
}

static void skip_blanks(Text *text) {
    while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at))
        text->at++;
}

static pith_status take_line(Arena *arena, Text *text, const char **line) {
    const char *start = text->at;
    while (text->at < text->end && *text->at != '\n' && *text->at != '\r')
        text->at++;
    TRY_SET(*line, arena_format(arena, "%.*s", (int)(text->at - start), start));
    skip_blanks(text);
    return PITH_OK;
}

static pith_status read_stored_core(Text text, EdgeList *list) {
    while (starts_with(text, "#") || starts_with(text, "%")) {
        const char *line;
        TRY(take_line(list->scratch, &text, &line));
        if (strncmp(line + 1, CORE_COMMENT, strlen(CORE_COMMENT)) != 0)
            continue;
        if (!list->in_core)
            TRY_NEW(list->arena, list->in_core, list->nodes.count);
        TRY(node_list_mark(list->path, line + 1 + strlen(CORE_COMMENT), &list->nodes,
                           list->in_core));
    }
    return PITH_OK;
}

static bool is_fraction(const Table *table, const TableRow *row, int column) {
    double number;
    return table_is_number(table, table_cell(row, column), &number) && isfinite(number) &&
           number != floor(number);
}

/* Rows of two or three numbers with fractions are no edges: the matrix's reader says what they are.
 */
static pith_graph_format tell_format(const Table *table) {
    Table body = *table;
    table_drop_titles(&body);
    const TableRow *middle = &body.rows[body.count / 2];
    if (edge_table_header(table) >= 0 || *table_cell(middle, 2) == '{')
        return PITH_FORMAT_EDGES;
    if (middle->count > 3 && body.rows[body.count / 3].count >= 3)
        return PITH_FORMAT_MATRIX;
    if (is_fraction(table, middle, 0) && is_fraction(table, middle, 1))
        return PITH_FORMAT_MATRIX;
    return body.count <= 4 && is_small_matrix(&body) ? PITH_FORMAT_MATRIX : PITH_FORMAT_EDGES;
}

static pith_status read_rows(Arena *rows, Text text, pith_graph_format format, EdgeList *list) {
    Table table;
    TRY(graph_table_read(rows, list->path, &table));
    if (starts_with(text, "%%MatrixMarket") || starts_with(text, "%MatrixMarket")) {
        const char *banner;
        TRY(take_line(rows, &text, &banner));
        return edge_list_from_matrix_market(banner, &table, list);
    }
    if ((format ? format : tell_format(&table)) == PITH_FORMAT_EDGES)
        return edge_list_from_table(&table, list);
    table_drop_titles(&table);
    return edge_list_from_matrix(&table, list);
}

/* The text within Markdown's fences, if it has them. */
static Text unfenced(Text text) {
    if (!starts_with(text, "```"))
        return text;
    while (text.at < text.end && *text.at != '\n' && *text.at != '\r')
        text.at++;
    skip_blanks(&text);
    while (text.at < text.end && text.end[-1] && strchr("` \t\r\n", text.end[-1]))
        text.end--;
    return text;
}

static pith_status read_entries(MappedFile file, pith_graph_format format, EdgeList *list) {
    TRY(table_check_size(list->path, file.size));
    const char *bytes = file.size ? (const char *)file.bytes : "";
    Text text = {bytes, bytes + file.size};
    text.at += starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    skip_blanks(&text);
    text = unfenced(text);
    if (starts_with(text, "<?xml") || starts_with(text, "<graphml") || starts_with(text, "<!--")) {
        TRY(edge_list_from_graphml(text.at, (size_t)(text.end - text.at), list));
    } else if (starts_with(text, "*Vertices") || starts_with(text, "graph [") ||
               starts_with(text, "graph\n[") || starts_with(text, "Creator \"")) {
        return FAIL(PITH_BAD_INPUT, "%s: line 1 begins Pajek or GML; save the graph as GraphML",
                    list->path);
    } else {
        Arena rows = {0};
        pith_status status = read_rows(&rows, text, format, list);
        arena_free(&rows);
        TRY(status);
    }
    if (list->nodes.count == 0)
        return FAIL(PITH_BAD_INPUT, "%s: it has no nodes; give an edge list, a matrix or GraphML",
                    list->path);
    return read_stored_core(text, list);
}

static double sum_of(const double *weights, int64_t count) {
    double sum = weights ? 0 : (double)count;
    for (int64_t i = 0; weights && i < count; i++)
        sum += fabs(weights[i]);
    return sum;
}

static void tell_of_merges(const EdgeList *list, const Graph *graph) {
    int64_t entries = list->edges.count, ends = 2 * graph_edges(graph);
    double given = sum_of(list->edges.weights, entries);
    bool symmetric = entries == ends && fabs(given - sum_of(graph->weights, ends)) <= 1e-6 * given;
    const char *weight = graph->weights ? ", with the larger weight" : "";
    if (list->directed && !symmetric)
        monitor_notice(list->monitor,
                       "%s: directed; made symmetric, so an edge either way joins a pair%s",
                       list->path, weight);
    else if (!symmetric && entries > graph_edges(graph))
        monitor_notice(list->monitor,
                       "%s: %lld edges repeat or reverse another; made symmetric, so each pair "
                       "counts once%s",
                       list->path, (long long)(entries - graph_edges(graph)), weight);
}

pith_status named_graph_from_list(const EdgeList *list, NamedGraph *graph) {
    TRY(graph_from_weighted_edges(list->arena, list->nodes.count, 0, list->edges, &graph->whole));
    tell_of_merges(list, &graph->whole);
    graph->names = list->nodes;
    graph->negative_line = list->negative_line;
    graph->in_core = list->in_core;
    return PITH_OK;
}

/* Names are taken as they are written, but someone may have typed one node in two ways. */
static pith_status tell_of_spellings(const EdgeList *list) {
    const Names *nodes = &list->nodes;
    if (nodes->count > MOST_TYPED_NODES)
        return PITH_OK;
    Names words = {0};
    for (int node = 0, earlier; node < nodes->count; node++) {
        const char *word = nodes->items[node];
        if (!is_whole_number(word))
            TRY_SET(word, unicode_word(list->scratch, word));
        TRY(names_add(list->scratch, &words, word, &earlier));
        if (earlier == node)
            continue;
        monitor_notice(list->monitor,
                       "%s: '%.60s' and '%.60s' are two nodes; write them alike if they are one",
                       list->path, nodes->items[earlier], nodes->items[node]);
        break;
    }
    return PITH_OK;
}

static pith_status read_whole(const pith_graph_file *file, EdgeList *list, NamedGraph *graph) {
    MappedFile mapped;
    TRY(file_map(file->path, &mapped));
    pith_status status = read_entries(mapped, file->format, list);
    file_unmap(&mapped);
    TRY(status);
    TRY(tell_of_spellings(list));
    return named_graph_from_list(list, graph);
}

pith_status graph_file_read(Arena *arena, const pith_graph_file *file, const pith_monitor *monitor,
                            NamedGraph *graph) {
    *graph = (NamedGraph){0};
    TRY(cut_check(file->cut));
    TRY_SET(graph->source, arena_format(arena, "%s", file->path));
    Arena scratch = {0};
    EdgeList list = {file->path, arena, &scratch, .monitor = monitor};
    pith_status status = read_whole(file, &list, graph);
    arena_free(&scratch);
    TRY(status);
    if (file->core)
        TRY(node_list_read(arena, file->core, &graph->names, &graph->in_core));
    return named_graph_cut(arena, graph, file->cut, monitor);
}

static bool weights_differ(const Graph *graph) {
    for (int64_t at = 0; graph->weights && at < 2 * graph_edges(graph); at++)
        if (graph->weights[at] != graph->weights[0] || graph->weights[at] < 0)
            return true;
    return false;
}

pith_status named_graph_cut(Arena *arena, NamedGraph *graph, pith_cut cut,
                            const pith_monitor *monitor) {
    graph->graph = graph->whole;
    graph->needs_cut = !cut_is_given(cut) && weights_differ(&graph->whole);
    if (!cut_is_given(cut))
        return PITH_OK;
    TRY(graph_cut(arena, &graph->whole, cut, &graph->graph));
    int64_t quota = cut_quota(cut, graph->whole.nodes), edges = graph_edges(&graph->graph);
    if (cut.density.given && llabs(edges - quota) > quota / 1000)
        monitor_notice(monitor, "%s: --density %g asks for %lld edges, and %lld are kept, since %s",
                       graph->source, cut.density.value, (long long)quota, (long long)edges,
                       edges > quota ? "the lightest tie" : "no more have a weight above 0");
    return PITH_OK;
}

pith_status named_graph_check_edges(const NamedGraph *graph) {
    static const char WAY_OUT[] = "say which are edges with --density (such as 0.1) or --threshold "
                                  "(0 keeps every positive one)";
    if (graph->needs_cut && graph->negative_line)
        return FAIL(PITH_BAD_INPUT, "%s: it has weights, and a negative one on line %d; %s",
                    graph->source, graph->negative_line, WAY_OUT);
    if (graph->needs_cut)
        return FAIL(PITH_BAD_INPUT, "%s: it has weights; %s", graph->source, WAY_OUT);
    return PITH_OK;
}

pith_status named_graph_find_core(Arena *arena, NamedGraph *graph, uint64_t seed) {
    TRY(named_graph_check_edges(graph));
    if (graph->in_core)
        return PITH_OK;
    CoreSplit split;
    TRY(graph_detect_core(arena, &graph->graph, BETWEEN_IGNORE, seed, &split));
    graph->in_core = split.in_core;
    return PITH_OK;
}

pith_status named_graph_sort(Arena *arena, const NamedGraph *graph, Graph *sorted) {
    Arena scratch = {0};
    Graph grouped;
    pith_status status = graph_core_first(&scratch, &graph->graph, graph->in_core, &grouped);
    if (status == PITH_OK)
        status = graph_by_degree(arena, &grouped, grouped.nodes, sorted);
    arena_free(&scratch);
    return status;
}
