/* Pith's own model folders. */
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "model/config.h"
#include "support/check.h"

enum { ROWS = 3, COLUMNS = 4, PATCH = 2 };

static void make_model(uint64_t seed, Model *model) {
    Random random = random_stream(seed, "model", 0, 0);
    const VitShape shape = {.patch = PATCH,
                            .width = 32,
                            .depth = 2,
                            .heads = 2,
                            .hidden = 48,
                            .norm_epsilon = 1e-12F,
                            .layer_scale = seed % 2,
                            .antialiased_positions = seed % 3};
    assert_ok(model_from_shape(&shape, ROWS * PATCH, COLUMNS * PATCH, seed, model));
    assert_ok(model_replace_head(model, (const char *[]){"007", "=\"é\"\n", "<b>"}, 3));
    model->fit.mode = (FitMode)(seed % 3);
    model->fit.filter = (Filter)(seed % 2);
    model->fit.crop_share = 0.5 + random_uniform(&random) / 2;
    model->mean[1] = (float)random_uniform(&random);
    model->deviation[2] = 0.225F;
    Edge edges[12];
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        edges[i] = (Edge){(int)random_below(&random, 6), (int)random_below(&random, 6)};
    Wiring *wiring = &model->wiring;
    *wiring = (Wiring){.mask = (pith_mask)(PITH_MASK_EXCLUDE + seed % 2),
                       .assign = (pith_assign)(PITH_ASSIGN_SHARED + seed % 3),
                       .dense_blocks = 1};
    assert_ok(graph_from_edges(&model->arena, 6, 2, edges, COUNT_OF(edges), &wiring->graph));
    if (wiring->assign == PITH_ASSIGN_SHARED) {
        wiring->order = arena_allocate(&model->arena, ROWS * COLUMNS, sizeof(int));
        random_permutation(&random, wiring->order, ROWS * COLUMNS);
    }
}

static void assert_loads_as(const char *folder, const Model *saved) {
    Model model;
    assert_ok(model_load(folder, 0, 0, NULL, &model));
    assert_int_equal(model.weights.floats, saved->weights.floats);
    assert_memory_equal(model.weights.values, saved->weights.values,
                        model.weights.floats * sizeof(float));
    assert_memory_equal(model.mean, saved->mean, sizeof model.mean);
    assert_string_equal(model.class_names[1], saved->class_names[1]);
    const Graph *graph = &model.wiring.graph;
    assert_int_equal(graph->nodes, saved->wiring.graph.nodes);
    for (int a = 0; a < graph->nodes; a++)
        for (int b = 0; b < a; b++)
            assert_int_equal(graph_joined(graph, a, b), graph_joined(&saved->wiring.graph, a, b));
    if (saved->wiring.order)
        assert_memory_equal(model.wiring.order, saved->wiring.order, ROWS * COLUMNS * sizeof(int));
    json_t *before = config_from_model(saved), *after = config_from_model(&model);
    assert_true(json_equal(before, after));
    json_decref(before);
    json_decref(after);
    model_free(&model);
}

static void a_model_comes_back_as_saved(void **state) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        Model model;
        make_model(seed, &model);
        if (seed >= 6)
            model.wiring = (Wiring){0};
        assert_ok(model_save(&model, scratch_path("a/b")));
        assert_loads_as(scratch_path("a/b"), &model);
        json_t *config;
        assert_ok(json_read(scratch_path("a/b/config.json"), &config));
        assert_string_equal(json_text_at(config, "architecture", ""),
                            seed >= 6 ? "vit_tiny_patch16_224" : "cp_vit_tiny_patch16_224");
        json_decref(config);
        model_free(&model);
    }
}

static void a_save_cut_between_its_files_loads_as_the_new_model(void **state) {
    Model old, new;
    make_model(0, &old);
    make_model(6, &new);
    assert_ok(model_save(&old, scratch_path("old")));
    assert_ok(model_save(&new, scratch_path("new")));
    assert_int_equal(rename(scratch_path("new/" WEIGHTS_FILE), scratch_path("old/" WEIGHTS_FILE)),
                     0);
    assert_loads_as(scratch_path("old"), &new);
    model_free(&old);
    model_free(&new);
}

static void another_size_keeps_the_graph_and_the_important_place(void **state) {
    Model model, larger;
    make_model(0, &model);
    for (int rank = 0; rank < ROWS * COLUMNS; rank++) /* the right column first, from the top */
        model.wiring.order[rank] = rank % ROWS * COLUMNS + COLUMNS - 1 - rank / ROWS;
    assert_ok(model_save(&model, scratch_path("small")));
    assert_ok(model_load(scratch_path("small"), 6 * PATCH, 8 * PATCH, NULL, &larger));
    assert_int_equal(larger.wiring.graph.nodes, 6);
    assert_int_equal(larger.wiring.order[0], 7);
    assert_int_equal(larger.wiring.order[47], 40);
    uint64_t seen = 0;
    for (int rank = 0; rank < 48; rank++)
        seen |= 1ULL << larger.wiring.order[rank];
    assert_int_equal(seen, (1ULL << 48) - 1);
    model_free(&model);
    model_free(&larger);
}

/* Loads a saved model after setting one key, in the object `within` unless that is NULL. */
static pith_status load_edited(const char *within, const char *key, const char *value,
                               Model *model) {
    json_t *config;
    make_model(0, model);
    assert_ok(model_save(model, scratch_path("edited")));
    model_free(model);
    assert_ok(json_read(scratch_path("edited/" CONFIG_FILE), &config));
    json_object_set_new(within ? json_object_get(config, within) : config, key,
                        json_loads(value, JSON_DECODE_ANY, NULL));
    assert_ok(json_write(scratch_path("edited/" CONFIG_FILE), config));
    return model_load(scratch_path("edited"), 0, 0, NULL, model);
}

static void edits_count_and_impossible_ones_are_named(void **state) {
    Model model;
    assert_ok(load_edited(NULL, "label_names", "[\"a\", \"b\", \"c\"]", &model));
    assert_string_equal(model.class_names[2], "c");
    model_free(&model);
    assert_fails(load_edited(NULL, "format_version", "2", &model), PITH_UNSUPPORTED, "newer Pith");
    assert_fails(load_edited("shape", "patch", "0", &model), PITH_UNSUPPORTED, "patch size is 0");
    static const char *const cases[][4] = {
        {NULL, "label_names", "[\"a\"]", "head.weight has the shape [3, 32], not [1, 32]"},
        {NULL, "wiring", "7", "wiring"},
        {"shape", "depth", "1", "blocks.1.attn.proj.bias has no place"},
        {"shape", "depth", "3", "blocks.2.norm1.weight is missing"},
        {"preprocessing", "std", "[1, 0, 1]", "std"},
        {"preprocessing", "fit", "\"pad\"", "fit"},
        {"wiring", "edges", "[[0, 6]]", "edges"},
        {"wiring", "core", "7", "core"},
        {"wiring", "order", "[0]", "order"},
        {"wiring", "order", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10]", "each patch once"},
        {"wiring", "dense_blocks", "3", "dense_blocks"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(load_edited(cases[i][0], cases[i][1], cases[i][2], &model), PITH_BAD_INPUT,
                     cases[i][3]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_comes_back_as_saved),
        cmocka_unit_test(a_save_cut_between_its_files_loads_as_the_new_model),
        cmocka_unit_test(another_size_keeps_the_graph_and_the_important_place),
        cmocka_unit_test(edits_count_and_impossible_ones_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
