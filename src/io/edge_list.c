#include "io/edge_list.h"

#include <string.h>

#include "base/numbers.h"

static pith_status move_to(Arena *arena, void *array, size_t size, int64_t count, int64_t room) {
    void **items = array, *larger;
    TRY_SET(larger, arena_allocate(arena, (size_t)room, size));
    if (count > 0)
        memcpy(larger, *items, (size_t)count * size);
    *items = larger;
    return PITH_OK;
}

pith_status edge_list_reserve(EdgeList *list, int64_t count) {
    Edges *edges = &list->edges;
    if (count <= list->room)
        return PITH_OK;
    TRY(move_to(list->scratch, &edges->ends, sizeof *edges->ends, edges->count, count));
    if (edges->weights)
        TRY(move_to(list->scratch, &edges->weights, sizeof *edges->weights, edges->count, count));
    list->room = count;
    return PITH_OK;
}

pith_status edge_list_add(EdgeList *list, Edge edge, double weight, int line) {
    Edges *edges = &list->edges;
    if (weight == 0 || (edge.from == edge.to && !list->bipartite))
        return PITH_OK;
    if (edges->count == MAX_GRAPH_EDGES)
        return FAIL(PITH_BAD_INPUT, "%s: line %d is past the limit of %d edges; keep the heaviest",
                    list->path, line, MAX_GRAPH_EDGES);
    if (edges->count == list->room)
        TRY(edge_list_reserve(list, MAX(2 * list->room, 1024)));
    if (weight != 1 && !edges->weights) {
        TRY_NEW(list->scratch, edges->weights, list->room);
        for (int64_t i = 0; i < edges->count; i++)
            edges->weights[i] = 1;
    }
    if (weight < 0 && !list->negative_line)
        list->negative_line = line;
    if (edges->weights)
        edges->weights[edges->count] = weight;
    edges->ends[edges->count++] = edge;
    return PITH_OK;
}

pith_status graph_table_read(Arena *arena, const char *path, Table *table) {
    return table_read(arena, path, (TableDialect){.spaces = true, .comments = "#%"}, table);
}

pith_status edge_list_read(EdgeList *list) {
    Arena rows = {0};
    Table table;
    pith_status status = graph_table_read(&rows, list->path, &table);
    if (status == PITH_OK)
        status = edge_list_from_table(&table, list);
    arena_free(&rows);
    return status;
}
