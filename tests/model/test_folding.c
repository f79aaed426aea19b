/* Folding: its schedules, and the whole folded ViT on the reference and on the fast back end. */
#include "model/folding.h"

#include "base/numbers.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/network_rig.h"

static const pith_wiring_options folded = {.schedule = "0:10+30,1:4+12"};

static Model vit_s_at(int side) {
    return (Model){.shape = {16, 384, 12, 6, .hidden = 1536}, .fit = {side, .width = side}};
}

static void a_schedule_is_as_fast_as_was_asked_and_little_faster(void **state) {
    Random random = random_stream(1, "test", 0, 0);
    for (int trial = 0; trial < 300; trial++) {
        Model model = vit_s_at(16 * (7 + (int)random_below(&random, 50)));
        const double wanted = 1 + 2.5 * random_uniform(&random);
        assert_ok(folding_apply(&model, &(pith_wiring_options){.speedup = wanted}));
        assert_true(folding_speedup(&model) >= wanted && folding_speedup(&model) < 1.12 * wanted);
        Folding read;
        assert_ok(folding_parse(folding_text(&model.arena, &model.folding), model_patches(&model),
                                model.shape.depth, &read));
        assert_memory_equal(&read, &model.folding, sizeof read);
        model_free(&model);
    }
}

static void any_model_has_a_usual_speedup(void **state) {
    for (int depth = 1; depth <= 24; depth++)
        for (int side = 16; side <= 512; side += 48) {
            Model model = vit_s_at(side);
            model.shape.depth = depth;
            assert_ok(folding_apply(&model, &(pith_wiring_options){.speedup = PITH_USUAL_SPEEDUP}));
            assert_true(folding_speedup(&model) >= folding_usual_speedup(&model));
        }
}

static void the_formula_counts_what_the_program_does(void **state) {
    static const char *const schedules[] = {NULL, "0:10+30,1:4+12", "2:0+1"};
    for (size_t i = 0; i < 2 * COUNT_OF(schedules); i++) {
        NetworkRig rig;
        network_rig_open(&rig, false, (pith_wiring_options){.schedule = schedules[i / 2]},
                         i % 2 ? POOLING_MEAN : POOLING_CLASS, 1);
        const Routine *routine = &rig.network.predict;
        int64_t count = program_multiply_adds(&routine->program);
        for (const Op *op = routine->program.ops;
             op < routine->program.ops + routine->program.op_count; op++)
            if (op->kind == OP_CLASS_ATTENTION || op->kind == OP_DEAL ||
                op->out[0] == routine->logits)
                count -= op_multiply_adds(op);
        assert_near(folding_multiply_adds(&rig.model, &rig.model.folding), (double)count, 0);
        network_rig_close(&rig);
    }
}

static void naming_a_graph_turns_folding_off(void **state) {
    Model model = vit_s_at(224);
    assert_ok(wiring_apply(&model, &(pith_wiring_options){.speedup = 2}, 1, NULL));
    assert_ok(wiring_apply(&model, &(pith_wiring_options){0}, 1, NULL));
    assert_true(is_folded(&model));
    pith_wiring_options options = {.graph = PITH_GRAPH_CORE_PERIPHERY};
    assert_ok(wiring_apply(&model, &options, 1, NULL));
    assert_false(is_folded(&model));
    options.speedup = 2;
    assert_ok(wiring_apply(&model, &options, 1, NULL));
    assert_true(is_folded(&model) && is_wired(&model));
    options.assign = PITH_ASSIGN_SHARED;
    assert_fails(wiring_apply(&model, &options, 1, NULL), PITH_BAD_OPTION, "--assign attention");
    model_free(&model);
}

static void impossible_schedules_are_refused(void **state) {
    static const char *const cases[][2] = {
        {"", "BLOCK:CORE"},           {"1:2", "BLOCK:CORE"},     {"1:2+3,", "BLOCK:CORE"},
        {"1:-2+3", "BLOCK:CORE"},     {"1:2+1234567", "BLOCK:"}, {"11:2+3", "at most 10"},
        {"2:9+9,2:4+4", "must rise"}, {"2:9+0", "a periphery"},  {"2:9+9,3:9+9", "the 18 tokens"},
    };
    Model model = vit_s_at(224);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(folding_apply(&model, &(pith_wiring_options){.schedule = cases[i][0]}),
                     PITH_BAD_OPTION, cases[i][1]);
    assert_fails(folding_apply(&model, &(pith_wiring_options){.speedup = 0.5}), PITH_BAD_OPTION,
                 "give 1 to");
    assert_fails(folding_apply(&model, &(pith_wiring_options){.speedup = 50}), PITH_BAD_OPTION,
                 "give 1 to");
}

static void the_schedule_is_saved_and_follows_the_size(void **state) {
    Model model, loaded;
    tiny_model(1, &model);
    model.shape.pooling = POOLING_MEAN;
    assert_ok(wiring_apply(&model, &folded, 1, NULL));
    assert_ok(model_save(&model, scratch_path("folded")));
    assert_ok(model_load(scratch_path("folded"), 0, 0, NULL, &loaded));
    assert_string_equal(folding_text(&model.arena, &loaded.folding), folded.schedule);
    assert_int_equal(loaded.shape.pooling, POOLING_MEAN);
    model_free(&loaded);
    assert_ok(model_load(scratch_path("folded"), TINY_SIDE, 2 * TINY_SIDE, NULL, &loaded));
    assert_string_equal(folding_text(&model.arena, &loaded.folding), "0:20+60,1:8+24");
    model_free(&loaded);
    model_free(&model);
}

static void fast_folded_training_follows_the_reference(void **state) {
    for (int variant = 0; variant < 3; variant++) {
        pith_wiring_options wiring = folded;
        if (variant == 1) {
            wiring = rig_wiring(PITH_ASSIGN_ATTENTION, PITH_MASK_EXCLUDE);
            wiring.schedule = folded.schedule;
        }
        assert_fast_follows_reference(wiring, variant == 2 ? POOLING_MEAN : POOLING_CLASS);
    }
}

static void each_fold_has_its_core(void **state) {
    NetworkRig rig;
    int32_t coreness[RIG_IMAGES][TINY_PATCHES];
    network_rig_open(&rig, true, (pith_wiring_options){.schedule = "1:10+20"}, POOLING_CLASS, 2);
    assert_ok(network_predict(&rig.network, rig.pixels, RIG_IMAGES,
                              (Predictions){.coreness = *coreness}));
    for (int image = 0; image < RIG_IMAGES; image++) {
        int core = 0;
        for (int patch = 0; patch < TINY_PATCHES; patch++)
            core += coreness[image][patch];
        assert_int_equal(core, 10);
    }
    assert_near(rig.network.mask.connection_ratio, 31.0 * 31 / 65 / 65, 1e-12);
    network_rig_close(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_schedule_is_as_fast_as_was_asked_and_little_faster),
        cmocka_unit_test(any_model_has_a_usual_speedup),
        cmocka_unit_test(the_formula_counts_what_the_program_does),
        cmocka_unit_test(naming_a_graph_turns_folding_off),
        cmocka_unit_test(impossible_schedules_are_refused),
        cmocka_unit_test(the_schedule_is_saved_and_follows_the_size),
        cmocka_unit_test(fast_folded_training_follows_the_reference),
        cmocka_unit_test(each_fold_has_its_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
