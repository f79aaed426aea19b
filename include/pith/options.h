/* Options that several jobs share. In each struct, all zeros means the defaults. */
#ifndef PITH_OPTIONS_H
#define PITH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { PITH_DEVICE_CPU, PITH_DEVICE_CUDA } pith_device;

typedef enum {
    PITH_PRECISION_AUTO, /* bf16 where it is the faster, else fp32 */
    PITH_PRECISION_FP32,
    PITH_PRECISION_BF16, /* products in bf16; weights, moments and the residual stream in fp32 */
    PITH_PRECISION_INT8, /* linear layers in 8 bits; on the CPU, and not for training */
} pith_precision;

typedef struct {
    const char *stage;   /* such as "downloading", "checking", "training" or "testing" */
    const char *unit;    /* "images" or "bytes" */
    int64_t done, total; /* of this stage; total is 0 when unknown */
    int epoch, epochs;   /* from 1; both 0 outside the epochs of a run */
} pith_progress;

/* Callbacks run on the thread that called the library. Either may be NULL. */
typedef struct {
    bool (*progress)(void *user, const pith_progress *progress); /* false cancels the job */
    void (*notice)(void *user, const char *line);
    void *user;
} pith_monitor;

typedef struct pith_cluster pith_cluster;

/* Where and how a job runs. */
typedef struct {
    pith_device device;
    pith_precision precision;
    int threads;   /* 0: the CPUs that affinity and cgroups allow */
    uint64_t seed; /* every random choice is a function of it */
    pith_monitor monitor;
    pith_cluster *cluster; /* NULL: this process works alone. See pith/cluster.h */
} pith_runtime;

typedef enum {
    PITH_GRAPH_DEFAULT,        /* what the model has; for training, the recipe's graph */
    PITH_GRAPH_DENSE,          /* the plain ViT */
    PITH_GRAPH_CORE_PERIPHERY, /* a graph drawn with `nodes` and `core` */
    PITH_GRAPH_FILE,           /* the one in `file`; without a core of its own, the detected one */
} pith_graph_kind;

typedef enum {
    PITH_MASK_DEFAULT,
    PITH_MASK_EXCLUDE,  /* the softmax runs over neighbours only (CP-ViT, Eq. 2) */
    PITH_MASK_MULTIPLY, /* an absent edge has logit 0 (CP-ViT, Eq. 3) */
} pith_mask;

/* How patches are ranked before they are dealt to nodes. */
typedef enum {
    PITH_ASSIGN_DEFAULT,
    PITH_ASSIGN_SHARED,    /* one map for the data set, redone after each epoch */
    PITH_ASSIGN_GRADIENT,  /* for each image, by an extra forward and backward pass */
    PITH_ASSIGN_ATTENTION, /* for each image, by the class token's attention in a dense block */
} pith_assign;

/* A number that may be left to its default, where 0 is a value too. */
typedef struct {
    bool given;
    double value;
} pith_optional;

/* Which of a graph's weights are edges. Give at most one. */
typedef struct {
    pith_optional density;   /* the heaviest positive ones, up to this share of all pairs */
    pith_optional threshold; /* those above it */
} pith_cut;

/* What a table holds. GraphML and Matrix Market say so themselves. */
typedef enum { PITH_FORMAT_BY_SHAPE, PITH_FORMAT_EDGES, PITH_FORMAT_MATRIX } pith_graph_format;

typedef struct {
    const char *path;
    pith_graph_format format;
    pith_cut cut;
    const char *core; /* names such as "a,b" or "1-4,9", or a file of them; NULL: as stored */
} pith_graph_file;

/* As `speedup`: as much folding as suits the number of patches, which is the default of training.
 */
#define PITH_USUAL_SPEEDUP (-1.0)

/* The core-periphery graph that wires attention, and the folding of the periphery. */
typedef struct {
    pith_graph_kind graph;
    int nodes, core;
    pith_graph_file file;
    double p_cc, p_cp, p_pp; /* the probability of an edge in each block; all 0: 0.89, 0.53, 0.10 */
    bool exact_core;         /* keep only a draw whose planted core Borgatti-Everett recovers */
    bool trim_graph;         /* with more nodes than patches, keep those of highest degree */
    pith_mask mask;
    pith_assign assign;
    pith_optional dense_blocks; /* how many of the first blocks attend without the mask */

    /* Folds the periphery so as to run about this many times as fast; 1 is off. 0: as the model
     * has it or, in training, as the recipe does; but naming a graph then turns folding off. */
    double speedup;
    const char *schedule; /* in its place, "BLOCK:CORE+PERIPHERY,..." with blocks counted from 0 */
} pith_wiring_options;

/* Which network a job starts from. */
typedef struct {
    const char *from;  /* a Pith, timm or transformers folder, or a Hugging Face name */
    const char *arch;  /* in place of `from`, random weights: "vit-s16", "lenet", "mlp:256,64"... */
    int height, width; /* of the input in pixels; 0: the model's own */
    pith_wiring_options wiring;
} pith_model_options;

#endif
