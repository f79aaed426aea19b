#include "data/label_columns.h"

#include <string.h>

#include "data/source.h"
#include "io/image.h"

#define LABEL_NAMES                                                                                \
    "label|labels|class|class name|label name|category|target|diagnosis|dx|pathology"

/* A column is looked for under the `lesser` names only if none has a `usual` one. */
typedef struct {
    const char *option, *usual, *lesser;
    bool needed;
} Role;

static const Role FILES = {"--file-column", FILE_COLUMN_NAMES, "id|name", true};
static const Role LABELS = {"--label-column", LABEL_NAMES, "bi-rads|finding|grade|class id", true};
static const Role GROUPS = {
    "--group-column",
    "patient|patient id|patient no|patient number|pid|subject|subject id|participant|"
    "participant id",
    "group|group id|case|case id|patient name|lesion id|study id", false};

static pith_status choose(const Table *table, const Role *role, const char *given, int *column) {
    const bool is_lesser =
        table_column(table, role->usual) < 0 && table_column(table, role->lesser) >= 0;
    return table_choose_column(table, role->option, given, is_lesser ? role->lesser : role->usual,
                               role->needed, column);
}

/* "set" may as well mean the clinic, so the column must also name a part somewhere. */
static int find_part_column(const Table *table) {
    const int column = table_column(table, "split|subset|partition|part|set|phase|usage");
    for (int row = 0; column >= 0 && row < table->count; row++)
        if (part_named(table_cell(&table->rows[row], column)) != PART_COUNT)
            return column;
    return -1;
}

static pith_status choose_groups(const Table *table, const pith_data_options *options,
                                 LabelColumns *columns) {
    const char *given = options->group_column;
    if (options->group_pattern || (given && strcmp(given, "none") == 0))
        return PITH_OK;
    TRY(choose(table, &GROUPS, given, &columns->group));
    if (!given && columns->group == columns->label) /* the patients' "group" is their class */
        columns->group = -1;
    return PITH_OK;
}

pith_status label_columns_find(Table *table, const pith_data_options *options,
                               LabelColumns *columns) {
    *columns = (LabelColumns){0, 1, -1, -1};
    table_drop_titles(table);
    const bool named = options->file_column || options->label_column || options->group_column;
    if (!named && table->rows[0].count == 2 && is_image_name(table->rows[0].cells[0]))
        return PITH_OK;
    table_take_header(table, options->label_column  ? options->label_column
                             : options->file_column ? options->file_column
                                                    : LABEL_NAMES "|bi-rads|file name");
    TRY(choose(table, &FILES, options->file_column, &columns->file));
    TRY(choose(table, &LABELS, options->label_column, &columns->label));
    columns->part = find_part_column(table);
    return choose_groups(table, options, columns);
}
