/* What attention's two passes share.
 *
 * Both work on the transposed logits, K Q', a panel of queries at a time. Each lane is then one
 * query, so the softmax needs no sum across lanes, and its result is already a packed B. The T by T
 * matrix is never stored: the backward pass computes it again. */
#ifndef PITH_BACKEND_CPU_ATTENTION_H
#define PITH_BACKEND_CPU_ATTENTION_H

#include <assert.h>

#include "backend/cpu/kernels/groups.h"
#include "backend/cpu/kernels/tile.h"

#define head_of ISA_NAME(head_of)
#define look_past_panel ISA_NAME(look_past_panel)
#define keys_carve ISA_NAME(keys_carve)
#define keys_load ISA_NAME(keys_load)
#define keys_of_group ISA_NAME(keys_of_group)
#define store_transposed ISA_NAME(store_transposed)
#define attention_backward ISA_NAME(attention_backward)
#define attention_backward_scratch ISA_NAME(attention_backward_scratch)

/* What the tasks of a pass share. */
typedef struct {
    const Op *op;
    ElementType type; /* of the forward products' operands */
    Groups groups;
    int heads, tasks; /* of all images */
    char *scratch;
    size_t scratch_per_thread, bytes;
} Plan;

INLINE ElementType attends_in(const Cpu *cpu, const Op *op) {
    return cpu->attends_in == TYPE_I16 ? TYPE_I16 : op->in[0]->type;
}

INLINE Plan plan_carve(const Cpu *cpu, const Op *op, int images, size_t scratch_per_thread) {
    Carver carver = {op->scratch, 0};
    Plan plan = {op, attends_in(cpu, op), groups_carve(&carver, op), images * op->heads,
                 .scratch_per_thread = scratch_per_thread};
    plan.scratch = carve(&carver, (size_t)cpu->parts * scratch_per_thread);
    plan.bytes = carver.used;
    return plan;
}

INLINE Carver carver_of(const Plan *plan, int thread) {
    return (Carver){plan->scratch, (size_t)thread * plan->scratch_per_thread};
}

/* One head's columns of the operation's tensors, or of their gradients. */
typedef struct {
    Matrix q, k, v, out;
} Head;

/* `index` counts heads through all images. Past the last of a plan, that one is taken again. */
Head head_of(const Plan *plan, void *qkv, void *out, int index);

/* A head's rows are short and far apart, so the hardware does not see them coming, and they crowd a
 * few sets of the cache. So each panel of queries asks for the next panel, and for as many keys and
 * values of the next head. */
void look_past_panel(Ahead *ahead, const Head *head, const Head *next, Range queries);

/* A head's keys and values, or a group's, as the A of products. */
typedef struct {
    int count;
    Matrix k;
    Matrix v;          /* backward only */
    Matrix transposed; /* V forward, K backward */
    float *bias;       /* in the units of q . k; NULL without one */

    /* For TYPE_I16: what 1 stands for in K and in V, and room for V on its way. */
    float key_unit, value_unit;
    Matrix pairs;
} Keys;

Keys keys_carve(Carver *carver, const Op *op, ElementType type, bool backward);
void keys_load(const Op *op, Head head, int index, Keys *all);

/* `all` itself, or the group's runs copied to `spare`. */
Keys keys_of_group(const Keys *all, const Group *group, const Keys *spare);

/* to = from', where `from` is fp32 and carved, and each of its columns has a factor. */
void store_transposed(Matrix from, const float *factors, Matrix to);

/* For one thread. */
size_t attention_backward_scratch(const Op *op);
void attention_backward(Backend *backend, const Op *op, int images);

#endif
