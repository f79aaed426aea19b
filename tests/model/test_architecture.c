#include <math.h>
#include <string.h>

#include "model/architecture.h"
#include "support/check.h"

static const VitShape TINY = {
    .patch = 4, .width = 32, .depth = 2, .heads = 2, .hidden = 48, .norm_epsilon = 1e-6F};

static const Weight *find(const Model *model, const char *name) {
    const Weight *weight = weights_find(&model->weights, name);
    assert_non_null(weight);
    return weight;
}

static double root_mean_square(const Model *model, const char *name) {
    const Weight *weight = find(model, name);
    const float *values = weight_values(&model->weights, weight);
    double sum = 0;
    for (size_t i = 0; i < weight->count; i++)
        sum += (double)values[i] * values[i];
    return sqrt(sum / (double)weight->count);
}

static void vit_s16_has_the_published_parameters(void **state) {
    Model model;
    assert_ok(model_create("vit-s16", 0, 0, 1, &model));
    assert_ok(model_replace_head(&model, NULL, 100));
    size_t parameters = 0;
    for (int i = 0; i < model.weights.count; i++)
        parameters += model.weights.list[i].count;
    assert_int_equal(parameters, 21704164);
    assert_string_equal(model.class_names[99], "99");
    assert_int_equal(find(&model, "pos_embed")->layer, 0);
    assert_int_equal(find(&model, "blocks.11.mlp.fc2.bias")->layer, 12);
    assert_int_equal(find(&model, "head.weight")->layer, 13);
    assert_near(root_mean_square(&model, "blocks.3.attn.qkv.weight"), 0.02, 3e-4);
    assert_near(root_mean_square(&model, "patch_embed.proj.weight"), 1 / sqrt(3 * 768), 3e-4);
    assert_near(root_mean_square(&model, "cls_token"), 1e-6, 2e-7);
    assert_near(root_mean_square(&model, "norm.weight"), 1, 0);
    assert_near(root_mean_square(&model, "norm.bias"), 0, 0);
    model_free(&model);
}

static void weights_follow_from_the_seed(void **state) {
    Model models[3];
    for (int i = 0; i < 3; i++)
        assert_ok(model_from_shape(&TINY, 8, 12, (uint64_t)i / 2, &models[i]));
    const size_t bytes = models[0].weights.floats * sizeof(float);
    assert_memory_equal(models[0].weights.values, models[1].weights.values, bytes);
    assert_memory_not_equal(models[0].weights.values, models[2].weights.values, bytes);
    for (int i = 0; i < 3; i++)
        model_free(&models[i]);
}

static void a_new_head_is_zero_and_leaves_the_backbone(void **state) {
    Model model, before;
    assert_ok(model_from_shape(&TINY, 8, 8, 5, &model));
    assert_ok(model_from_shape(&TINY, 8, 8, 5, &before));
    assert_ok(model_replace_head(&model, NULL, 7));
    weight_values(&model.weights, find(&model, "head.weight"))[0] = 1;
    assert_ok(model_replace_head(&model, (const char *[]){"cat", "dog"}, 2));
    assert_fails(model_replace_head(&model, NULL, MAX_CLASSES + 1), PITH_BAD_INPUT, "limit");
    assert_string_equal(model.class_names[1], "dog");
    assert_int_equal(find(&model, "head.bias")->count, 2);
    assert_near(root_mean_square(&model, "head.weight"), 0, 0);
    assert_memory_equal(model.weights.values, before.weights.values,
                        before.weights.floats * sizeof(float));
    model_free(&model);
    model_free(&before);
}

static void impossible_sizes_and_shapes_are_refused(void **state) {
    Model model;
    assert_fails(model_create("vit-x", 0, 0, 1, &model), PITH_BAD_OPTION, "vit-s16");
    assert_fails(model_create("vit-t16", 224, 200, 1, &model), PITH_BAD_OPTION, "192 or 208");
    assert_fails(model_create("vit-t16", -16, 0, 1, &model), PITH_BAD_OPTION, "16 or more");
    assert_fails(model_create("vit-t16", 1 << 30, 1 << 30, 1, &model), PITH_BAD_OPTION, "16384");
    VitShape shape = TINY;
    shape.heads = 4;
    assert_fails(model_from_shape(&shape, 8, 8, 1, &model), PITH_UNSUPPORTED, "heads' width is 8");
    shape.heads = 0;
    assert_fails(model_from_shape(&shape, 8, 8, 1, &model), PITH_UNSUPPORTED, "0 heads");
    shape.hidden = 40;
    assert_fails(model_from_shape(&shape, 8, 8, 1, &model), PITH_UNSUPPORTED, "multiples of 16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vit_s16_has_the_published_parameters),
        cmocka_unit_test(weights_follow_from_the_seed),
        cmocka_unit_test(a_new_head_is_zero_and_leaves_the_backbone),
        cmocka_unit_test(impossible_sizes_and_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
