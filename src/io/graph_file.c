#include "io/graph_file.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "graph/cut.h"
#include "io/node_list.h"
#include "io/text.h"
#include "io/unicode.h"

enum { MOST_TYPED_NODES = 10000 }; /* a larger graph was written by a program */

/* In any case of letters. */
static bool starts_with(Text text, const char *start) {
    return text_size(text) >= strlen(start) && strncasecmp(text.begin, start, strlen(start)) == 0;
}

static void skip_blanks(Text *text) {
    while (text->begin < text->end && *text->begin && strchr(" \t\r\n", *text->begin))
        text->begin++;
}

static pith_status take_line(Arena *arena, Text *text, const char **line) {
    const Text taken = text_next_line(text);
    TRY_SET(*line, arena_format(arena, "%.*s", (int)text_size(taken), taken.begin));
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
    list->headless = starts_with(text, HEADLESS_COMMENT);
    if (list->headless || (format ? format : tell_format(&table)) == PITH_FORMAT_EDGES)
        return edge_list_from_table(&table, list);
    table_drop_titles(&table);
    return edge_list_from_matrix(&table, list);
}

/* The text within Markdown's fences, if it has them. */
static Text unfenced(Text text) {
    if (!starts_with(text, "```"))
        return text;
    text_next_line(&text);
    skip_blanks(&text);
    while (text.begin < text.end && text.end[-1] && strchr("` \t\r\n", text.end[-1]))
        text.end--;
    return text;
}

static pith_status read_entries(MappedFile file, pith_graph_format format, EdgeList *list) {
    Text text;
    TRY(text_of_file(list->path, file, &text));
    skip_blanks(&text);
    text = unfenced(text);
    if (starts_with(text, "<?xml") || starts_with(text, "<graphml") || starts_with(text, "<!--")) {
        TRY(edge_list_from_graphml(text.begin, text_size(text), list));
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
