/* A layer's two bipartite graphs, as files that `pith graph cores --bipartite` reads. */
#ifndef PITH_API_LAYER_GRAPHS_H
#define PITH_API_LAYER_GRAPHS_H

#include "model/redraw.h"

/* Writes NAME.positive.csv and NAME.negative.csv in `folder`. */
pith_status layer_graphs_write(const LayerWeights *layer, const char *folder);

#endif
