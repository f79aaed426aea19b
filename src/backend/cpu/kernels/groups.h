/* Attention takes its queries in groups, and each group only the keys that one of them is joined
 * to. A mask is made of blocks, one for each pair of nodes, so those keys come in runs. */
#ifndef PITH_BACKEND_CPU_GROUPS_H
#define PITH_BACKEND_CPU_GROUPS_H

#include "backend/cpu/kernels/matrix.h"

#define groups_carve ISA_NAME(groups_carve)
#define groups_plan ISA_NAME(groups_plan)

typedef struct {
    Range queries;
    int keys;    /* how many it takes */
    Range *runs; /* of those keys; NULL if it takes all */
    int run_count;

    /* For each vector of queries, and each key taken, a bit for each lane that is joined to it.
     * The vectors are `lanes_stride` apart. NULL if all are joined. */
    uint32_t *lanes;
} Group;

typedef struct {
    Group *list;
    int count;
    bool gathers; /* some group takes only some keys */
    size_t lanes_stride;

    uint32_t *joined, *lanes; /* memory for the plan */
    Range *runs;
} Groups;

Groups groups_carve(Carver *carver, const Op *op);

/* Cuts fall on whole tiles where they can. */
enum { EVEN_CUT = 2 * LANES };

/* Groups have up to `most` queries, a multiple of EVEN_CUT. */
void groups_plan(const Op *op, int most, Groups *groups);

#endif
