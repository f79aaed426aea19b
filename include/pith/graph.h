/* Undirected graphs and their cores. Nodes are numbered from 0 here, whatever their names. */
#ifndef PITH_GRAPH_H
#define PITH_GRAPH_H

#include <stddef.h>

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A graph with names, and perhaps weights and a known core. A call that needs edges fails on one
 * whose weights differ, until a cut says which of them are edges. */
typedef struct pith_graph pith_graph;

/* Reads an edge list, a square matrix, Matrix Market or GraphML, and makes it symmetric. */
PITH_API pith_status pith_graph_read(const pith_graph_file *file, const pith_runtime *runtime,
                                     pith_graph **graph);

typedef struct {
    int nodes;
    int64_t count;
    const int *ends;          /* two nodes for each edge */
    const double *weights;    /* finite, and 0 is no edge; NULL: all are 1 */
    bool directed;            /* each direction is listed on its own, as in a matrix */
    const char *const *names; /* NULL: the nodes are named from 1 */
    const bool *in_core;      /* for each node; NULL if the core is unknown */
    pith_cut cut;
} pith_edges;

/* As a file is read: self edges are dropped, and of a pair's repeats the heaviest stays. */
PITH_API pith_status pith_graph_create(const pith_edges *edges, const pith_runtime *runtime,
                                       pith_graph **graph);

typedef enum {
    PITH_GENERATE_CORE_PERIPHERY, /* CP-ViT, section 3.1 */
    PITH_GENERATE_ERDOS_RENYI,
    PITH_GENERATE_WATTS_STROGATZ,
    PITH_GENERATE_COMPLETE,
} pith_generator;

typedef struct {
    pith_generator generator;
    int nodes;
    int core; /* the first nodes; 0: a third of them, or all of a complete graph */

    double p_cc, p_cp, p_pp; /* core-periphery, as in pith_wiring_options */
    bool exact_core;
    bool unchecked; /* keep the first draw, though it be unconnected or no better than chance */

    pith_optional density; /* Erdős-Rényi and Watts-Strogatz: the share of pairs; default 0.1 */
    pith_optional degree;  /* in its place, the mean degree */
    pith_optional rewire; /* Watts-Strogatz: the chance that an edge leaves the ring; default 0.1 */
} pith_generate_options;

/* O(nodes + edges). */
PITH_API pith_status pith_graph_generate(const pith_generate_options *options,
                                         const pith_runtime *runtime, pith_graph **graph);

PITH_API void pith_graph_free(pith_graph *graph);

/* Replaces any earlier cut. */
PITH_API pith_status pith_graph_cut(pith_graph *graph, pith_cut cut, const pith_runtime *runtime);

typedef struct {
    int nodes;
    int64_t edges;
    bool needs_cut;
    const char *const *names;
    const bool *in_core; /* for each node; NULL while the core is unknown */
    int core;            /* how many are */
} pith_graph_info;

/* Pointers in the result live as long as the graph. */
PITH_API pith_graph_info pith_graph_describe(const pith_graph *graph);

/* Writes two nodes, the lower first, and a weight for each edge that the cut left. */
PITH_API void pith_graph_edges(const pith_graph *graph, int *ends, double *weights);

/* As .graphml, .mtx, .csv or .tsv, by the name; otherwise as an edge list. Each keeps the core. */
PITH_API pith_status pith_graph_write(const pith_graph *graph, const char *path);

typedef struct {
    /* The share of the pairs that are joined: within the core, across, and within the periphery
     * (CP-ViT, section 4.1). NaN for a block without pairs. */
    double i_cc, i_cp, i_pp;
    double connection_ratio; /* the share of ones in a ViT's mask (Eq. 5) */
} pith_graph_measures;

/* These two first detect the core, if it is unknown. `patches` of 0 means 196, or one for each node
 * where that is more. O(nodes + edges). */
PITH_API pith_status pith_graph_measure(pith_graph *graph, int patches, const pith_runtime *runtime,
                                        pith_graph_measures *measures);
PITH_API pith_status pith_graph_draw(pith_graph *graph, const pith_runtime *runtime,
                                     const char *svg_path);

/* Writes each node's k-core number. O(nodes + edges). */
PITH_API pith_status pith_graph_cores(const pith_graph *graph, int *cores);

/* What Borgatti and Everett's ideal pattern has between the core and the periphery. */
typedef enum {
    PITH_BETWEEN_IGNORE, /* nothing: those pairs are left out, as the authors advise */
    PITH_BETWEEN_ONE,
} pith_between;

typedef struct {
    pith_between between;
    pith_optional trials; /* for each null model; default 999, and down to 19 for large graphs */
} pith_detect_options;

typedef struct {
    double fit; /* Pearson's correlation between the adjacency matrix and the ideal pattern */
    int trials;
    double p_value;         /* against random graphs with as many edges; NaN without trials */
    double p_value_degrees; /* against those with the same degrees */
} pith_detection;

/* Finds the split that fits best (Borgatti and Everett, 2000), and makes it the graph's core. The
 * result depends on the seed alone. A pass of the search takes O(nodes + edges). */
PITH_API pith_status pith_graph_detect(pith_graph *graph, const pith_detect_options *options,
                                       const pith_runtime *runtime, pith_detection *detection);

/* Writes each node's score in their continuous model; the squares sum to 1. It uses the weights,
 * and needs no cut unless one is negative. */
PITH_API pith_status pith_graph_coreness(const pith_graph *graph, double *scores, double *fit);

/* Writes for each node the share of the densities at which it is in the core. */
PITH_API pith_status pith_graph_stability(const pith_graph *graph, const double *densities,
                                          int count, pith_between between,
                                          const pith_runtime *runtime, double *shares);

/* The mean and the standard deviation over some graphs; NaN where there are too few. */
typedef struct {
    int graphs;
    pith_graph_measures mean, deviation;
} pith_graph_summary;

/* CP-ViT's Table 1: `samples` graphs for each count of nodes and of core nodes, in steps of `step`
 * up to 196. Of `like`, the wiring is used. Those that are all core are the complete graphs; each
 * of the others has an Erdős-Rényi and a Watts-Strogatz graph of its size and density beside it.
 * Writes a summary for each pith_generator. */
PITH_API pith_status pith_graph_survey(int step, int samples, const pith_generate_options *like,
                                       const pith_runtime *runtime,
                                       pith_graph_summary summaries[4]);

#ifdef __cplusplus
}
#endif
#endif
