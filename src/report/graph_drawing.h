/* A graph's wiring and its adjacency matrix, as in CP-ViT's Figure 3. The graph has its core first,
 * and each group by falling degree. */
#ifndef PITH_REPORT_GRAPH_DRAWING_H
#define PITH_REPORT_GRAPH_DRAWING_H

#include "graph/graph.h"
#include "report/page.h"

/* Two <figure>s, to put in a <div class='row'>. */
void graph_figures(Page *page, const Graph *graph);

/* Both side by side, in one SVG file. `names`, one for each node, may be NULL. */
pith_status graph_drawing_write(const Graph *graph, const char *const *names, const char *path);

#endif
