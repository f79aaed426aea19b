/* A graph as a file lists it: one entry for each edge, before repeats are merged. */
#ifndef PITH_IO_EDGE_LIST_H
#define PITH_IO_EDGE_LIST_H

#include "graph/graph.h"
#include "io/names.h"
#include "io/table.h"
#include "pith/options.h"

/* Set the first five fields, and hand it to a reader. */
typedef struct {
    const char *path;
    Arena *arena;   /* for the names and the core */
    Arena *scratch; /* for the edges; it may be the same */
    const pith_monitor *monitor;
    bool bipartite; /* an edge goes from one of `nodes` to one of `hyperedges` */

    bool headless; /* the file says that every row is an edge or a node */
    Names nodes, hyperedges;
    Edges edges; /* none has weight 0 */
    int64_t room;
    int negative_line; /* of the first negative weight, or 0 */
    bool directed;     /* the form gives each direction on its own */
    bool *in_core;     /* for each node, if the file marks a core */
} EdgeList;

/* Makes room for this many entries in all. */
pith_status edge_list_reserve(EdgeList *list, int64_t count);

pith_status edge_list_add(EdgeList *list, Edge edge, double weight, int line);

/* The rows of any file of nodes or edges. */
pith_status graph_table_read(Arena *arena, const char *path, Table *table);

/* The first row that names the columns of an edge's two ends, or -1. */
int edge_table_header(const Table *table);

/* Rows of two names and an optional weight, or of one name for a node without edges. Nodes that are
 * all whole numbers come in their order, and others as they first appear. */
pith_status edge_list_from_table(Table *table, EdgeList *list);

/* Both steps in one. */
pith_status edge_list_read(EdgeList *list);

/* Whether rows of up to three cells are a matrix of two or three nodes, and not edges. */
bool is_small_matrix(const Table *table);

/* The other forms. */
pith_status edge_list_from_matrix(Table *table, EdgeList *list);
pith_status edge_list_from_matrix_market(const char *banner, Table *table, EdgeList *list);
pith_status edge_list_from_graphml(const char *text, size_t size, EdgeList *list);

#endif
