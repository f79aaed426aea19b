/* A table with a row for each image: its file, its label, and perhaps its group and its part. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "data/label_columns.h"
#include "data/labels.h"
#include "data/locate.h"
#include "io/unicode.h"

typedef struct {
    Walk *walk;
    Table table;
    LabelColumns columns;
    Locator locator;
    Listing all; /* a sample's `index` is its part */
    int unlabelled, missing;
    const TableRow *first_unlabelled, *missing_rows[MOST_NAMED];
} Reader;

#define FAIL_ROW(reader, row, format, ...)                                                         \
    FAIL(PITH_BAD_INPUT, "%s: line %d" format, (reader)->table.path, (row)->line, __VA_ARGS__)

static pith_status read_group_and_part(const Reader *reader, const TableRow *row, Sample *sample) {
    const TableRow *header = &reader->table.header;
    const LabelColumns *columns = &reader->columns;
    if (columns->group >= 0) {
        TRY_SET(sample->group,
                unicode_composed(reader->walk->arena, table_cell(row, columns->group)));
        if (is_missing_value(sample->group))
            return FAIL_ROW(reader, row,
                            " has no '%s', so a split could leak; fill it in, or give "
                            "--group-pattern or --group-column none",
                            header->cells[columns->group]);
    }
    const char *part = table_cell(row, columns->part);
    sample->index = (int)(columns->part < 0 ? PART_TRAIN : part_named(part));
    if (sample->index == PART_COUNT)
        return FAIL_ROW(reader, row, " has '%s' under '%s'; give train, val or test", part,
                        header->cells[columns->part]);
    return PITH_OK;
}

static pith_status find_file(Reader *reader, const TableRow *row, const char **path) {
    const char *file = table_cell(row, reader->columns.file);
    if (!*file)
        return FAIL_ROW(reader, row,
                        " has a label, '%s', but no file; fill it in or remove the row",
                        table_cell(row, reader->columns.label));
    const pith_status status = locate(&reader->locator, file, path);
    if (status == PITH_BAD_INPUT)
        return FAIL_ROW(reader, row, ": '%s' %s; write more of the name, or narrow --images", file,
                        pith_error_message());
    if (status == PITH_OK && !*path && reader->missing++ < MOST_NAMED)
        reader->missing_rows[reader->missing - 1] = row;
    return status;
}

static pith_status read_row(Reader *reader, const TableRow *row) {
    const int width = reader->table.header.count ? reader->table.header.written : 2;
    if (row->count > width)
        return FAIL_ROW(reader, row, " has %d cells where %d are expected; quote those with a '%c'",
                        row->count, width, reader->table.delimiter);
    const char *label = table_cell(row, reader->columns.label);
    if (is_missing_value(label)) {
        if (reader->unlabelled++ == 0)
            reader->first_unlabelled = row;
        return PITH_OK;
    }
    Listing *all = &reader->all;
    Sample sample = {.label = all->classes};
    TRY(find_file(reader, row, &sample.path));
    if (!sample.path)
        return PITH_OK;
    TRY(read_group_and_part(reader, row, &sample));
    TRY_SET(all->class_names[all->classes++], unicode_composed(reader->walk->arena, label));
    all->samples.items[all->samples.count++] = sample;
    return PITH_OK;
}

static pith_status report_rows(const Reader *reader) {
    const pith_monitor *monitor = reader->walk->monitor;
    const char *path = reader->table.path, *folder = reader->locator.folder;
    const int found = reader->all.samples.count, file = reader->columns.file;
    if (found == 0 && reader->missing)
        return FAIL(PITH_BAD_INPUT,
                    "%s: none of its %d files, such as '%s', is in or below %s; give their folder "
                    "with --images",
                    path, reader->missing, reader->missing_rows[0]->cells[file], folder);
    if (found == 0)
        return FAIL(PITH_BAD_INPUT, "%s: no row has a label; give one for each image", path);
    if (reader->unlabelled)
        monitor_notice(monitor, "%s: left out the rows without a label: %d, such as line %d", path,
                       reader->unlabelled, reader->first_unlabelled->line);
    for (int i = 0; i < reader->missing && i < MOST_NAMED; i++)
        monitor_notice(monitor, "%s: line %d: no image '%s' in or below %s", path,
                       reader->missing_rows[i]->line, reader->missing_rows[i]->cells[file], folder);
    if (reader->missing && !reader->walk->forgiving)
        return FAIL(PITH_BAD_INPUT,
                    "%s: %d of its %d files are missing, the first on line %d ('%s'); add them, or "
                    "remove their rows",
                    path, reader->missing, reader->missing + found, reader->missing_rows[0]->line,
                    reader->missing_rows[0]->cells[file]);
    if (reader->missing > MOST_NAMED)
        monitor_notice(monitor, "%s: %d files in all are missing", path, reader->missing);
    return PITH_OK;
}

typedef struct {
    double value;
    const TableRow *row;
} Number;

static int compare_numbers(const void *left, const void *right) {
    const Number *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value ? 1 : -1) : a->row->line - b->row->line;
}

/* 001 beside 1 may be two patients, or one whose zeros a spreadsheet has dropped. */
static pith_status check_numbers(const Reader *reader, int column, const char *kind) {
    static const double EXACT_BELOW = 0x1p53; /* longer numbers differ where their doubles do not */
    const Table *table = &reader->table;
    Number *numbers;
    size_t count = 0;
    TRY_NEW(reader->walk->arena, numbers, table->count);
    for (const TableRow *row = table->rows; row < table->rows + table->count; row++) {
        double value;
        if (!is_missing_value(table_cell(row, reader->columns.label)) &&
            table_is_number(table, table_cell(row, column), &value) && fabs(value) < EXACT_BELOW)
            numbers[count++] = (Number){value, row};
    }
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t i = 1; i < count; i++) {
        const TableRow *a = numbers[i - 1].row, *b = numbers[i].row;
        if (numbers[i - 1].value == numbers[i].value &&
            strcmp(a->cells[column], b->cells[column]) != 0)
            return FAIL_ROW(reader, a,
                            " has the %s '%s' and line %d has '%s', the same number; write them "
                            "alike, or add a letter to one if they differ",
                            kind, a->cells[column], b->line, b->cells[column]);
    }
    return PITH_OK;
}

static pith_status choose_folder(Arena *arena, const Source *source, const char **folder) {
    *folder = source->options->images;
    if (*folder && !is_folder(*folder))
        return FAIL(PITH_BAD_OPTION, "--images %s: no such folder; give the one with the images",
                    *folder);
    const char *slash = strrchr(source->path, '/');
    if (!*folder && slash)
        TRY_SET(*folder,
                arena_format(arena, "%.*s", (int)(slash + 1 - source->path), source->path));
    *folder = *folder ? *folder : ".";
    return PITH_OK;
}

static pith_status read_rows(Reader *reader, const Source *source) {
    Arena *arena = reader->walk->arena;
    Table *table = &reader->table;
    TRY(choose_folder(arena, source, &reader->locator.folder));
    TRY(table_read(arena, source->path, (TableDialect){0}, table));
    TRY(label_columns_find(table, source->options, &reader->columns));
    if (table->count > MAX_IMAGES)
        return FAIL(PITH_BAD_INPUT, "%s: more than %d images; use fewer", table->path, MAX_IMAGES);
    TRY_NEW(arena, reader->all.class_names, table->count);
    TRY_NEW(arena, reader->all.samples.items, table->count);
    for (int row = 0; row < table->count; row++)
        TRY(read_row(reader, &table->rows[row]));
    TRY(report_rows(reader));
    if (!source->options->label_map) /* which has to say what each spelling means */
        TRY(check_numbers(reader, reader->columns.label, "label"));
    if (reader->columns.group >= 0)
        TRY(check_numbers(reader, reader->columns.group, "group"));
    TRY(labels_merge(arena, &reader->all));
    return labels_merge_spellings(arena, reader->walk->monitor, &reader->all);
}

static pith_status list_part(Walk *walk, const Source *source, Part part, Listing *listing) {
    const Listing *all = source->rows;
    *listing = (Listing){.path = all->path, .classes = all->classes};
    TRY_NEW(walk->arena, listing->class_names, all->classes);
    TRY_NEW(walk->arena, listing->samples.items, all->samples.count);
    memcpy(listing->class_names, all->class_names, (size_t)all->classes * sizeof(char *));
    for (int i = 0; i < all->samples.count; i++)
        if (all->samples.items[i].index == (int)part)
            listing->samples.items[listing->samples.count++] = all->samples.items[i];
    return PITH_OK;
}

pith_status source_of_label_table(Walk *walk, Source *source) {
    Reader *reader;
    TRY_NEW(walk->arena, reader, 1);
    *reader = (Reader){.walk = walk, .locator.walk = walk, .all.path = source->path};
    TRY(read_rows(reader, source));
    for (int i = 0; i < reader->all.samples.count; i++)
        source->parts[reader->all.samples.items[i].index] = source->path;
    if (reader->columns.group >= 0)
        TRY_SET(source->grouped_by,
                arena_format(walk->arena, "the column '%s'",
                             reader->table.header.cells[reader->columns.group]));
    source->rows = &reader->all;
    source->list = list_part;
    return PITH_OK;
}
