/* Edge lists: which row is a header, which columns matter, and the rows themselves. */
#include <stdio.h>
#include <string.h>

#include "base/monitor.h"
#include "base/numbers.h"
#include "io/edge_list.h"

enum { ROWS_AHEAD = 16 };

#define SOURCES "source|from|src|source id|source node|from node|from id|from node id|vertex"
#define TARGETS "target|to|dst|target id|target node|to node|to id|to node id|destination|hyperedge"
#define WEIGHTS "weight|weights|w|value|strength|count|correlation|score"

/* These may as well be the names of nodes, or of a matrix's columns. */
#define DOUBTFUL_SOURCES "u|i|node1|node a|vertex1|id1|tail|start"
#define DOUBTFUL_TARGETS "v|j|node2|node b|vertex2|id2|head|end"

typedef struct {
    int from, to, weight; /* -1 without weights */
    bool named;           /* by a header, so that the other columns are known not to matter */
} Columns;

static Columns columns_named_in(const TableRow *row) {
    const Table header = {.header = *row};
    Columns columns = {table_column(&header, SOURCES), table_column(&header, TARGETS),
                       table_column(&header, WEIGHTS), true};
    if (columns.from >= 0 && columns.to >= 0)
        return columns;
    bool doubtful = table_column(&header, DOUBTFUL_SOURCES) == 0 &&
                    table_column(&header, DOUBTFUL_TARGETS) == 1;
    if (doubtful && row->count == 3 && columns.weight == 2)
        return (Columns){0, 1, 2, true};
    return (Columns){0, 1, -1, false};
}

int edge_table_header(const Table *table) {
    for (int row = 0; row < MIN(table->count, MOST_TITLE_ROWS); row++)
        if (columns_named_in(&table->rows[row]).named)
            return row;
    return -1;
}

static bool is_numeric(const Table *table, const TableRow *row, int column) {
    double number;
    return table_is_number(table, table_cell(row, column), &number);
}

/* As in "gene1 gene2", "protein_a protein_b" or "u v". */
static bool are_headings(const TableRow *row) {
    const char *a = row->cells[0], *b = table_cell(row, 1);
    const Table header = {.header = *row};
    size_t last = strlen(a) - 1;
    return (table_column(&header, DOUBTFUL_SOURCES) == 0 &&
            table_column(&header, DOUBTFUL_TARGETS) == 1) ||
           (strlen(a) > 2 && strlen(a) == strlen(b) && strncmp(a, b, last) == 0 &&
            strchr("1aA", a[last]) && b[last] == a[last] + 1);
}

static bool is_in_later_row(const Table *table, const char *name) {
    for (const TableRow *row = table->rows + 1; row < table->rows + table->count; row++)
        if (strcmp(row->cells[0], name) == 0 || strcmp(table_cell(row, 1), name) == 0)
            return true;
    return false;
}

static bool ends_with_numbered_nodes(const Table *table) {
    for (int row = MIN(table->count - 1, MOST_TITLE_ROWS); row < table->count; row++)
        if (!is_whole_number(table->rows[row].cells[0]) ||
            (table->rows[row].count > 1 && !is_whole_number(table->rows[row].cells[1])))
            return false;
    return true;
}

/* A first row of unusual words is a title or a header if it is unlike those below. */
static bool starts_with_words(const EdgeList *list, const Table *table) {
    const TableRow *first = table->rows, *last = first + table->count - 1;
    if (table->count < 2 || is_numeric(table, first, 0) || is_numeric(table, first, 2) ||
        is_in_later_row(table, first->cells[0]) ||
        (first->count > 1 && is_in_later_row(table, first->cells[1])))
        return false;
    bool is_unlike = (first->count > 2 && is_numeric(table, last, 2)) || are_headings(first) ||
                     (!is_numeric(table, first, 1) && ends_with_numbered_nodes(table));
    if (is_unlike)
        monitor_notice(list->monitor, "%s: line %d is taken as a title or a header", list->path,
                       first->line);
    else if (!list->bipartite)
        monitor_notice(list->monitor,
                       "%s: '%.60s' on line %d is taken as a node; if that line is a title or a "
                       "header, begin it with #",
                       list->path, first->cells[0], first->line);
    return is_unlike;
}

static Columns take_header(const EdgeList *list, Table *table) {
    int header = list->headless ? -1 : edge_table_header(table);
    Columns columns = {0, 1, -1, false};
    if (header >= 0) {
        table_drop_rows(table, header);
        columns = columns_named_in(table->rows);
        table_take_header(table, SOURCES "|" DOUBTFUL_SOURCES);
        if (columns.weight < 0 && table->header.count == 3 && columns.from + columns.to == 1 &&
            table->count > 0 && is_numeric(table, table->rows, 2))
            columns.weight = 2;
        return columns;
    }
    for (int row = 0; !list->headless && row < MOST_TITLE_ROWS && starts_with_words(list, table);
         row++)
        table_drop_rows(table, 1);
    const TableRow *row = table->rows;
    while (row->count == 1 && row + 1 < table->rows + table->count)
        row++;
    if (row->count > 2 && row->cells[2][0] != '{')
        columns.weight = 2;
    return columns;
}

/* networkx ends each line with a dictionary, such as {'weight': 4, 'colour': 'red'}. */
static pith_status weight_in_dictionary(const Table *table, const TableRow *row, double *weight) {
    static const char KEY[] = "'weight':";
    for (int column = 2; column < row->count; column++) {
        const char *key = strstr(row->cells[column], KEY);
        if (!key)
            continue;
        const char *value = key[strlen(KEY)] ? key + strlen(KEY) : table_cell(row, column + 1);
        value = strchr(value, '(') ? strchr(value, '(') + 1 : value + strspn(value, " ");
        char number[64];
        snprintf(number, sizeof number, "%.*s", (int)strcspn(value, ",})"), value);
        const char *cells[] = {"", "", number};
        return table_number(table, &(TableRow){.cells = cells, .count = 3, .line = row->line}, 2,
                            weight);
    }
    return PITH_OK;
}

static pith_status read_weight(const Table *table, const TableRow *row, Columns columns,
                               double *weight) {
    *weight = 1;
    if (columns.weight >= 0)
        return table_number(table, row, columns.weight, weight);
    if (columns.named || row->count < 3)
        return PITH_OK;
    if (row->cells[2][0] == '{')
        return weight_in_dictionary(table, row, weight);
    return FAIL(PITH_BAD_INPUT,
                "%s: line %d has %d cells, and the first edge has 2; give every edge a weight or "
                "none, and quote a name that holds the separator",
                table->path, row->line, row->count);
}

/* A quote before a sign keeps a spreadsheet from running the name as a formula. */
static const char *name_in(const TableRow *row, int column) {
    const char *cell = table_cell(row, column);
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

static pith_status read_row(const Table *table, const TableRow *row, Columns columns,
                            EdgeList *list) {
    const char *from = name_in(row, columns.from), *to = name_in(row, columns.to);
    Edge edge;
    double weight;
    if (!*from || (!*to && *table_cell(row, columns.weight)))
        return FAIL(PITH_BAD_INPUT, "%s: line %d lacks a node in column %d; name both ends",
                    table->path, row->line, 1 + (*from ? columns.to : columns.from));
    TRY(names_add(list->arena, &list->nodes, from, &edge.from));
    if (!*to)
        return PITH_OK;
    TRY(names_add(list->arena, list->bipartite ? &list->hyperedges : &list->nodes, to, &edge.to));
    TRY(read_weight(table, row, columns, &weight));
    return edge_list_add(list, edge, weight, row->line);
}

static pith_status sort_numbered_nodes(EdgeList *list) {
    int *number;
    TRY(names_sort_numbers(list->scratch, &list->nodes, &number));
    for (int64_t i = 0; number && i < list->edges.count; i++) {
        Edge *edge = &list->edges.ends[i];
        *edge = (Edge){number[edge->from], list->bipartite ? edge->to : number[edge->to]};
    }
    return PITH_OK;
}

pith_status edge_list_from_table(Table *table, EdgeList *list) {
    Columns columns = take_header(list, table);
    if (list->bipartite && !columns.named && columns.weight >= 0 && table->rows[0].count > 3)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d has %d cells, like a matrix; give lines of a vertex, a hyperedge "
                    "and a weight, or name those columns in a header",
                    table->path, table->rows[0].line, table->rows[0].count);
    TRY(edge_list_reserve(list, table->count));
    for (int row = 0; row < table->count; row++) {
        const TableRow *ahead = &table->rows[MIN(row + ROWS_AHEAD, table->count - 1)];
        names_prefetch(&list->nodes, table_cell(ahead, columns.from));
        names_prefetch(list->bipartite ? &list->hyperedges : &list->nodes,
                       table_cell(ahead, columns.to));
        TRY(read_row(table, &table->rows[row], columns, list));
    }
    return sort_numbered_nodes(list);
}
