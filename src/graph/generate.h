/* Drawing core-periphery graphs (CP-ViT, section 3.1). */
#ifndef PITH_GRAPH_GENERATE_H
#define PITH_GRAPH_GENERATE_H

#include "graph/graph.h"

typedef struct {
    int nodes, core;
    double p_cc, p_cp, p_pp; /* the probability of an edge in each block; all 0: Table 1's */
    bool exact_core;         /* Borgatti-Everett must also recover the planted core */
    bool unchecked;          /* keep the first draw */
    const char *asked;       /* how messages name the request; NULL: "--graph NODES,CORE" */
} CorePeriphery;

/* Keeps the first draw that is connected, has I_cc > I_cp > I_pp in the blocks that have pairs,
 * and whose Borgatti-Everett fit beats chance. After a bounded number of draws it fails with the
 * reason. `core == nodes` gives the complete graph. Each draw takes O(nodes + edges). */
pith_status graph_generate_core_periphery(Arena *arena, const CorePeriphery *wanted, uint64_t seed,
                                          Graph *graph);

#endif
