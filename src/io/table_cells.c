/* What a table's cells mean: titles, the names of columns, and numbers. */
#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/pattern.h"
#include "io/table.h"

enum { LONGEST_NUMBER = 400 };

static bool is_title(const TableRow *row) {
    for (int column = 0; column < row->count - 1; column++)
        if (row->cells[column][0])
            return false;
    return true;
}

void table_drop_titles(Table *table) {
    int titles = 0;
    while (titles < table->count && is_title(&table->rows[titles]))
        titles++;
    if (titles < table->count)
        table_drop_rows(table, titles);
}

/* `name` ends at a '|' too. */
static bool is_named(const char *cell, const char *name) {
    for (;; cell++, name++) {
        cell += strspn(cell, " \t\n_-.");
        name += strspn(name, " _-.");
        if (!*name || *name == '|')
            return !*cell;
        if (tolower((unsigned char)*cell) != tolower((unsigned char)*name))
            return false;
    }
}

/* NULL after the last. */
static const char *next_name(const char *names) {
    const char *bar = strchr(names, '|');
    return bar ? bar + 1 : NULL;
}

/* The first column but `other` with the likeliest of the names. */
static int find_name(const TableRow *row, const char *names, int other) {
    for (; names; names = next_name(names))
        for (int column = 0; column < row->count; column++)
            if (column != other && row->cells[column][0] && is_named(row->cells[column], names))
                return column;
    return -1;
}

static bool same_cells(const TableRow *a, const TableRow *b) {
    for (int column = 0; column < MAX(a->count, b->count); column++)
        if (strcmp(table_cell(a, column), table_cell(b, column)) != 0)
            return false;
    return true;
}

void table_take_header(Table *table, const char *names) {
    table_drop_titles(table);
    for (int row = 0; row < MIN(table->count, MOST_TITLE_ROWS); row++)
        if (find_name(&table->rows[row], names, -1) >= 0) {
            table_drop_rows(table, row);
            break;
        }
    table->header = table->rows[0];
    const int total = table->count;
    table->count = 0;
    for (int row = 1; row < total; row++)
        if (!same_cells(&table->rows[row], &table->header))
            table->rows[table->count++] = table->rows[row];
}

int table_column(const Table *table, const char *names) {
    return find_name(&table->header, names, -1);
}

typedef struct {
    char text[ERROR_BYTES / 2];
} ColumnList;

static ColumnList list_columns(const TableRow *header) {
    ColumnList list = {""};
    size_t length = 0;
    for (int column = 0; column < header->count && length < sizeof list.text; column++)
        if (header->cells[column][0])
            length += (size_t)snprintf(list.text + length, sizeof list.text - length, "%s'%s'",
                                       length ? ", " : "", header->cells[column]);
    return list;
}

pith_status table_choose_column(const Table *table, const char *option, const char *given,
                                const char *names, bool needed, int *column) {
    const TableRow *header = &table->header;
    names = given ? given : names;
    *column = find_name(header, names, -1);
    const int second = *column < 0 ? -1 : find_name(header, names, *column);
    if (second >= 0)
        return FAIL(PITH_BAD_INPUT, "%s: both '%s' and '%s' on line %d could be meant; %s %s",
                    table->path, header->cells[*column], header->cells[second], header->line,
                    given ? "rename one, and name the other with" : "choose with", option);
    if (*column < 0 && given)
        return FAIL(PITH_BAD_OPTION, "%s %s: %s has no such column; line %d names %s", option,
                    given, table->path, header->line, list_columns(header).text);
    if (*column < 0 && needed)
        return FAIL(PITH_BAD_INPUT,
                    "%s: give %s, since no column has a usual name such as '%.*s'; line %d "
                    "names %s",
                    table->path, option, (int)strcspn(names, "|"), names, header->line,
                    list_columns(header).text);
    return PITH_OK;
}

/* Those who part cells by ';' do so because their decimal mark is a comma. */
static bool has_decimal_comma(const Table *table, const char *cell) {
    static const char THOUSANDS[] =
        "[1-9],[0-9][0-9][0-9]|[1-9][0-9],[0-9][0-9][0-9]|[1-9][0-9][0-9],[0-9][0-9][0-9]";
    const char *digits = cell + (*cell == '-' || *cell == '+');
    return table->delimiter == ';' ||
           (table->delimiter != ',' && !pattern_matches(THOUSANDS, digits));
}

bool table_is_number(const Table *table, const char *cell, double *number) {
    char copy[LONGEST_NUMBER], *end;
    if (!*cell || strlen(cell) >= sizeof copy || strpbrk(cell, "xX"))
        return false;
    memcpy(copy, cell, strlen(cell) + 1);
    char *comma = strchr(copy, ',');
    if (comma && has_decimal_comma(table, cell))
        *comma = '.';
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* whatever the program has set */
    if (!plain)
        return false;
    *number = strtod_l(copy, &end, plain);
    freelocale(plain);
    return !*end;
}

pith_status table_number(const Table *table, const TableRow *row, int column, double *number) {
    const char *cell = table_cell(row, column);
    if (table_is_number(table, cell, number) && isfinite(*number))
        return PITH_OK;
    return FAIL(PITH_BAD_INPUT,
                "%s: line %d has '%.60s' in column %d; give a finite number such as 1234.5",
                table->path, row->line, cell, column + 1);
}
