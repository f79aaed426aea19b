/* Writing a graph in a form that Pith, networkx, igraph and Gephi read. */
#ifndef PITH_REPORT_GRAPH_EXPORT_H
#define PITH_REPORT_GRAPH_EXPORT_H

#include "io/graph_file.h"

/* The name's ending chooses the form: .graphml, .mtx, .csv, .tsv, and otherwise an edge list parted
 * by spaces, or by tabs if a name needs quotes. Each keeps the core and the nodes without edges,
 * and the weights unless they were cut.
 */
pith_status graph_export(const NamedGraph *graph, const char *path);

#endif
