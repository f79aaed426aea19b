/* Weighted hypercores (Limnios, Dasoulas, Thilikos and Vazirgiannis, "Hcore-Init: Neural Network
 * Initialization based on Graph Degeneracy", 2020).
 *
 * The (k, l)-hypercore is the largest part of a hypergraph in which every vertex has a strength of
 * at least k, and every hyperedge at least l vertices. Strength is the sum of a vertex's weights on
 * the hyperedges of that part. A vertex's core number is the largest k whose hypercore holds it.
 * With l = 2, hyperedges of two vertices and no weights, these are a graph's k-cores. */
#ifndef PITH_HYPERCORE_H
#define PITH_HYPERCORE_H

#include <stdbool.h>
#include <stdint.h>

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A vertex's membership of a hyperedge. Both count from 0. */
typedef struct {
    int vertex, hyperedge;
    double weight; /* finite; 0 is no membership. Give 1 in a hypergraph without weights */
} pith_incidence;

typedef struct {
    int vertices, hyperedges;
    const pith_incidence *incidences; /* in any order; a repeated one counts once */
    int64_t count;
} pith_hypergraph;

/* Writes each vertex's core number for l = `least`. Two weights for one membership are an error.
 * Takes O(count log vertices) time at worst, and 24 bytes for each incidence. */
PITH_API pith_status pith_hypercores(const pith_hypergraph *graph, int least, double *cores);

typedef struct {
    const float *values; /* row by row, finite */
    int rows, columns;
    bool negative;   /* take the magnitudes of the negative entries, not the positive entries */
    bool unweighted; /* each of those counts as 1 */
} pith_weight_matrix;

/* The same for the entries of one sign: rows are vertices, and columns hyperedges. It builds no
 * list of incidences, and takes O(rows * columns) time and O(rows + columns) memory for a small l.
 */
PITH_API pith_status pith_matrix_hypercores(const pith_weight_matrix *matrix, int least,
                                            double *cores);

typedef struct {
    const char *path; /* lines of a vertex, a hyperedge and an optional weight */
    int least;        /* 0: 2 */
    bool unweighted;  /* every weight but 0 counts as 1 */

    /* Called once, with the monitor's `user`. Pointers are valid during the call. */
    void (*on_cores)(void *user, const char *const *vertices, const double *cores, int count);
} pith_hypercore_options;

/* The same for an edge list, in any spelling that pith_graph_read takes. A vertex and a hyperedge
 * may have the same name. */
PITH_API pith_status pith_file_hypercores(const pith_hypercore_options *options,
                                          const pith_runtime *runtime);

#ifdef __cplusplus
}
#endif
#endif
