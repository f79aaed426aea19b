/* Attention's backward pass, one head of one image a task. With P the weights and S the logits:
 *   dP' = V dO',  dS = P (dP - sum(P dP)),  dQ' = K' dS',  dK += dS' Q,  dV += P' dO. */
#include "backend/cpu/kernels/attention.h"
#include "backend/cpu/kernels/blocking.h"
#include "backend/cpu/kernels/softmax.h"

/* One thread's. A matrix has a row for each key, but for d_queries. */
typedef struct {
    Keys all, spare;
    Panels panel; /* of Q' or dO' */
    Matrix logits, d_weights, d_queries;
    Panels d_logits_panel;

    Matrix weights, d_logits; /* of the whole group */
    Panels group_rows;        /* of Q or dO */
    Matrix d_keys, d_values, d_gathered;
    Ahead *ahead;
} Scratch;

static Scratch lay_out(const Op *op, Carver *carver) {
    const ElementType type = op->in[0]->type;
    Scratch s = {.all = keys_carve(carver, op, type, true)};
    if (op->mask.bits)
        s.spare = keys_carve(carver, op, type, true);
    const int tokens = s.all.count, width = s.all.k.columns;
    s.panel = carve_panels(carver, type, width, PANEL);
    s.logits = carve_products(carver, tokens);
    s.d_weights = carve_products(carver, tokens);
    s.d_queries = carve_products(carver, width);
    s.d_logits_panel = carve_weights(carver, type, s.d_weights);
    s.weights = carve_matrix(carver, type, tokens, BACKWARD_QUERIES);
    s.d_logits = carve_matrix(carver, type, tokens, BACKWARD_QUERIES);
    s.group_rows = carve_panels(carver, type, BACKWARD_QUERIES, width);
    s.d_keys = carve_matrix(carver, TYPE_F32, tokens, width);
    s.d_values = carve_matrix(carver, TYPE_F32, tokens, width);
    if (op->mask.bits)
        s.d_gathered = carve_matrix(carver, TYPE_F32, tokens, width);
    s.ahead = carve(carver, sizeof *s.ahead);
    return s;
}

size_t attention_backward_scratch(const Op *op) {
    Carver carver = {0};
    lay_out(op, &carver);
    return carver.used;
}

/* Column j of the panel is column `at` of the group. The mean of dP is taken here, not as dO . O,
 * whose rounding to bf16 would swamp the gradient of a sharp row. */
INLINE void softmax_backward(const Column *column, ElementType type, const Scratch *s, int j,
                             int at) {
    float *d_weights = matrix_at(s->d_weights, 0, j);
    void *weights = matrix_at(s->weights, 0, at), *d_logits = matrix_at(s->d_logits, 0, at);
    float *panel = s->d_logits_panel.words + j;
    const size_t stride = s->weights.stride;
    if (column->keys % 2) /* the pair's other half is no key, and no product wrote it */
        vec_store(d_weights + column->keys * PANEL, vec_splat(0));
    Vec sums[2] = {0}, weighted[2] = {0};
    for (size_t pair = 0; pair < column->keys; pair += 2) {
        UNROLL for (size_t i = 0; i < 2; i++) {
            const Vec weight = weight_at(column, type, pair + i);
            vec_store(column->logits + (pair + i) * PANEL, weight);
            sums[i] += weight;
            weighted[i] = vec_fma(weight, vec_load(d_weights + (pair + i) * PANEL), weighted[i]);
        }
    }
    const Vec inverse = 1.0F / (sums[0] + sums[1]), mean = (weighted[0] + weighted[1]) * inverse;
    const Vec scale = column->scale * (float)M_LN2;
    for (size_t pair = 0; pair < column->keys; pair += 2) {
        Vec d_logit[2];
        UNROLL for (size_t i = 0; i < 2; i++) {
            const size_t key = pair + i;
            const Vec weight = vec_load(column->logits + key * PANEL) * inverse;
            d_logit[i] = weight * (vec_load(d_weights + key * PANEL) - mean) * scale;
            d_logit[i] = where_joined(column, key, d_logit[i], vec_splat(0));
            vec_set(weights, type, key * stride, weight);
            vec_set(d_logits, type, key * stride, d_logit[i]);
        }
        store_weights(panel, type, pair, d_logit[0], d_logit[1]);
    }
}

static void multiply_transposed(const Scratch *s, Matrix a, Matrix rows, Matrix sums) {
    pack_columns(rows, s->panel, 0, 0);
    multiply_block(a, s->panel, matrix_columns(sums, (Range){0, rows.rows}), false, s->ahead);
}

static void panel_backward(const Plan *plan, const Scratch *s, Head head, Head grad,
                           const Group *group, const Keys *keys, Range queries) {
    const ElementType type = head.q.type;
    const Range panel = {0, range_size(queries)};
    multiply_transposed(s, keys->k, matrix_rows(head.q, queries), s->logits);
    multiply_transposed(s, keys->v, matrix_rows(grad.out, queries), s->d_weights);
    for (int j = 0; j < panel.end; j += LANES) {
        const int query = queries.begin + j;
        const Column column = column_of(plan, group, keys, query, matrix_at(s->logits, 0, j));
        if (type == TYPE_BF16)
            softmax_backward(&column, TYPE_BF16, s, j, query - group->queries.begin);
        else
            softmax_backward(&column, TYPE_F32, s, j, query - group->queries.begin);
    }
    pad_weights(s->d_logits_panel, type, keys->count);
    multiply_block(keys->transposed, s->d_logits_panel, matrix_columns(s->d_queries, panel), false,
                   s->ahead);
    store_transposed(s->d_queries, NULL, matrix_rows(grad.q, queries));
}

static void add_to_runs(const Group *group, Matrix gathered, Matrix sums) {
    const float *from = gathered.data;
    for (const Range *run = group->runs; run < group->runs + group->run_count; run++)
        for (int key = run->begin; key < run->end; key++, from += gathered.stride) {
            float *to = matrix_at(sums, key, 0);
            for (int j = 0; j < sums.columns; j += LANES)
                vec_add_to(to + j, vec_load(from + j));
        }
}

/* sums += left right, where `left` has the group's keys and queries. */
static void add_over_queries(const Scratch *s, const Group *group, Matrix left, Matrix right,
                             Matrix sums, bool add) {
    left = matrix_part(left, (Range){0, group->keys}, (Range){0, right.rows});
    const int written = ROUND_UP(left.columns, LANES);
    for (int key = 0; written % tile_depth(left.type) && key < left.rows; key++)
        vec_set(matrix_at(left, key, written), left.type, 0, vec_splat(0));
    pack_rows(right, s->group_rows, 0, 0);
    multiply_block(left, s->group_rows, group->runs ? s->d_gathered : sums, add && !group->runs,
                   s->ahead);
    if (group->runs)
        add_to_runs(group, s->d_gathered, sums);
}

static void clear_rows(Matrix matrix, Range rows) {
    for (int row = rows.begin; row < rows.end; row++)
        memset(matrix_at(matrix, row, 0), 0, (size_t)matrix.columns * element_bytes(matrix.type));
}

static void head_backward(const void *context, int index, int thread) {
    const Plan *plan = context;
    const Op *op = plan->op;
    Carver carver = carver_of(plan, thread);
    Scratch s = lay_out(op, &carver);
    assert(s.ahead); /* or lay_out only measured */
    const Head head = head_of(plan, op->in[0]->data, op->out[0]->data, index);
    const Head grad = head_of(plan, op->in[0]->grad, op->out[0]->grad, index);
    const Head next = head_of(plan, op->in[0]->data, op->out[0]->data, index + 1);
    keys_load(op, head, index, &s.all);
    if (plan->groups.gathers) {
        clear_rows(s.d_keys, (Range){0, s.all.count});
        clear_rows(s.d_values, (Range){0, s.all.count});
    }
    unit_begin();
    for (int i = 0; i < plan->groups.count; i++) {
        const Group *group = &plan->groups.list[i];
        const Range queries = group->queries;
        assert(!group->runs || s.d_gathered.data); /* only a mask makes runs */
        const Keys keys = keys_of_group(&s.all, group, &s.spare);
        for (int query = queries.begin; query < queries.end; query += PANEL) {
            const Range panel = {query, MIN(query + PANEL, queries.end)};
            ahead_clear(s.ahead);
            look_past_panel(s.ahead, &head, &next, panel);
            look_past_panel(s.ahead, &grad, &grad, panel);
            panel_backward(plan, &s, head, grad, group, &keys, panel);
        }
        const bool add = i > 0 || plan->groups.gathers;
        add_over_queries(&s, group, s.weights, matrix_rows(grad.out, queries), s.d_values, add);
        add_over_queries(&s, group, s.d_logits, matrix_rows(head.q, queries), s.d_keys, add);
    }
    unit_end();
    clear_rows(grad.q, (Range){head.out.rows, grad.q.rows});
    matrix_convert(s.d_keys, grad.k);
    matrix_convert(s.d_values, grad.v);
}

void attention_backward(Backend *backend, const Op *op, int images) {
    Plan plan = plan_carve(cpu_of(backend), op, images, attention_backward_scratch(op));
    groups_plan(op, BACKWARD_QUERIES, &plan.groups);
    crew_for(cpu_of(backend)->parts, plan.heads, head_backward, &plan);
}
