/* Convolutional networks, MLPs and --init, through the public API. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "io/json.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"

static pith_epoch history[64];
static int calls_left; /* of the progress callback, before it cancels; negative: never */

static bool count_down(void *user, const pith_progress *progress) {
    return progress->epochs == 0 || calls_left-- != 0;
}

static void note_epoch(void *user, const pith_epoch *epoch) {
    history[epoch->epoch] = *epoch;
}

static pith_train_options small_run(const char *name, const char *arch) {
    return (pith_train_options){.data = tiny_data(),
                                .out = scratch_path("%s", name),
                                .model = {.arch = arch, .height = 16, .width = 16},
                                .epochs = 4,
                                .batch = 8,
                                .overwrite = true,
                                .on_epoch = note_epoch};
}

/* The result keeps only its numbers. */
static pith_status train(const pith_train_options *options, int calls, pith_train_result *numbers) {
    const pith_runtime runtime = {.threads = 1, .seed = 7, .monitor.progress = count_down};
    pith_train_result result;
    calls_left = calls;
    const pith_status status = pith_train(options, &runtime, &result);
    if (numbers)
        *numbers = result;
    pith_train_result_free(&result);
    return status;
}

static double root_mean_square(const char *folder, const char *name) {
    Model model;
    assert_ok(model_load(folder, 0, 0, NULL, &model));
    const Weight *weight = weights_find(&model.weights, name);
    double mean = 0;
    for (size_t i = 0; i < weight->count; i++)
        mean += pow(weight_values(&model.weights, weight)[i], 2) / (double)weight->count;
    model_free(&model);
    return sqrt(mean);
}

static void the_named_networks_have_their_known_sizes(void **state) {
    const struct {
        const char *arch;
        int64_t parameters;
    } cases[] = {{"lenet", 62006}, {"lenet-mnist", 21840}, {"mlp:7,5", 3073 * 7 + 8 * 5 + 6 * 10}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Model model;
        assert_ok(model_create(cases[i].arch, 0, 0, 1, &model));
        assert_ok(model_replace_head(&model, NULL, 10));
        assert_int_equal(weights_total(&model.weights), cases[i].parameters);
        model_free(&model);
    }
}

static void each_learns_and_predicts(void **state) {
    const char *const archs[] = {"lenet", "lenet-mnist:6,32,40", "mlp:32,9"};
    for (size_t i = 0; i < COUNT_OF(archs); i++) {
        pith_train_options options = small_run("learns", archs[i]);
        options.epochs = 12;
        pith_train_result result;
        assert_ok(train(&options, -1, &result));
        assert_true(history[12].loss < 0.7 * history[1].loss && result.test.accuracy > 0.7);

        pith_model *model;
        pith_model_options saved = {.from = options.out};
        const uint8_t grey[] = {9, 9, 9};
        float logits[2][8];
        assert_ok(pith_model_open(&saved, &(pith_runtime){.threads = 1}, 0, &model));
        for (int again = 0; again < 2; again++) /* dropout is for training only */
            assert_ok(pith_predict_images(model, &(pith_image){grey, 1, .width = 1}, 1,
                                          logits[again], NULL));
        assert_near(logits[0][0], logits[1][0], 0);
        pith_model_close(model);
        saved.height = saved.width = 20;
        assert_fails(pith_model_open(&saved, &(pith_runtime){0}, 0, &model), PITH_BAD_OPTION,
                     "fit 16x16 pixels only");
    }
}

static void each_method_leaves_its_variance(void **state) {
    pith_train_options options = small_run("drawn", "mlp:100,400");
    options.epochs = 2;
    options.learning_rate = 1e-30;
    const struct {
        pith_init_options init;
        double variance; /* of the second layer; a redraw's means are near 1/400 */
    } cases[] = {
        {{.method = PITH_INIT_DEFAULT}, 2.0 / 100},
        {{.method = PITH_INIT_GLOROT}, 2.0 / 500},
        {{.method = PITH_INIT_HCORE}, 3.0 / 400 / 400},
        {{PITH_INIT_HCORE, .pretrain = {true, 0}}, 3.0 / 400 / 400},
        {{.pretrain = {true, 0}}, 2.0 / 100},
        {{.redraw.control = PITH_CONTROL_ZERO_MEANS}, 2.0 / 400 / 400},
        {{.redraw.variance = PITH_VARIANCE_HE}, 2.0 / 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        options.init = cases[i].init;
        assert_ok(train(&options, -1, NULL));
        assert_near(root_mean_square(options.out, "fc2.weight") / sqrt(cases[i].variance), 1, 0.02);
    }
}

static void hcore_is_he_until_the_redraw_and_then_begins_again(void **state) {
    pith_train_options options = small_run("restart", "lenet");
    options.epochs = 6;
    assert_ok(train(&options, -1, NULL));
    const pith_epoch he = history[4];
    options.init =
        (pith_init_options){PITH_INIT_HCORE, {true, 4}, .redraw.scope = PITH_SCOPE_DENSE};
    options.patience = 1;
    pith_train_result result;
    assert_ok(train(&options, -1, &result));
    assert_near(history[4].loss, he.loss, 0);
    assert_true(history[5].loss > he.loss && history[5].learning_rate > he.learning_rate);
    assert_true(result.best_epoch > 4);
    json_t *cores;
    assert_ok(json_read(scratch_path("restart/cores.json"), &cores));
    const json_t *layers = json_object_get(cores, "layers");
    assert_int_equal(json_array_size(layers), 3);
    assert_int_equal(json_array_size(json_object_get(json_array_get(layers, 0), "negative")), 120);
    json_decref(cores);
    assert_true(is_file(scratch_path("restart/report-figures/cores-3.svg")));
    options.init = (pith_init_options){0};
    assert_ok(train(&options, -1, NULL));
    assert_false(is_file(scratch_path("restart/cores.json")));
}

/* With dropout and SGD, and stopped before, at and after the redraw. */
static void resuming_changes_nothing(void **state) {
    pith_train_options options = small_run("resumed", "lenet-mnist");
    options.recipe = PITH_RECIPE_POSTER;
    for (int pretrain = 0; pretrain <= 2; pretrain += 2) {
        options.init = (pith_init_options){PITH_INIT_HCORE, .pretrain = {true, pretrain}};
        assert_ok(train(&options, -1, NULL));
        const pith_epoch unbroken = history[4];
        assert_near(unbroken.learning_rate, 1e-3, 0);
        pith_train_options broken = options;
        broken.out = scratch_path("broken%d", pretrain);
        assert_fails(train(&broken, 0, NULL), PITH_CANCELLED, "");
        broken =
            (pith_train_options){options.data, broken.out, .resume = true, .on_epoch = note_epoch};
        history[4].loss = 0;
        for (int calls = 1; train(&broken, calls, NULL) == PITH_CANCELLED; calls++)
            assert_true(calls < 100);
        assert_near(history[4].loss, unbroken.loss, 0);
    }
}

static void expect_refusal(pith_train_options options, const char *text) {
    assert_fails(train(&options, -1, NULL), PITH_BAD_OPTION, text);
}

static void trained_weights_are_replaced_only_on_demand(void **state) {
    pith_train_options options = small_run("insists", NULL);
    options.model = (pith_model_options){.from = tiny_checkpoint()};
    options.epochs = 2;
    options.init.method = PITH_INIT_HCORE;
    expect_refusal(options, "--discard-weights");
    options.init.discard_weights = true;
    assert_ok(train(&options, -1, NULL));
    assert_true(is_file(scratch_path("insists/cores.json")));
}

static void wrong_options_are_named(void **state) {
    expect_refusal(small_run("no", "lenet:6,16"), "two convolutions, then");
    expect_refusal(small_run("no", "mlp:8,"), "as in mlp:256,128");
    expect_refusal(small_run("no", "mlp:1,1,1,1,1,1,1,1,1"), "1 to 8 dense layers");
    pith_train_options options = small_run("no", "lenet");
    options.model.height = 15;
    expect_refusal(options, "sides of 16 to");
    options = small_run("no", "mlp");
    options.init.redraw.scope = PITH_SCOPE_CONVOLUTIONS;
    expect_refusal(options, "mlp has none");
    options.init = (pith_init_options){.pretrain = {true, 4}};
    expect_refusal(options, "--pretrain 4");
    options.init = (pith_init_options){PITH_INIT_HCORE, .pretrain = {0}};
    options.epochs = 1;
    expect_refusal(options, "--epochs 2 or more");
    options.model.wiring.speedup = 2;
    expect_refusal(options, "no attention");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_named_networks_have_their_known_sizes),
        cmocka_unit_test(each_learns_and_predicts),
        cmocka_unit_test(each_method_leaves_its_variance),
        cmocka_unit_test(hcore_is_he_until_the_redraw_and_then_begins_again),
        cmocka_unit_test(resuming_changes_nothing),
        cmocka_unit_test(trained_weights_are_replaced_only_on_demand),
        cmocka_unit_test(wrong_options_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
