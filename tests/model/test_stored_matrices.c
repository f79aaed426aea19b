/* Models whose matrices stay in their file. */
#include <math.h>
#include <unistd.h>

#include "model/checkpoint.h"
#include "model/network.h"
#include "pith/model.h"
#include "support/check.h"
#include "support/tiny.h"

typedef struct {
    float logits[TINY_CLASSES], importance[TINY_PATCHES];
} Answer;

static Answer answer_of(Backend *backend, Model *model, bool explains) {
    Answer answer = {0};
    Network network;
    uint8_t pixels[TINY_BYTES];
    Random random = random_stream(1, "image", 0, 0);
    tiny_image(&random, 0, pixels);
    assert_ok(network_create(backend, model, &(NetworkOptions){1, .explains = explains}, &network));
    Predictions out = {answer.logits, .importance = explains ? answer.importance : NULL};
    assert_ok(network_predict(&network, pixels, 1, out));
    network_free(&network);
    return answer;
}

static void they_give_the_same_answers_after_the_file_is_replaced(void **state) {
    const char *folder = scratch_path("replaced");
    Model whole, stored, other;
    tiny_model(1, &whole);
    tiny_model(2, &other);
    assert_ok(model_save(&whole, folder));
    assert_ok(model_load_to_run(folder, 0, 0, NULL, &stored));
    assert_ok(model_save(&other, folder));

    Backend *backends[2];
    assert_ok(backend_open(PITH_DEVICE_CPU, PITH_PRECISION_AUTO, &backends[0]));
    assert_ok(backend_open_reference(TYPE_F32, &backends[1]));
    const Weight *matrix = weights_find(&stored.weights, "blocks.0.attn.qkv.weight");
    for (int i = 0; i < 4; i++) {
        Answer expected = answer_of(backends[i / 2], &whole, i % 2);
        Answer actual = answer_of(backends[i / 2], &stored, i % 2);
        assert_memory_equal(&expected, &actual, sizeof actual);
        bool is_reference = i / 2; /* which reads the values, and no packed copy */
        assert_int_equal(*weight_values(&stored.weights, matrix) != 0, is_reference);
    }
    backend_close(backends[0]);
    backend_close(backends[1]);
    model_free(&whole);
    model_free(&stored);
    model_free(&other);
}

static void one_that_holds_nan_is_refused_on_opening(void **state) {
    Model model;
    tiny_model(1, &model);
    *weight_values(&model.weights, weights_find(&model.weights, "blocks.0.mlp.fc1.weight")) = NAN;
    pith_model_options options = {.from = scratch_path("damaged")};
    assert_ok(model_save(&model, options.from));
    model_free(&model);
    pith_model *handle;
    assert_fails(pith_model_open(&options, &(pith_runtime){0}, 0, &handle), PITH_BAD_INPUT,
                 "fc1.weight holds NaN");
}

static void a_file_that_is_cut_short_meanwhile_is_an_error(void **state) {
    Model model;
    tiny_model(1, &model);
    assert_ok(model_save(&model, scratch_path("cut")));
    model_free(&model);
    assert_ok(model_load_to_run(scratch_path("cut"), 0, 0, NULL, &model));
    assert_int_equal(truncate(scratch_path("cut/model.safetensors"), 0), 0);
    assert_fails(weights_read_stored(&model.weights), PITH_IO_ERROR, "cut short");
    model_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_give_the_same_answers_after_the_file_is_replaced),
        cmocka_unit_test(one_that_holds_nan_is_refused_on_opening),
        cmocka_unit_test(a_file_that_is_cut_short_meanwhile_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
