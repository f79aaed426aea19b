/* NIST's Matrix Market: a banner, the size, then coordinates or the values column by column. */
#include <stdlib.h>
#include <string.h>

#include "io/edge_list.h"

typedef struct {
    bool coordinates, pattern, symmetric;
    int nodes;
} Kind;

static pith_status read_whole(const Table *table, const TableRow *row, int column, long long least,
                              long long most, long long *number) {
    const char *cell = table_cell(row, column);
    *number = is_whole_number(cell) ? strtoll(cell, NULL, 10) : -1;
    if (*number < least || *number > most)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d has '%.60s' in column %d; give a whole number from %lld to %lld",
                    table->path, row->line, cell, column + 1, least, most);
    return PITH_OK;
}

static pith_status read_size(const Table *table, Kind *kind) {
    const TableRow *size = table->rows;
    long long rows, columns, entries;
    TRY(read_whole(table, size, 0, 1, MAX_GRAPH_NODES, &rows));
    TRY(read_whole(table, size, 1, 1, MAX_GRAPH_NODES, &columns));
    if (rows != columns)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d gives %lld rows and %lld columns; a graph's matrix is square",
                    table->path, size->line, rows, columns);
    entries = kind->symmetric ? rows * (rows + 1) / 2 : rows * rows;
    if (kind->coordinates)
        TRY(read_whole(table, size, 2, 0, MAX_GRAPH_EDGES, &entries));
    if (entries != table->count - 1)
        return FAIL(PITH_BAD_INPUT,
                    "%s: line %d promises %lld entries, and %d follow; save or copy the file again",
                    table->path, size->line, entries, table->count - 1);
    kind->nodes = (int)rows;
    return PITH_OK;
}

static pith_status read_entries(const Table *table, Kind kind, EdgeList *list) {
    long long from = 0, to = 1;
    for (const TableRow *row = table->rows + 1; row < table->rows + table->count; row++) {
        if (kind.coordinates) {
            TRY(read_whole(table, row, 0, 1, kind.nodes, &from));
            TRY(read_whole(table, row, 1, 1, kind.nodes, &to));
        } else if (++from > kind.nodes) {
            to++;
            from = kind.symmetric ? to : 1;
        }
        double weight = 1;
        if (!kind.pattern && from != to)
            TRY(table_number(table, row, kind.coordinates ? 2 : 0, &weight));
        TRY(edge_list_add(list, (Edge){(int)from - 1, (int)to - 1}, weight, row->line));
    }
    return PITH_OK;
}

pith_status edge_list_from_matrix_market(const char *banner, Table *table, EdgeList *list) {
    Kind kind = {strcasestr(banner, "coordinate"), strcasestr(banner, "pattern"),
                 .symmetric = strcasestr(banner, "symmetric")};
    if (strcasestr(banner, "complex") || strcasestr(banner, "skew") ||
        (!kind.coordinates && !strcasestr(banner, "array")))
        return FAIL(PITH_BAD_INPUT,
                    "%s: line 1 names a kind of matrix that is no graph's; give real, integer or "
                    "pattern values, general or symmetric",
                    list->path);
    TRY(read_size(table, &kind));
    TRY(names_count_to(list->arena, &list->nodes, kind.nodes));
    TRY(edge_list_reserve(list, table->count));
    list->directed = !kind.symmetric;
    return read_entries(table, kind, list);
}
