/* Whether a core is more than chance. */
#ifndef PITH_GRAPH_SIGNIFICANCE_H
#define PITH_GRAPH_SIGNIFICANCE_H

#include "graph/detect.h"
#include "pith/options.h"

typedef enum {
    NULL_SAME_EDGES,   /* Erdős-Rényi graphs with as many nodes and edges */
    NULL_SAME_DEGREES, /* asks whether there is more to the core than high degrees */
} NullModel;

typedef struct {
    const Graph *graph;
    Between between;
    double fit;
    NullModel null;
    int trials;
    uint64_t seed;
    bool quick; /* the fit is graph_detect_core_quickly's, and so those of the trials are */
} CoreTest;

/* How often the same search reaches `fit` on graphs of the null model. The graph itself counts as
 * one more trial, so the least p-value is 1 / (trials + 1). The trials run on the team of threads,
 * whose size has no effect on the result. */
pith_status core_test_run(const CoreTest *test, const pith_monitor *monitor, double *p_value);

#endif
