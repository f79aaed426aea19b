/* A table of numbers, with or without names above and beside them. */
#ifndef PITH_IO_MATRIX_H
#define PITH_IO_MATRIX_H

#include "io/table.h"

typedef struct {
    const Table *table;
    const char *const *names; /* of the columns, or NULL */
    const TableRow *rows;
    int count, columns;
    int first; /* the first cell of numbers in a row: 1 after a name, else 0 */
} NumberTable;

/* Takes a first row or column of whole numbers as names only where that makes the rest square. */
NumberTable number_table(const Table *table);

/* Fails with the first line that is longer or shorter than the others. */
pith_status number_table_check(const NumberTable *numbers);

/* Square, of finite numbers off its diagonal, and the same in both triangles. */
bool number_table_is_symmetric(const NumberTable *numbers);

#endif
