/* Attention's forward pass. */
#include "backend/cpu/kernels/attention.h"

#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/shorts.h"
#include "backend/cpu/kernels/softmax.h"

/* One thread's. */
typedef struct {
    Keys all, spare;
    Panels queries, weights;
    Matrix logits, out; /* a column for each query */
    Matrix rounded;     /* a panel of queries, in shorts */
    Ahead *ahead;
} Scratch;

static Scratch lay_out(const Op *op, ElementType type, Carver *carver) {
    Scratch s = {.all = keys_carve(carver, op, type, false)};
    if (op->mask.bits)
        s.spare = keys_carve(carver, op, type, false);
    s.queries = carve_panels(carver, type, s.all.k.columns, PANEL);
    s.logits = carve_products(carver, s.all.count);
    s.weights = carve_weights(carver, type, s.logits);
    s.out = carve_products(carver, s.all.k.columns);
    if (type == TYPE_I16)
        s.rounded = carve_matrix(carver, type, PANEL, s.all.k.columns);
    s.ahead = carve(carver, sizeof *s.ahead);
    return s;
}

static size_t scratch_per_thread(const Backend *backend, const Op *op) {
    Carver carver = {0};
    lay_out(op, attends_in(cpu_of(backend), op), &carver);
    return carver.used;
}

static OpMemory attention_memory(const Backend *backend, const Op *op, int images) {
    size_t forward = scratch_per_thread(backend, op),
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

/* The same for shorts. A query's weights are scaled as far as they, and their sum with the values,
 * stay in range. */
static Vec weigh_in_shorts(const Column *given, float *weights) {
    const Column column = *given;
    const Vec sum = weigh_keys(&column, TYPE_I16, column.logits);
    const float most_sum = 0x1p31F / (LARGEST_SHORT + 1) - (float)column.keys;
    const Vec most_each = vec_splat(0x1p14F); /* rounding may leave the largest a little above 1 */
    const Vec factor = vec_min(most_each, most_sum / sum);
    for (size_t key = 0; key < column.keys; key += 2) {
        const float *pair = column.logits + key * PANEL;
        vec_store(weights + key / 2 * PANEL,
                  vec_pair_shorts(vec_load(pair), vec_load(pair + PANEL), factor));
    }
    return sum * factor;
}

/* Turns a product of shorts into floats. */
static void scale_integers(Matrix sums, float unit) {
    float *at = sums.data;
    for (int row = 0; row < sums.rows; row++, at += PANEL) {
        UNROLL for (int j = 0; j < PANEL; j += LANES) {
            vec_store(at + j, __builtin_convertvector((Ints)vec_load(at + j), Vec) * unit);
        }
    }
}

/* Leaves K Q' in the scratch. */
static void multiply_queries(const Scratch *s, const Keys *keys, Matrix q) {
    const Matrix products = matrix_part(s->logits, (Range){0, keys->count}, (Range){0, q.rows});
    const bool shorts = keys->k.type == TYPE_I16;
    const float unit = shorts ? round_rows(q, s->rounded) : 1;
    pack_columns(shorts ? matrix_rows(s->rounded, (Range){0, q.rows}) : q, s->queries, 0, 0);
    multiply_block(keys->k, s->queries, products, false, s->ahead);
    if (shorts)
        scale_integers(products, unit * keys->key_unit);
}

static void attend(const Plan *plan, const Scratch *s, Head head, const Group *group,
                   const Keys *keys, Range queries) {
    const Range panel = {0, range_size(queries)};
    const ElementType type = plan->type;
    float inverses[PANEL];
    multiply_queries(s, keys, matrix_rows(head.q, queries));
    for (int j = 0; j < panel.end; j += LANES) {
        const Column column =
            column_of(plan, group, keys, queries.begin + j, matrix_at(s->logits, 0, j));
        float *weights = s->weights.words + j;
        const Vec sum = type == TYPE_I16    ? weigh_in_shorts(&column, weights)
                        : type == TYPE_BF16 ? weigh_keys(&column, TYPE_BF16, weights)
                                            : weigh_keys(&column, TYPE_F32, weights);
        vec_store(inverses + j, 1.0F / sum);
    }
    pad_weights(s->weights, type, keys->count);
    multiply_block(keys->transposed, s->weights, matrix_columns(s->out, panel), false, s->ahead);
    if (type == TYPE_I16)
        scale_integers(s->out, keys->value_unit);
    store_transposed(s->out, inverses, matrix_rows(head.out, queries));
}

static void run_task(const void *context, int task, int thread) {
    const Plan *plan = context;
    const Op *op = plan->op;
    Carver carver = carver_of(plan, thread);
    Scratch s = lay_out(op, plan->type, &carver);
    assert(s.ahead); /* or lay_out only measured */
    const int count = plan->groups.count;
    const Range own = share_of(plan->heads * count, 1, task, plan->tasks);
    unit_begin();
    for (int i = own.begin; i < own.end; i++) {
        const Head head = head_of(plan, op->in[0]->data, op->out[0]->data, i / count);
        const Head next = head_of(plan, op->in[0]->data, op->out[0]->data, i / count + 1);
        if (i % count == 0 || i == own.begin)
            keys_load(op, head, i / count, &s.all);
        const Group *group = &plan->groups.list[i % count];
        const Keys keys = keys_of_group(&s.all, group, &s.spare);
        for (int query = group->queries.begin; query < group->queries.end; query += PANEL) {
            const Range panel = {query, MIN(query + PANEL, group->queries.end)};
            ahead_clear(s.ahead);
            look_past_panel(s.ahead, &head, &next, panel);
            attend(plan, &s, head, group, &keys, panel);
        }
    }
    unit_end();
}

/* A task is a head. Where those would not come out even, threads share out the groups of queries
 * instead, so one image can fill many. The groups decide how sums round, so they do not depend on
 * the batch. */
static void attention_forward(Backend *backend, const Op *op, int images) {
    const int parts = cpu_of(backend)->parts;
    Plan plan = plan_carve(cpu_of(backend), op, images, scratch_per_thread(backend, op));
    const bool too_few = op->heads * CEIL_DIV(op->out[0]->tokens, FORWARD_QUERIES) < parts;
    groups_plan(op, too_few ? EVEN_CUT : FORWARD_QUERIES, &plan.groups);
    plan.tasks = plan.heads % parts == 0 || plan.heads >= 8 * parts ? plan.heads : parts;
    crew_for(parts, plan.tasks, run_task, &plan);
}

const Kernels attention_kernels = {attention_forward, attention_backward, attention_memory};
