#include "model/mask.h"
#include "model/wiring.h"
#include "ops/op.h"
#include "support/check.h"
#include "support/tiny.h"

enum { TOKENS = TINY_PATCHES + 1 };

static int set_up(void **state) {
    static Model model;
    tiny_model(1, &model);
    *state = &model;
    return 0;
}

static int tear_down(void **state) {
    model_free(*state);
    return 0;
}

static pith_wiring_options graph_of(int nodes, int core) {
    return (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, nodes, .core = core};
}

static void the_nodes_of_highest_degree_take_the_spare_patches(void **state) {
    Model *model = *state;
    /* Node 2 is periphery, but has the highest degree: of 64 patches it gets 13, as do 0, 1, 3. */
    const Edge edges[] = {{0, 1}, {0, 2}, {1, 2}, {2, 3}, {2, 4}};
    assert_ok(graph_from_edges(&model->arena, 5, 2, edges, 5, &model->wiring.graph));
    TokenMask mask;
    assert_ok(wiring_mask(&model->arena, model, &mask));
    assert_int_equal(mask.core_patches, 26);
    for (int query = 1; query < TOKENS; query++)
        for (int key = 1; key < TOKENS; key++)
            assert_int_equal(mask_joins(mask.bits, TOKENS, query, key),
                             graph_joined(&model->wiring.graph, (query - 1) / 13, (key - 1) / 13));
    int loops = 4 * 13 * 13 + 12 * 12, joined = 2 * (4 * 13 * 13 + 13 * 12),
        with_class = 2 * 64 + 1;
    assert_near(mask.connection_ratio, (double)(loops + joined + with_class) / (65 * 65), 1e-12);
}

static void masks_are_symmetric_and_keep_the_class_token(void **state) {
    Model *model = *state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        pith_wiring_options options = graph_of(20 + 2 * (int)seed, 8 + (int)seed);
        TokenMask mask;
        assert_ok(wiring_apply(model, &options, seed, NULL));
        assert_ok(wiring_mask(&model->arena, model, &mask));
        assert_true(mask.connection_ratio > 0.2 && mask.connection_ratio < 0.8);
        for (int a = 0; a < TOKENS; a++) {
            assert_true(mask_joins(mask.bits, TOKENS, a, a) && mask_joins(mask.bits, TOKENS, a, 0));
            for (int b = 0; b < a; b++)
                assert_int_equal(mask_joins(mask.bits, TOKENS, a, b),
                                 mask_joins(mask.bits, TOKENS, b, a));
        }
    }
}

static void too_many_nodes_are_refused_or_trimmed(void **state) {
    Model *model = *state;
    pith_wiring_options options = graph_of(100, 30);
    assert_fails(wiring_apply(model, &options, 0, NULL), PITH_BAD_OPTION, "--trim-graph");
    options.trim_graph = true;
    assert_ok(wiring_apply(model, &options, 0, NULL));
    assert_int_equal(model->wiring.graph.nodes, TINY_PATCHES);

    model->fit.height = model->fit.width = 8;
    assert_fails(wiring_apply(model, &(pith_wiring_options){0}, 0, NULL), PITH_BAD_OPTION,
                 "4 patches");
    options = graph_of(0, 0);
    assert_ok(wiring_apply(model, &options, 0, NULL));
    assert_int_equal(model->wiring.graph.nodes, 4);
}

static void the_default_graph_always_fits(void **state) {
    Model *model = *state;
    const pith_wiring_options options = graph_of(0, 0);
    model->fit.height = model->shape.patch;
    for (int patches = 1; patches <= 32; patches++)
        for (uint64_t seed = 0; seed < 8; seed++) {
            model->fit.width = patches * model->shape.patch;
            assert_ok(wiring_apply(model, &options, seed, NULL));
            assert_int_equal(model->wiring.graph.nodes, patches < 30 ? patches : 30);
        }
}

static void options_that_cannot_hold_are_refused(void **state) {
    Model *model = *state;
    pith_wiring_options options = {.assign = PITH_ASSIGN_SHARED};
    assert_fails(wiring_apply(model, &options, 0, NULL), PITH_BAD_OPTION, "--graph");
    options = graph_of(20, 10);
    options.assign = PITH_ASSIGN_ATTENTION;
    options.dense_blocks = (pith_optional){true, 0};
    assert_fails(wiring_apply(model, &options, 0, NULL), PITH_BAD_OPTION,
                 "--dense-blocks 0: give 1 to 3");
}

#define WITH_MODEL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_MODEL(the_nodes_of_highest_degree_take_the_spare_patches),
        WITH_MODEL(masks_are_symmetric_and_keep_the_class_token),
        WITH_MODEL(too_many_nodes_are_refused_or_trimmed),
        WITH_MODEL(the_default_graph_always_fits),
        WITH_MODEL(options_that_cannot_hold_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
