#include "support/harness.h"

#include <math.h>

#include "base/numbers.h"
#include "support/check.h"
#include "support/op_cases.h"

enum { MOST_CASES = 256 };

/* Of the root mean square, relative to the reference's. */
static const double F32_TOLERANCE = 2e-5, BF16_TOLERANCE = 1e-2, INT8_TOLERANCE = 2.5e-2,
                    SHORTS_TOLERANCE = 1e-3;

static double value_at(const RigBuffer *buffer, const void *contents, size_t i) {
    return buffer->type == TYPE_I32 ? (double)((const int32_t *)contents)[i]
                                    : element_get(contents, buffer->type, i);
}

/* The relative error of the whole or, if that is larger, a third of the worst element's. */
static double error_of(const RigBuffer *buffer, const void *actual, const void *expected,
                       size_t *worst_at) {
    double squares = 0, error_squares = 0, largest = 0, worst = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        double wanted = value_at(buffer, expected, i);
        double error = fabs(value_at(buffer, actual, i) - wanted);
        if (!(error <= worst)) {
            worst = error;
            *worst_at = i;
        }
        if (isnan(error))
            return INFINITY;
        squares += wanted * wanted;
        error_squares += error * error;
        largest = MAX(largest, fabs(wanted));
    }
    return worst == 0 ? 0 : fmax(sqrt(error_squares / squares), worst / largest / 3);
}

/* A tolerance of 0 asks for the same values. */
static int mismatches(const char *what, const char *how, const Snapshot *actual,
                      const Snapshot *expected, double tolerance) {
    int count = 0;
    for (int b = 0; b < actual->rig->buffer_count; b++) {
        const RigBuffer *buffer = &actual->rig->buffers[b];
        const void *got = actual->contents[b], *wanted = expected->contents[b];
        size_t at = 0;
        double error = buffer->is_result ? error_of(buffer, got, wanted, &at) : 0;
        const double allowed = buffer->type == TYPE_I32 ? 0 : tolerance;
        if (error <= allowed)
            continue;
        print_error("%s, %s, %s: %s is off by %.2g (allowed %.2g); [%zu] is %g, not %g\n",
                    actual->rig->backend->name, what, how, buffer->name, error, allowed, at,
                    value_at(buffer, got, at), value_at(buffer, wanted, at));
        count++;
    }
    return count;
}

static double tolerance_of(const OpCase *c, const Rig *rig) {
    bool rounds = false;
    for (int i = 0; i < rig->tensor_count; i++)
        rounds |= rig->tensors[i].type == TYPE_BF16;
    for (int i = 0; i < rig->parameter_count; i++)
        if (rig->parameters[i].quantised)
            return INT8_TOLERANCE * (c->kind == OP_NETWORK || c->flags & HUGE_VALUES ? 4 : 1);
    if (c->kind == OP_GATHER)
        return 0;
    if (c->kind == OP_ATTENTION && rig->backend->quantises && !rounds)
        return c->flags & HUGE_VALUES ? 3 * BF16_TOLERANCE : SHORTS_TOLERANCE;
    if (c->flags & HUGE_VALUES) /* a logit of 1,000 is itself only good to 1e-4 */
        return rounds ? 3 * BF16_TOLERANCE : 50 * F32_TOLERANCE;
    return (rounds ? BF16_TOLERANCE : F32_TOLERANCE) * (c->kind == OP_NETWORK ? 4 : 1);
}

static struct {
    Backend *backend;
    Rig *rigs[MOST_CASES];
    Snapshot results[MOST_CASES];
} references[2]; /* by the type of the activations */

static Backend *reference_for(ElementType type) {
    if (!references[type].backend)
        assert_ok(backend_open_reference(type, &references[type].backend));
    return references[type].backend;
}

static Snapshot result_of(Rig *rig, void (*run)(Rig *)) {
    rig_reset(rig);
    run(rig);
    return rig_snapshot(rig);
}

static const Snapshot *expected_of(int index, ElementType type) {
    assert_true(index < MOST_CASES);
    Rig **rig = &references[type].rigs[index];
    if (!*rig) {
        *rig = op_case_rig(&op_cases[index], reference_for(type));
        references[type].results[index] = result_of(*rig, rig_run);
    }
    return &references[type].results[index];
}

static int check_case(Backend *backend, int index) {
    const OpCase *c = &op_cases[index];
    const Snapshot *expected = expected_of(index, backend->activations);
    Rig *rig = op_case_rig(c, backend);
    const Snapshot passes = result_of(rig, rig_run_passes);
    const Snapshot listed = result_of(rig, rig_run);
    /* A recording may fuse, and so round otherwise than the passes do. */
    const Snapshot again = rig->recording ? result_of(rig, rig_run) : passes;
    const char *name = op_case_name(c);
    int count = mismatches(name, "pass by pass", &passes, expected, tolerance_of(c, rig));
    if (count == 0 && rig->recording)
        count = mismatches(name, "as a list", &listed, expected, tolerance_of(c, rig));
    if (count == 0)
        count = mismatches(name, "run again", &again, &listed, 0);
    rig_free(rig);
    return count;
}

static float *moment(Rig *rig, const char *name, size_t count, float mean, float deviation) {
    RigBuffer *buffer = rig_buffer(rig, name, TYPE_F32, count, count * sizeof(float));
    rig_fill(rig, buffer->device, mean, deviation);
    buffer->is_result = true;
    return buffer->device;
}

/* Takes two steps, the second on zeroed gradients, and then runs on what they packed. */
static Rig *stepped_rig(const OpCase *c, Backend *backend, bool sgd, float clip,
                        float first_gradient, Snapshot *stepped, Snapshot *run) {
    Rig *rig = op_case_rig(c, backend);
    if (!rig->trains)
        rig->parameters[0].grad = NULL;
    for (int i = 0; i < rig->parameter_count; i++) {
        Parameter *p = &rig->parameters[i];
        p->rate_scale = 1 - 0.25F * (float)(i % 3);
        if (p->grad) {
            p->first_moment = moment(rig, "first moment", parameter_count(p), 0, 0.1F);
            p->second_moment = moment(rig, "second moment", parameter_count(p), 0.01F, 0.001F);
        }
    }
    *(float *)rig_find(rig, rig->parameters[1].grad)->start = first_gradient;
    RigBuffer *norm = rig_buffer(rig, "norm", TYPE_F32, 1, sizeof(float));
    OptimiserStep step = {0.05F, 0.3F, 0.9F, 0.999F, 1e-3F, clip, .step = 3, .sgd = sgd};
    rig_reset(rig);
    backend->optimise(backend, rig->parameters, rig->parameter_count, &step, norm->device);
    *stepped = rig_snapshot(rig);
    norm->is_result = isfinite(first_gradient);
    assert_int_equal(isfinite(*(float *)stepped->contents[norm - rig->buffers]), norm->is_result);
    step.step++;
    backend->optimise(backend, rig->parameters, rig->parameter_count, &step, norm->device);
    rig_run(rig);
    *run = rig_snapshot(rig);
    return rig;
}

/* No pass has written the tensors yet when a step is compared. */
static void ignore_tensors(Rig *rig) {
    rig_find(rig, rig->ops[0].in[0]->grad)->is_result = false;
    rig_find(rig, rig->ops[rig->op_count - 1].out[0]->data)->is_result = false;
}

static int check_steps(Backend *backend, const OpCase *c, bool sgd, float clip,
                       float first_gradient) {
    Snapshot stepped, run, expected_stepped, expected_run;
    Rig *rig = stepped_rig(c, backend, sgd, clip, first_gradient, &stepped, &run);
    Rig *reference = stepped_rig(c, reference_for(backend->activations), sgd, clip, first_gradient,
                                 &expected_stepped, &expected_run);
    const char *name = op_case_name(c);
    int count = mismatches(name, "run after a step", &run, &expected_run, tolerance_of(c, rig));
    ignore_tensors(rig);
    count += mismatches(name, sgd ? "SGD" : "AdamW", &stepped, &expected_stepped, F32_TOLERANCE);
    rig_free(reference);
    rig_free(rig);
    return count;
}

static int check_optimisers(Backend *backend) {
    const OpCase cases[] = {
        {OP_MLP, 1, 5, 80, 208, 0, 0},
        {OP_MLP, 1, 5, 64, 128, FROZEN, 0},
        {OP_LINEAR, 1, 5, 588, 48, 0, 0},
        {OP_LINEAR, 2, 1, 48, 3, ALWAYS_F32, 0},
    };
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        count += check_steps(backend, &cases[i], false, i % 2 ? 0 : 20, 1) +
                 check_steps(backend, &cases[i], true, i % 2 ? 20 : 0, 1);
    count += check_steps(backend, &cases[0], false, 1e6F, 1);
    count += check_steps(backend, &cases[0], false, 1, NAN);
    return count + check_steps(backend, &cases[0], false, 0, INFINITY);
}

/* int8 changes only the products with weights and, beside fp32, attention. */
static bool is_for(const Backend *backend, const OpCase *c) {
    if (c->flags & LARGE && backend->shares_host_memory)
        return false;
    if (c->kind == OP_ATTENTION && backend->activations == TYPE_F32)
        return true;
    return !backend->quantises || c->kind == OP_LINEAR || c->kind == OP_MLP ||
           c->kind == OP_NETWORK;
}

int harness_check(Backend *backend) {
    int count = 0;
    for (int i = 0; i < op_case_count; i++)
        if (is_for(backend, &op_cases[i]))
            count += check_case(backend, i);
    return count + check_optimisers(backend);
}

void harness_finish(void) {
    for (size_t type = 0; type < COUNT_OF(references); type++) {
        for (int i = 0; i < MOST_CASES; i++)
            if (references[type].rigs[i])
                rig_free(references[type].rigs[i]);
        backend_close(references[type].backend);
    }
    memset(references, 0, sizeof references);
}
