/* What a pith_graph is. */
#ifndef PITH_API_GRAPH_HANDLE_H
#define PITH_API_GRAPH_HANDLE_H

#include "io/graph_file.h"
#include "pith/graph.h"

struct pith_graph {
    NamedGraph named;
    Arena arena;
};

/* An empty one. */
pith_status graph_handle_create(pith_graph **graph);

/* Returns `status`; after a failure, frees the graph and sets it to NULL. */
pith_status graph_handle_finish(pith_graph **graph, pith_status status);

/* The nodes that are marked are the core. */
pith_status measure_graph(const Graph *graph, const bool *in_core, int patches,
                          pith_graph_measures *measures);

/* The same for a graph whose core comes first. */
pith_status measure_grouped_graph(const Graph *graph, int patches, pith_graph_measures *measures);

pith_graph_summary summarise_measures(const pith_graph_measures *measures, int count);

#endif
