/* Graphs in files: edge lists, matrices, Matrix Market and GraphML. */
#ifndef PITH_IO_GRAPH_FILE_H
#define PITH_IO_GRAPH_FILE_H

#include "graph/graph.h"
#include "io/edge_list.h"
#include "pith/options.h"

/* How a comment at the top of an edge list or a Matrix Market file lists the core. */
#define CORE_COMMENT " core nodes: "

/* The first line of a plain list that Pith wrote, so that no edge is taken for a title. */
#define HEADLESS_COMMENT "# edge list without a header"

/* A graph in the user's order. The `core` of its Graphs is not used. */
typedef struct {
    const char *source; /* what messages call it */
    Names names;
    Graph whole;       /* with every weight */
    Graph graph;       /* what the cut left of it */
    bool needs_cut;    /* its weights differ, and nothing says which of them are edges */
    int negative_line; /* of the first negative weight, or 0 */
    bool *in_core;     /* for each node; NULL while the core is unknown */
} NamedGraph;

/* Tells the form from the content. */
pith_status graph_file_read(Arena *arena, const pith_graph_file *file, const pith_monitor *monitor,
                            NamedGraph *graph);

/* Merges the list's entries into `whole`, and takes its names and its core. A cut must follow. */
pith_status named_graph_from_list(const EdgeList *list, NamedGraph *graph);

/* Sets `graph` and `needs_cut` from `whole`. */
pith_status named_graph_cut(Arena *arena, NamedGraph *graph, pith_cut cut,
                            const pith_monitor *monitor);

/* Fails if it needs a cut: weights are never turned into edges silently. */
pith_status named_graph_check_edges(const NamedGraph *graph);

/* Finds the core by Borgatti-Everett, unless it is known. */
pith_status named_graph_find_core(Arena *arena, NamedGraph *graph, uint64_t seed);

/* As a model is wired: the core first, and each group by falling degree. The core must be known. */
pith_status named_graph_sort(Arena *arena, const NamedGraph *graph, Graph *sorted);

#endif
