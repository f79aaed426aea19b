/* Delimited text, as spreadsheets and scripts save it. Every cell stays text until it is asked for
 * as a number. */
#ifndef PITH_IO_TABLE_H
#define PITH_IO_TABLE_H

#include <stdbool.h>

#include "base/arena.h"

enum { MOST_TITLE_ROWS = 20 }; /* that are looked through for a header */

typedef struct {
    const char **cells; /* trimmed, up to the last that is not empty */
    int count;          /* at least 1 */
    int written;        /* with the empty ones after those */
    int line;           /* on which it starts, from 1 */
} TableRow;

typedef struct {
    const char *path;
    char delimiter;
    TableRow header; /* without cells until table_take_header */
    TableRow *rows;  /* without the empty ones */
    int count;
} Table;

/* What a kind of file allows beyond a spreadsheet's forms. */
typedef struct {
    bool spaces;          /* runs of spaces part the cells where nothing else does */
    const char *comments; /* the characters that begin a line to pass over, such as "#%"; or NULL */
} TableDialect;

/* Reads a file whose cells are parted by tabs, ';', ',' or '|', whichever gives the most rows of
 * one length. Takes quotes, any line ending and a byte-order mark. A file without rows is an error.
 * The table lives in `arena`, and `path` must outlive it. */
pith_status table_read(Arena *arena, const char *path, TableDialect dialect, Table *table);

/* "" past the end of the row, and for a negative column. */
static inline const char *table_cell(const TableRow *row, int column) {
    return column >= 0 && column < row->count ? row->cells[column] : "";
}

static inline void table_drop_rows(Table *table, int count) {
    table->rows += count;
    table->count -= count;
}

/* Drops the first rows while they hold a single cell, unless all do. */
void table_drop_titles(Table *table);

/* Below, `names` is a list such as "file|file name|image", the likeliest first. Names are compared
 * without regard to case, spaces, '_', '-' and '.'. */

/* Makes the header of the first row that has one of `names` or, without one, of the first after
 * the titles. Drops the rows above it, and its repeats below. */
void table_take_header(Table *table, const char *names);

/* The column of the first of `names` that the header has, or -1. */
int table_column(const Table *table, const char *names);

/* The column that the user named with `option` as `given`, or else the one that has one of `names`.
 * Fails with a list of the columns if several have, or if none has and one is `needed`. */
pith_status table_choose_column(const Table *table, const char *option, const char *given,
                                const char *names, bool needed, int *column);

/* Whether all of `cell` is a number, be it NaN or infinite. Takes a decimal comma where commas part
 * no cells and it cannot be a thousands separator. */
bool table_is_number(const Table *table, const char *cell, double *number);

/* Fails with the line and the cell unless it is a finite number. */
pith_status table_number(const Table *table, const TableRow *row, int column, double *number);

#endif
