/* The shapes and options at which every back end is checked. */
#ifndef PITH_TESTS_OP_CASES_H
#define PITH_TESTS_OP_CASES_H

#include "support/rig.h"

enum {
    FORWARD_ONLY = 1 << 0,
    FROZEN = 1 << 1,        /* `trains` is off */
    NO_INPUT_GRAD = 1 << 2, /* the main input wants no gradient */
    ALWAYS_F32 = 1 << 3,    /* as the head, the stream and the last norm are */
    EXCLUDING = 1 << 4,     /* a mask, as Eq. 2 */
    MULTIPLYING = 1 << 5,   /* a mask, as Eq. 3 */
    BLOCKS = 1 << 6,        /* the mask has large empty blocks */
    KEY_BIAS = 1 << 7,
    HUGE_VALUES = 1 << 8,
    BRANCH = 1 << 9,
    LAYER_SCALE = 1 << 10,
    NO_SUM_GRAD = 1 << 11,
    INDEXED = 1 << 12,
    IMPORTANCE = 1 << 13,
    SMOOTHED = 1 << 14,
    UNLABELLED = 1 << 15,
    TIES = 1 << 16,       /* equal, infinite and NaN scores */
    PROJECTED = 1 << 17,  /* q, k and v come from a linear layer */
    LARGE = 1 << 18,      /* only a GPU needs so much to reach all of its paths */
    FOLDED = 1 << 19,     /* tokens have sizes */
    WITH_CLASS = 1 << 20, /* pooling keeps the class token */
    FLATTENED = 1 << 21,
    NODES = 1 << 22, /* the mask joins whole runs of tokens, as a graph's does */
};

/* A whole small transformer, for what a back end fuses across operations. */
#define OP_NETWORK OP_KINDS

typedef struct {
    OpKind kind;
    int images, tokens, width; /* for attention, one head's width; for patches, pixels */
    int size;                  /* outputs, hidden width, heads, patch side or rows taken */
    unsigned flags;
    int queries; /* of attention, 0 for all tokens; or the nodes that are dealt to */
} OpCase;

extern const OpCase op_cases[];
extern const int op_case_count;

/* Plans for more images than run, in about half of the cases. */
Rig *op_case_rig(const OpCase *c, Backend *backend);

/* For a failure's message. Valid until the next call. */
const char *op_case_name(const OpCase *c);

#endif
