#include "support/op_cases.h"

#include <stdio.h>

#include "base/numbers.h"

/* kind, images, tokens, width, size, flags, queries */
const OpCase op_cases[] = {
    {OP_PATCHES, 2, 32, 48, 16, 0, 0},
    {OP_PATCHES, 3, 45, 31, 14, 0, 0},
    {OP_PATCHES, 1, 35, 50, 16, 0, 0},
    {OP_PATCHES, 1, 9, 7, 3, 0, 0},

    {OP_LINEAR, 1, 1, 16, 16, 0, 0},
    {OP_LINEAR, 3, 17, 48, 144, 0, 0},
    {OP_LINEAR, 2, 50, 588, 80, NO_INPUT_GRAD, 0},
    {OP_LINEAR, 2, 5, 588, 32, 0, 0},
    {OP_LINEAR, 1, 6, 27, 16, 0, 0},
    {OP_LINEAR, 3, 197, 64, 192, 0, 0},
    {OP_LINEAR, 1, 70, 384, 192, 0, 0},
    {OP_LINEAR, 1, 150, 384, 384, LARGE, 0},
    {OP_LINEAR, 11, 197, 128, 128, LARGE, 0},
    {OP_LINEAR, 2, 50, 64, 32, FROZEN, 0},
    {OP_LINEAR, 1, 197, 192, 128, FORWARD_ONLY, 0},
    {OP_LINEAR, 5, 1, 48, 3, ALWAYS_F32, 0},
    {OP_LINEAR, 1, 1, 384, 101, ALWAYS_F32, 0},
    {OP_LINEAR, 7, 1, 32, 2, ALWAYS_F32 | NO_INPUT_GRAD, 0},

    {OP_MLP, 1, 1, 16, 64, 0, 0},
    {OP_MLP, 3, 17, 48, 80, 0, 0},
    {OP_MLP, 2, 197, 64, 256, 0, 0},
    {OP_MLP, 1, 70, 192, 192, 0, 0},
    {OP_MLP, 1, 70, 384, 1536, LARGE, 0},
    {OP_MLP, 1, 197, 384, 1536, LARGE | FORWARD_ONLY, 0},
    {OP_MLP, 2, 50, 192, 384, LARGE | HUGE_VALUES | FROZEN, 0},
    {OP_MLP, 3, 197, 192, 5760, LARGE, 0},
    {OP_MLP, 9, 259, 64, 128, LARGE, 0},
    {OP_MLP, 2, 50, 64, 128, FROZEN, 0},
    {OP_MLP, 2, 5, 32, 128, NO_INPUT_GRAD, 0},
    {OP_MLP, 2, 50, 64, 128, HUGE_VALUES, 0},
    {OP_MLP, 1, 197, 64, 256, FORWARD_ONLY, 0},

    {OP_EMBED, 1, 1, 16, 0, 0, 0},
    {OP_EMBED, 3, 49, 80, 0, IMPORTANCE, 0},
    {OP_EMBED, 5, 196, 48, 0, 0, 0},
    {OP_EMBED, 2, 16, 384, 0, IMPORTANCE | FROZEN | NO_INPUT_GRAD, 0},
    {OP_EMBED, 2, 4, 32, 0, FORWARD_ONLY, 0},

    {OP_NORM, 1, 1, 16, 0, 0, 0},
    {OP_NORM, 3, 17, 80, 0, BRANCH, 0},
    {OP_NORM, 2, 197, 384, 0, BRANCH | LAYER_SCALE, 0},
    {OP_NORM, 17, 300, 48, 0, BRANCH | LARGE, 0},
    {OP_NORM, 1, 5, 768, 0, BRANCH, 0},
    {OP_NORM, 1, 17, 1280, 0, BRANCH | LAYER_SCALE, 0},
    {OP_NORM, 5, 1, 192, 0, BRANCH | ALWAYS_F32 | NO_SUM_GRAD, 0},
    {OP_NORM, 2, 50, 32, 0, BRANCH | LAYER_SCALE | FROZEN, 0},
    {OP_NORM, 2, 5, 64, 0, BRANCH | NO_INPUT_GRAD, 0},
    {OP_NORM, 2, 5, 64, 0, NO_INPUT_GRAD | NO_SUM_GRAD, 0},
    {OP_NORM, 2, 17, 128, 0, HUGE_VALUES, 0},
    {OP_NORM, 2, 17, 48, 0, BRANCH | FORWARD_ONLY, 0},

    {OP_ATTENTION, 1, 1, 64, 1, 0, 0},
    {OP_ATTENTION, 3, 5, 16, 3, 0, 0},
    {OP_ATTENTION, 2, 17, 32, 2, EXCLUDING, 0},
    {OP_ATTENTION, 2, 17, 64, 3, MULTIPLYING, 0},
    {OP_ATTENTION, 1, 50, 80, 2, EXCLUDING | KEY_BIAS, 0},
    {OP_ATTENTION, 2, 50, 64, 2, MULTIPLYING | KEY_BIAS, 0},
    {OP_ATTENTION, 2, 50, 16, 1, MULTIPLYING | KEY_BIAS, 17},
    {OP_ATTENTION, 1, 64, 64, 1, KEY_BIAS, 0},
    {OP_ATTENTION, 2, 113, 64, 1, KEY_BIAS, 0},
    {OP_ATTENTION, 1, 128, 64, 1, EXCLUDING, 0},
    {OP_ATTENTION, 2, 197, 64, 2, 0, 0},
    {OP_ATTENTION, 2, 197, 64, 1, EXCLUDING, 0},
    {OP_ATTENTION, 1, 197, 64, 1, EXCLUDING | BLOCKS, 0},
    {OP_ATTENTION, 1, 197, 64, 1, MULTIPLYING | BLOCKS, 0},
    {OP_ATTENTION, 3, 197, 64, 2, 0, 1},
    {OP_ATTENTION, 2, 197, 64, 1, EXCLUDING | KEY_BIAS, 70},
    {OP_ATTENTION, 2, 50, 32, 2, EXCLUDING, 1},
    {OP_ATTENTION, 1, 257, 64, 1, 0, 0},
    {OP_ATTENTION, 1, 401, 64, 1, EXCLUDING | BLOCKS | KEY_BIAS, 0},
    {OP_ATTENTION, 1, 290, 16, 1, MULTIPLYING, 0},
    {OP_ATTENTION, 2, 50, 64, 1, HUGE_VALUES, 0},
    {OP_ATTENTION, 1, 90, 64, 2, HUGE_VALUES | EXCLUDING, 0},
    {OP_ATTENTION, 1, 50, 32, 2, HUGE_VALUES | MULTIPLYING, 0},
    {OP_ATTENTION, 1, 197, 64, 2, EXCLUDING | FORWARD_ONLY, 0},
    {OP_ATTENTION, 91, 130, 64, 3, LARGE | PROJECTED, 0},
    {OP_ATTENTION, 11, 197, 64, 6, LARGE | PROJECTED | EXCLUDING | BLOCKS, 0},
    {OP_ATTENTION, 32, 208, 64, 2, LARGE | MULTIPLYING | KEY_BIAS, 70},
    {OP_ATTENTION, 11, 197, 64, 6, LARGE | HUGE_VALUES, 0},
    {OP_ATTENTION, 32, 90, 64, 2, LARGE | HUGE_VALUES | EXCLUDING | KEY_BIAS, 0},
    {OP_ATTENTION, 11, 144, 64, 6, LARGE | KEY_BIAS, 0},
    {OP_ATTENTION, 47, 113, 64, 6, LARGE | PROJECTED | KEY_BIAS, 0},
    {OP_ATTENTION, 50, 65, 64, 6, LARGE | PROJECTED | EXCLUDING | KEY_BIAS, 0},
    {OP_ATTENTION, 95, 49, 64, 6, LARGE | PROJECTED | KEY_BIAS, 0},
    {OP_ATTENTION, 95, 17, 64, 6, LARGE | KEY_BIAS, 0},
    {OP_ATTENTION, 95, 33, 64, 6, LARGE | KEY_BIAS, 1},
    {OP_ATTENTION, 23, 197, 64, 6, LARGE, 1},

    {OP_CLASS_ATTENTION, 1, 2, 16, 1, 0, 0},
    {OP_CLASS_ATTENTION, 3, 197, 64, 3, 0, 0},
    {OP_CLASS_ATTENTION, 2, 401, 80, 2, HUGE_VALUES, 0},

    {OP_RANK, 1, 1, 1, 0, 0, 0},
    {OP_RANK, 3, 196, 1, 0, 0, 0},
    {OP_RANK, 2, 1100, 1, 0, TIES, 0},

    {OP_GATHER, 3, 17, 48, 1, 0, 0},
    {OP_GATHER, 2, 197, 64, 197, INDEXED | ALWAYS_F32, 0},
    {OP_GATHER, 3, 50, 80, 17, INDEXED, 0},
    {OP_GATHER, 2, 5, 1, 3, INDEXED | ALWAYS_F32, 0},
    {OP_GATHER, 2, 5, 16, 5, INDEXED | FORWARD_ONLY, 0},

    {OP_CROSS_ENTROPY, 1, 1, 2, 0, 0, 0},
    {OP_CROSS_ENTROPY, 7, 1, 101, 0, SMOOTHED, 0},
    {OP_CROSS_ENTROPY, 3, 1, 1000, 0, SMOOTHED | HUGE_VALUES, 0},
    {OP_CLASS_LOGIT, 5, 1, 3, 0, 0, 0},
    {OP_CLASS_LOGIT, 4, 1, 101, 0, UNLABELLED, 0},
    {OP_CLASS_LOGIT, 3, 1, 70, 0, UNLABELLED | TIES, 0},

    {OP_NETWORK, 2, 16, 16, 2, 0, 0},
    {OP_NETWORK, 3, 49, 64, 2, EXCLUDING, 0},
    {OP_NETWORK, 2, 20, 64, 1, MULTIPLYING | LAYER_SCALE, 0},
    {OP_NETWORK, 2, 20, 64, 2, FROZEN, 0},
    {OP_NETWORK, 1, 70, 64, 2, FORWARD_ONLY, 0},
    {OP_NETWORK, 2, 70, 64, 3, LARGE | EXCLUDING, 0},
};

const int op_case_count = COUNT_OF(op_cases);

const char *op_case_name(const OpCase *c) {
    static char name[160];
    snprintf(name, sizeof name, "%s {%d images, %d tokens, width %d, size %d, flags %#x}",
             c->kind == OP_NETWORK ? "network" : op_name(c->kind), c->images, c->tokens, c->width,
             c->size, c->flags);
    return name;
}
