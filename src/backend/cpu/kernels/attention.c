/* Attention's forward pass. */
#include "backend/cpu/kernels/attention.h"

#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/softmax.h"

/* One thread's. */
typedef struct {
    Keys all, spare;
    Panels queries, weights;
    Matrix logits, out; /* a column for each query */
    Ahead *ahead;
} Scratch;

static Scratch lay_out(const Op *op, Carver *carver) {
    const ElementType type = op->in[0]->type;
    Scratch s = {.all = keys_carve(carver, op, false)};
    if (op->mask.bits)
        s.spare = keys_carve(carver, op, false);
    s.queries = carve_panels(carver, type, s.all.k.columns, PANEL);
    s.logits = carve_products(carver, s.all.count);
    s.weights = carve_weights(carver, type, s.logits);
    s.out = carve_products(carver, s.all.k.columns);
    s.ahead = carve(carver, sizeof *s.ahead);
    return s;
}

static size_t scratch_per_thread(const Op *op) {
    Carver carver = {0};
    lay_out(op, &carver);
    return carver.used;
}

static OpMemory attention_memory(const Backend *backend, const Op *op, int images) {
    size_t forward = scratch_per_thread(op),
           backward = op->backward ? attention_backward_scratch(op) : 0;
    return (OpMemory){.scratch =
                          plan_carve(cpu_of(backend), op, images, MAX(forward, backward)).bytes};
}

/* Returns the sum of the weights. */
INLINE Vec weigh_keys(const Column *column, ElementType type, float *weights) {
    Vec sum = vec_splat(0);
    for (size_t key = 0; key < column->keys; key += 2) {
        Vec first = weight_at(column, type, key), second = weight_at(column, type, key + 1);
        store_weights(weights, type, key, first, second);
        sum += first + second;
    }
    return sum;
}

static void attend(const Plan *plan, const Scratch *s, Head head, const Group *group,
                   const Keys *keys, Range queries) {
    const Range panel = {0, range_size(queries)};
    const ElementType type = head.q.type;
    float inverses[PANEL];
    pack_columns(matrix_rows(head.q, queries), s->queries, 0, 0);
    multiply_block(keys->k, s->queries, matrix_columns(s->logits, panel), false, s->ahead);
    for (int j = 0; j < panel.end; j += LANES) {
        const Column column = column_of(plan->op, &plan->groups, group, keys, queries.begin + j,
                                        matrix_at(s->logits, 0, j));
        float *weights = s->weights.words + j;
        vec_store(inverses + j,
                  1.0F / (type == TYPE_BF16 ? weigh_keys(&column, TYPE_BF16, weights)
                                            : weigh_keys(&column, TYPE_F32, weights)));
    }
    pad_weights(s->weights, type, keys->count);
    multiply_block(keys->transposed, s->weights, matrix_columns(s->out, panel), false, s->ahead);
    store_transposed(s->out, inverses, matrix_rows(head.out, queries));
}

static void start_head(const Plan *plan, const Scratch *s, Head head, int index) {
    const Op *op = plan->op;
    keys_load(op, head, index, &s->all);
    ahead_clear(s->ahead);
    if (index + 1 < plan->heads)
        look_at_head(s->ahead, head_of(op, op->in[0]->data, op->out[0]->data, index + 1));
}

static void run_task(const void *context, int task, int thread) {
    const Plan *plan = context;
    const Op *op = plan->op;
    Carver carver = carver_of(plan, thread);
    const Scratch s = lay_out(op, &carver);
    assert(s.ahead); /* or lay_out only measured */
    const int count = plan->groups.count;
    const Range own = share_of(plan->heads * count, 1, task, plan->tasks);
    unit_begin();
    for (int i = own.begin; i < own.end; i++) {
        const Head head = head_of(op, op->in[0]->data, op->out[0]->data, i / count);
        if (i % count == 0 || i == own.begin)
            start_head(plan, &s, head, i / count);
        const Group *group = &plan->groups.list[i % count];
        const Keys keys = keys_of_group(&s.all, group, &s.spare);
        for (int query = group->queries.begin; query < group->queries.end; query += PANEL)
            attend(plan, &s, head, group, &keys,
                   (Range){query, MIN(query + PANEL, group->queries.end)});
    }
    unit_end();
}

/* A task is a head. Where those would not come out even, threads share out the groups of queries
 * instead, so one image can fill many. */
static void attention_forward(Backend *backend, const Op *op, int images) {
    const int parts = cpu_of(backend)->parts;
    Plan plan = plan_carve(cpu_of(backend), op, images, scratch_per_thread(op));
    groups_plan(op, FORWARD_QUERIES, &plan.groups);
    plan.tasks = plan.heads % parts == 0 || plan.heads >= 8 * parts ? plan.heads : parts;
    crew_for(parts, plan.tasks, run_task, &plan);
}

const Kernels attention_kernels = {attention_forward, attention_backward, attention_memory};
