/* Adjacency matrices, and the shape that they share with tables of time series. */
#include "io/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/edge_list.h"

static bool is_word(const Table *table, const char *cell) {
    double number;
    return *cell && !table_is_number(table, cell, &number) && strcasecmp(cell, "NA") != 0;
}

/* Whether whole numbers rise along the first row from the cell `start`, as no row of 0 and 1 can.
 */
static bool row_counts_up(const TableRow *row, int start) {
    for (int column = start; column < row->count; column++)
        if (!is_whole_number(row->cells[column]) ||
            (column > start &&
             strtoll(row->cells[column], NULL, 10) <= strtoll(row->cells[column - 1], NULL, 10)))
            return false;
    return true;
}

static bool column_counts_up(const TableRow *rows, int count) {
    for (int row = 0; row < count; row++)
        if (!is_whole_number(rows[row].cells[0]) ||
            (row > 0 &&
             strtoll(rows[row].cells[0], NULL, 10) <= strtoll(rows[row - 1].cells[0], NULL, 10)))
            return false;
    return true;
}

/* Most of them, so that one bad cell in a row of numbers is reported as that. */
static bool has_words(const Table *table, const TableRow *row) {
    int words = 0;
    for (int column = 1; column < row->count; column++)
        words += is_word(table, row->cells[column]);
    return 2 * words >= row->count;
}

static bool heads_its_rows(const Table *table, int first) {
    const TableRow *header = table->rows;
    for (int row = 1; row < MIN(table->count, 4); row++)
        if (strcmp(table_cell(header, first + row - 1), table->rows[row].cells[0]) != 0)
            return false;
    return table->count > 1;
}

/* The width that two of three rows share. */
static int usual_width(const Table *table) {
    int a = table->rows[table->count / 3].count, b = table->rows[table->count / 2].count;
    return a == b ? a : MAX(MIN(a, b), MIN(MAX(a, b), table->rows[table->count - 1].count));
}

NumberTable number_table(const Table *table) {
    const TableRow *top = table->rows, *middle = top + table->count / 2;
    int width = table->count > 3 ? usual_width(table) : middle->count;
    bool named_rows = table->count > 1 && is_word(table, middle->cells[0]) &&
                      is_word(table, top[table->count - 1].cells[0]);
    bool no_corner = top->count == width - 1 && (has_words(table, top) || heads_its_rows(table, 0));
    bool blank_diagonal = !*table_cell(top + (table->count > 1), 1) && !row_counts_up(top, 1);
    bool corner = (!*top->cells[0] && !blank_diagonal) ||
                  (is_word(table, top->cells[0]) && heads_its_rows(table, 1));
    bool header = corner || no_corner || has_words(table, top) ||
                  (top->count > 2 && !named_rows && row_counts_up(top, 0) && table->count != width);
    NumberTable numbers = {table, NULL, top + header, .count = table->count - header};
    numbers.first = named_rows || corner || no_corner ||
                    (numbers.count == width - 1 && column_counts_up(numbers.rows, numbers.count));
    numbers.columns = width - numbers.first;
    if (header)
        numbers.names = top->cells + (numbers.first && !no_corner);
    return numbers;
}

pith_status number_table_check(const NumberTable *numbers) {
    const Table *table = numbers->table;
    int width = numbers->first + numbers->columns;
    if (numbers->names) {
        int names = (int)(table->rows->cells + table->rows->count - numbers->names);
        if (names != numbers->columns)
            return FAIL(PITH_BAD_INPUT,
                        "%s: line %d names %d columns, and the rows below have %d numbers; name "
                        "each, and quote a name that holds the separator",
                        table->path, table->rows->line, names, numbers->columns);
    }
    for (int i = 0; i < numbers->count; i++) {
        const TableRow *row = &numbers->rows[i];
        bool blank_corner = i == numbers->columns - 1 && row->count == width - 1 &&
                            !*table_cell(numbers->rows, numbers->first);
        if (row->count != width && !blank_corner)
            return FAIL(PITH_BAD_INPUT,
                        "%s: line %d has %d cells, and the others have %d; give every row of the "
                        "matrix the same length",
                        table->path, row->line, row->count, width);
    }
    return PITH_OK;
}

/* NaN if it is no number. */
static double value_at(const NumberTable *numbers, int row, int column) {
    double value;
    const char *cell = table_cell(&numbers->rows[row], numbers->first + column);
    return table_is_number(numbers->table, cell, &value) ? value : NAN;
}

bool number_table_is_symmetric(const NumberTable *numbers) {
    if (numbers->count != numbers->columns)
        return false;
    for (int row = 0; row < numbers->count; row++)
        for (int column = 0; column < row; column++)
            if (!(fabs(value_at(numbers, row, column) - value_at(numbers, column, row)) < 1e-5))
                return false;
    return true;
}

bool is_small_matrix(const Table *table) {
    NumberTable numbers = number_table(table);
    if (numbers.count != numbers.columns || numbers.count < 2 || (numbers.first && !numbers.names))
        return false;
    bool binary = true, even_diagonal = true;
    for (int row = 0; row < numbers.count; row++) {
        double own = value_at(&numbers, row, row);
        even_diagonal &= (own == 0 || own == 1) && own == value_at(&numbers, 0, 0);
        for (int column = 0; column < numbers.count; column++)
            binary &= value_at(&numbers, row, column) == 0 || value_at(&numbers, row, column) == 1;
    }
    return binary || (even_diagonal && number_table_is_symmetric(&numbers));
}

static pith_status name_nodes(const NumberTable *numbers, EdgeList *list) {
    if (!numbers->names && !numbers->first)
        return names_count_to(list->arena, &list->nodes, numbers->count);
    for (int i = 0, node; i < numbers->count; i++) {
        const char *name = numbers->names ? numbers->names[i] : numbers->rows[i].cells[0];
        TRY(names_add(list->arena, &list->nodes, name, &node));
        if (node != i)
            return FAIL(PITH_BAD_INPUT, "%s: line %d repeats the name '%.60s'; give each node one",
                        list->path,
                        (numbers->names ? numbers->table->rows : &numbers->rows[i])->line, name);
    }
    return PITH_OK;
}

/* Rows with the columns' names may come in another order. Those with other names, such as an index,
 * are taken in the columns' order. */
static pith_status match_rows(const NumberTable *numbers, const EdgeList *list, int *nodes) {
    int matched = 0;
    bool *seen;
    TRY_NEW(list->scratch, seen, numbers->count);
    for (int row = 0; row < numbers->count; row++) {
        nodes[row] = numbers->first ? names_find(&list->nodes, numbers->rows[row].cells[0]) : -1;
        if (nodes[row] >= 0 && !seen[nodes[row]]) {
            seen[nodes[row]] = true;
            matched++;
        }
    }
    if (matched == numbers->count)
        return PITH_OK;
    for (int row = 0; row < numbers->count; row++) {
        if (nodes[row] >= 0 && nodes[row] != row &&
            !column_counts_up(numbers->rows, numbers->count))
            return FAIL(PITH_BAD_INPUT,
                        "%s: line %d is the row of '%.60s', where the columns have '%.60s'; give "
                        "rows and columns the same names",
                        list->path, numbers->rows[row].line, numbers->rows[row].cells[0],
                        list->nodes.items[row]);
        nodes[row] = row;
    }
    return PITH_OK;
}

static pith_status read_row(const NumberTable *numbers, const TableRow *row, int node,
                            EdgeList *list) {
    for (int column = 0; column < numbers->columns; column++) {
        const char *cell = table_cell(row, numbers->first + column);
        double weight;
        if (column == node || strcmp(cell, "0") == 0) /* a diagonal is often blank, NaN or Inf */
            continue;
        TRY(table_number(numbers->table, row, numbers->first + column, &weight));
        TRY(edge_list_add(list, (Edge){node, column}, weight, row->line));
    }
    return PITH_OK;
}

pith_status edge_list_from_matrix(Table *table, EdgeList *list) {
    NumberTable numbers = number_table(table);
    TRY(number_table_check(&numbers));
    if (numbers.count != numbers.columns)
        return FAIL(PITH_BAD_INPUT,
                    "%s: %d rows of %d numbers, to line %d, are no square matrix; give time series "
                    "to 'pith graph correlate', and an edge list with --format edges",
                    list->path, numbers.count, numbers.columns, table->rows[table->count - 1].line);
    int *nodes;
    TRY_NEW(list->scratch, nodes, numbers.count);
    TRY(name_nodes(&numbers, list));
    TRY(match_rows(&numbers, list, nodes));
    list->directed = true;
    for (int row = 0; row < numbers.count; row++)
        TRY(read_row(&numbers, &numbers.rows[row], nodes[row], list));
    return PITH_OK;
}
