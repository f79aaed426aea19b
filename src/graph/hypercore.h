/* Hypercores, as pith/hypercore.h defines them. Each function writes one core number for each
 * vertex; `least` is l, from 1. */
#ifndef PITH_GRAPH_HYPERCORE_H
#define PITH_GRAPH_HYPERCORE_H

#include <stddef.h>

#include "base/error.h"
#include "pith/hypercore.h"

/* Incidences that were given before; and the first, if any, that then had another weight. */
typedef struct {
    int64_t count;
    bool disagree;
    int vertex, hyperedge;
} Repeats;

/* As pith_hypercores. */
pith_status hypercores_of_incidences(const pith_hypergraph *graph, int least, double *cores,
                                     Repeats *repeats);

/* The weights of one sign, as a hypergraph: a vertex belongs to a hyperedge where `sign` times its
 * entry is above 0, and that product is its weight. The values must be finite. */
typedef struct {
    const float *values;
    int rows, columns;
    float sign;      /* 1 or -1 */
    bool unweighted; /* every weight counts as 1 */
} SignedWeights;

/* Above 0 for a membership; else 0 or less. */
static inline double signed_weight(const SignedWeights *weights, int row, int column) {
    const float value = weights->sign * weights->values[(size_t)row * weights->columns + column];
    return weights->unweighted ? (float)(value > 0) : value;
}

/* Rows are vertices and columns hyperedges. Takes memory for the rows and columns only. */
pith_status hypercores_of_matrix(const SignedWeights *matrix, int least, double *cores);

/* A filter slid over a plane, one pixel at a time. The vertices are its `down` by `across` output
 * positions, and the hyperedges the input positions; both are numbered row by row. */
pith_status hypercores_of_filter(const SignedWeights *filter, int down, int across, int least,
                                 double *cores);

#endif
