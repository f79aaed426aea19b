/* The reference is the measure of the back ends; finite differences and worked examples are its. */
#include <math.h>

#include "ops/reference.h"
#include "support/check.h"
#include "support/op_cases.h"

static Backend *reference;

/* The number whose gradient the backward passes take. */
static double objective(Rig *rig) {
    for (int i = 0; i < rig->op_count; i++)
        backend_forward(reference, &rig->ops[i], rig->images);
    const Op *last = &rig->ops[rig->op_count - 1];
    double sum = 0;
    for (int slot = 0; slot < OP_OUTPUTS; slot++) {
        const Tensor *out = last->out[slot], *weight = last->in[OBJECTIVE_IN_WEIGHT];
        if (!out || !(out->has_grad || op_is_objective(last)))
            continue;
        const float *factors = out->has_grad ? out->grad : weight ? weight->data : NULL;
        for (size_t i = 0; i < tensor_count(out, rig->images); i++)
            sum += (double)((const float *)out->data)[i] * (factors ? factors[i] : 1);
    }
    return sum;
}

static double objective_at(Rig *rig, const RigBuffer *values, const double *direction, double by) {
    for (size_t i = 0; i < values->count; i++)
        ((float *)values->device)[i] = (float)(((float *)values->start)[i] + by * direction[i]);
    return objective(rig);
}

/* Along a random direction. `before` is what the gradient held before the backward pass. */
static void check_gradient(Rig *rig, const OpCase *c, void *data, const float *grad,
                           const float *before) {
    const RigBuffer *values = rig_find(rig, data);
    /* A longer step would cross the kinks of pooling and ReLU. */
    const double step = c->kind == OP_CONVOLUTION || c->kind == OP_RELU ? 5e-5 : 2e-3;
    double *direction = arena_allocate(&rig->arena, values->count, sizeof *direction);
    double slope = 0, squares = 0;
    for (size_t i = 0; i < values->count; i++) {
        double gradient = (double)grad[i] - (before ? before[i] : 0);
        direction[i] = random_normal(&rig->random);
        slope += gradient * direction[i];
        squares += gradient * gradient;
    }
    double rise =
        objective_at(rig, values, direction, step) - objective_at(rig, values, direction, -step);
    memcpy(values->device, values->start, values->bytes);
    if (!(fabs(rise / (2 * step) - slope) <= 5e-3 * sqrt(squares) + 1e-3))
        fail_msg("%s: the slope along %s is %g, not %g", op_case_name(c), values->name, slope,
                 rise / (2 * step));
}

static void gradients_match_finite_differences(void **state) {
    bool seen[OP_KINDS + 1] = {0};
    for (const OpCase *c = op_cases; c < op_cases + op_case_count; c++) {
        bool large = c->tokens * c->width * (c->size + 1) > 250000 || c->tokens > 100 ||
                     (c->kind == OP_NETWORK && c->tokens > 20);
        if (large || c->flags & (HUGE_VALUES | TIES | LARGE))
            continue;
        Rig *rig = op_case_rig(c, reference);
        rig_reset(rig);
        rig_run_passes(rig);
        for (const Tensor *t = rig->tensors; t < rig->tensors + rig->tensor_count; t++)
            if (t->has_grad && rig_find(rig, t->grad)->is_result)
                check_gradient(rig, c, t->data, t->grad, NULL);
        for (int i = 0; rig->trains && i < rig->parameter_count; i++) {
            const Parameter *p = &rig->parameters[i];
            check_gradient(rig, c, p->value, p->grad, rig_find(rig, p->grad)->start);
        }
        seen[c->kind] |= rig->backward;
        rig_free(rig);
    }
    for (int kind = 0; kind < OP_KINDS; kind++)
        assert_int_equal(seen[kind], reference_ops[kind].backward != NULL);
}

/* Two tokens that are not joined: Eq. 2 lets nothing through, and Eq. 3 does. */
static void the_two_mask_forms_differ_as_the_equations_do(void **state) {
    float qkv[] = {1, 2, 10, 1, 5, 20}, mixed[2];
    const uint32_t bits[] = {1, 2};
    Tensor in = {.tokens = 2, .width = 3, .data = qkv};
    Tensor out = {.tokens = 2, .width = 1, .data = mixed};
    Op op = {.kind = OP_ATTENTION, .in = {&in}, .out = {&out}, .heads = 1, .mask = {bits, false}};
    backend_forward(reference, &op, 1);
    assert_near(mixed[0], 10, 0);
    assert_near(mixed[1], 20, 0);
    op.mask.multiplies = true;
    backend_forward(reference, &op, 1);
    assert_near(mixed[0], (10 * exp(2) + 20) / (exp(2) + 1), 1e-5);
    assert_near(mixed[1], (10 + 20 * exp(5)) / (1 + exp(5)), 1e-5);
}

/* After the class token and one core token: two alike, one opposite, and one nearer the first. */
static void dealing_gives_the_odd_token_a_node_of_its_own(void **state) {
    const float keys[6][2] = {{1, 1}, {1, 0.1F}, {-1, 0}, {1, 0}, {1, 0}, {2, 1}};
    float qkv[6][6] = {0}, sizes[] = {1, 1, 1, 2, 1, 5}, shares[6], node_sizes[4], key_bias[4];
    int32_t order[] = {0, 4, 3, 1, 5, 2}, nodes[6];
    for (int token = 0; token < 6; token++)
        memcpy(&qkv[token][2], keys[token], sizeof keys[token]);
    Tensor tensors[] = {{TYPE_F32, 6, 6, .data = qkv},     {TYPE_I32, 6, 1, .data = order},
                        {TYPE_F32, 6, 1, .data = sizes},   {TYPE_I32, 6, 1, .data = nodes},
                        {TYPE_F32, 6, 1, .data = shares},  {TYPE_F32, 4, 1, .data = node_sizes},
                        {TYPE_F32, 4, 1, .data = key_bias}};
    Tensor *t = tensors;
    Op op = {OP_DEAL, {t, t + 1, t + 2}, {t + 3, t + 4, t + 5, t + 6}, .heads = 1, .core = 1};
    backend_forward(reference, &op, 1);
    assert_memory_equal(nodes, ((int32_t[]){0, 2, 3, 2, 1, 2}), sizeof nodes);
    assert_memory_equal(node_sizes, ((float[]){1, 1, 8, 1}), sizeof node_sizes);
    assert_memory_equal(shares, ((float[]){1, 0.125F, 1, 0.25F, 1, 0.625F}), sizeof shares);
    assert_near(key_bias[2], log(8), 1e-6);
}

static void the_first_step_of_adamw_moves_by_the_rate(void **state) {
    float value[] = {1, -2}, grad[] = {3, -4}, first[2] = {0}, second[2] = {0};
    const Parameter p = {1, 2, value, grad, first, second, .rate_scale = 0.5F, .decays = true};
    const OptimiserStep step = {0.2F, 0.1F, 0.9F, 0.999F, 1e-8F, .clip = 1, .step = 1};
    assert_near(reference_optimise(&p, 1, &step), 5, 1e-6);
    assert_near(value[0], 0.99 - 0.1, 1e-6);
    assert_near(value[1], -1.98 + 0.1, 1e-6);
    assert_near(first[1], -0.08, 1e-6);
    assert_near(grad[0], 0, 0);
}

static int set_up(void **state) {
    return backend_open_reference(TYPE_F32, &reference);
}

static int tear_down(void **state) {
    backend_close(reference);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(the_two_mask_forms_differ_as_the_equations_do),
        cmocka_unit_test(dealing_gives_the_odd_token_a_node_of_its_own),
        cmocka_unit_test(the_first_step_of_adamw_moves_by_the_rate),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
