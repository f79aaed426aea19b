/* Which column of a label table holds what. */
#ifndef PITH_DATA_LABEL_COLUMNS_H
#define PITH_DATA_LABEL_COLUMNS_H

#include "io/table.h"
#include "pith/data.h"

/* What a column of file names is usually called, for table_choose_column. */
#define FILE_COLUMN_NAMES                                                                          \
    "file|file name|file path|path|fname|image|image name|image path|image file|image file path|"  \
    "image id|image index|img|img name|img path|img id"

typedef struct {
    int file, label;
    int group, part; /* -1 without one */
} LabelColumns;

/* Takes the table's header, if it has one. A column that cannot be told is asked for by name. */
pith_status label_columns_find(Table *table, const pith_data_options *options,
                               LabelColumns *columns);

#endif
