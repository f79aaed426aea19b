#include "backend/cpu/cpu.h"
#include "model/routine.h"
#include "program/claim.h"
#include "support/check.h"
#include "support/tiny.h"

typedef struct {
    Backend *backend;
    Model model;
    Parameters parameters;
} Fixture;

static int set_up(void **state) {
    static Fixture fixture;
    assert_ok(cpu_open(PITH_PRECISION_FP32, &fixture.backend));
    tiny_model(1, &fixture.model);
    assert_ok(parameters_create(fixture.backend, &fixture.model.weights, GRADIENTS_OF_WEIGHTS,
                                &fixture.parameters));
    *state = &fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    parameters_free(&fixture->parameters);
    model_free(&fixture->model);
    backend_close(fixture->backend);
    return 0;
}

static Routine build(Fixture *fixture, Gradients gradients) {
    Routine routine;
    assert_ok(routine_build(&fixture->model, &fixture->parameters,
                            &(RoutineOptions){.gradients = gradients}, &routine));
    return routine;
}

static void what_is_alive_at_once_never_overlaps(void **state) {
    for (Gradients gradients = GRADIENTS_NONE; gradients <= GRADIENTS_OF_WEIGHTS; gradients++) {
        Routine routine = build(*state, gradients);
        program_plan(&routine.program, 3);
        const Claim *claims = routine.program.claims;
        size_t total = 0;
        for (const Claim *a = claims; a < claims + routine.program.claim_count; a++) {
            assert_true(a->first <= a->last && a->offset + a->bytes <= routine.program.bytes);
            for (const Claim *b = claims; b < a; b++)
                assert_true(a->last < b->first || b->last < a->first ||
                            a->offset + a->bytes <= b->offset || b->offset + b->bytes <= a->offset);
            total += a->bytes;
        }
        size_t scratch = claims[0].offset;
        assert_true(routine.program.bytes - scratch < total * 2 / 3);
        program_free(&routine.program);
    }
}

static void only_the_wanted_backward_passes_run(void **state) {
    for (Gradients gradients = GRADIENTS_NONE; gradients <= GRADIENTS_OF_WEIGHTS; gradients++) {
        Routine routine = build(*state, gradients);
        /* The operations begin with the patches, their projection and the embedding. */
        int first = gradients == GRADIENTS_OF_WEIGHTS  ? 1
                    : gradients == GRADIENTS_OF_INPUTS ? 2
                                                       : routine.program.op_count;
        for (int i = 0; i < routine.program.op_count; i++) {
            assert_int_equal(routine.program.ops[i].backward, i >= first);
            assert_int_equal(routine.program.ops[i].trains,
                             i >= first && gradients == GRADIENTS_OF_WEIGHTS);
        }
        program_free(&routine.program);
    }
}

static void little_memory_means_fewer_images(void **state) {
    Fixture *fixture = *state;
    Routine routine = build(fixture, GRADIENTS_OF_WEIGHTS);
    program_plan(&routine.program, 5);
    fixture->backend->workspace_budget = routine.program.bytes;
    fixture->backend->most_images = 64;
    program_plan_for_batch(&routine.program, 1000);
    assert_in_range(routine.program.images, 3, 5);
    fixture->backend->workspace_budget = 1;
    program_plan_for_batch(&routine.program, 1000);
    assert_int_equal(routine.program.images, 1);
    fixture->backend->workspace_budget = SIZE_MAX;
    program_plan_for_batch(&routine.program, 66);
    assert_int_equal(routine.program.images, 33);
    program_free(&routine.program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_alive_at_once_never_overlaps),
        cmocka_unit_test(only_the_wanted_backward_passes_run),
        cmocka_unit_test(little_memory_means_fewer_images),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
