#include "io/node_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "io/table.h"

static bool mark_name(const char *name, const Names *names, bool *marked) {
    int node = names_find(names, name);
    if (node >= 0)
        marked[node] = true;
    return node >= 0;
}

static pith_status fail_unknown(const char *where, const char *name, const Names *names) {
    return FAIL(PITH_BAD_INPUT,
                "%s: '%.200s' is no node and no file; the nodes go from '%.60s' to '%.60s'", where,
                name, names->items[0], names->items[names->count - 1]);
}

/* A name, or a range of numbered nodes. */
static pith_status mark_item(const char *where, const char *item, const Names *names,
                             bool *marked) {
    if (mark_name(item, names, marked))
        return PITH_OK;
    char *dash;
    long long first = strtoll(item, &dash, 10);
    if (dash == item || *dash != '-' || !is_whole_number(dash + 1) ||
        first > strtoll(dash + 1, NULL, 10))
        return fail_unknown(where, item, names);
    for (long long number = first, last = strtoll(dash + 1, NULL, 10); number <= last; number++) {
        char name[24];
        snprintf(name, sizeof name, "%lld", number);
        if (!mark_name(name, names, marked))
            return fail_unknown(where, name, names);
    }
    return PITH_OK;
}

pith_status node_list_mark(const char *where, const char *list, const Names *names, bool *marked) {
    if (mark_name(list, names, marked))
        return PITH_OK;
    Arena scratch = {0};
    char *rest;
    TRY_SET(rest, arena_format(&scratch, "%s", list));
    pith_status status = PITH_OK;
    for (char *item; status == PITH_OK && (item = strsep(&rest, ","));)
        if (item[strspn(item, " ")])
            status = mark_item(where, item + strspn(item, " "), names, marked);
    arena_free(&scratch);
    return status;
}

/* 1 or 0 for a row that ends in a flag; else -1. */
static int flag_of(const TableRow *row) {
    const Table cell = {.header = {row->cells + row->count - 1, .count = 1}};
    return table_column(&cell, "1|true|core") == 0         ? 1
           : table_column(&cell, "0|false|periphery") == 0 ? 0
                                                           : -1;
}

static bool has_flags(const Table *table, int width) {
    for (int row = 0; row < table->count; row++)
        if (table->rows[row].count != width || flag_of(&table->rows[row]) < 0)
            return false;
    return true;
}

static pith_status mark_rows(Table table, const Names *names, bool *marked) {
    const Table first = {.header = table.rows[0]};
    if (table.count > 1 && table_column(&first, "node|nodes|name|id|region|label|core") >= 0 &&
        names_find(names, table.rows->cells[0]) < 0 &&
        !(table.count == names->count && has_flags(&table, 1))) {
        table.rows++;
        table.count--;
    }
    bool in_order = table.count == names->count && table.count > 2 && has_flags(&table, 1);
    bool by_name = table.count > 1 && has_flags(&table, 2);
    for (int i = 0; i < table.count; i++) {
        const TableRow *row = &table.rows[i];
        char where[ERROR_BYTES / 2];
        snprintf(where, sizeof where, "%s: line %d", table.path, row->line);
        if (in_order)
            marked[i] = flag_of(row);
        else if (!by_name || flag_of(row))
            for (int column = 0; column < (by_name ? 1 : row->count); column++)
                TRY(mark_item(where, row->cells[column], names, marked));
    }
    return PITH_OK;
}

pith_status node_list_read(Arena *arena, const char *list, const Names *names, bool **marked) {
    TRY_NEW(arena, *marked, names->count);
    if (!is_file(list))
        return node_list_mark("--core", list, names, *marked);
    bool has_spaces = false;
    for (int node = 0; node < names->count; node++)
        has_spaces |= strchr(names->items[node], ' ') != NULL;
    Arena scratch = {0};
    Table table;
    pith_status status = table_read(&scratch, list, (TableDialect){!has_spaces, "#"}, &table);
    if (status == PITH_OK)
        status = mark_rows(table, names, *marked);
    arena_free(&scratch);
    return status;
}
