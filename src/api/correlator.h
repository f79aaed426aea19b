/* Correlates standardised series a tile at a time, with the CPU back end's matrix product. */
#ifndef PITH_API_CORRELATOR_H
#define PITH_API_CORRELATOR_H

#include "data/series.h"
#include "graph/graph.h"
#include "program/program.h"

/* `Correlator correlator = {0};` is safe to close. It must not be moved. */
typedef struct {
    const pith_monitor *monitor;
    int nodes, side, depth; /* a tile is side by side; series are padded with zeros to depth */
    Backend *backend;
    Weights weights; /* a tile's columns */
    Parameters parameters;
    Program program;
    Buffer workspace;
    Tensor *rows, *tile;

    double *odds, *logs;  /* for Fisher's z, with several subjects */
    int *others, *counts; /* of each row's correlations that reach the floor */
    Arena arena;
} Correlator;

pith_status correlator_open(const Cohort *cohort, const pith_runtime *runtime,
                            Correlator *correlator);
void correlator_close(Correlator *correlator);

/* The network of these subjects together, and its weakest correlation. */
pith_status correlator_run(Correlator *correlator, const Series *subjects, int count, pith_cut cut,
                           Arena *arena, Graph *graph, double *least);

#endif
