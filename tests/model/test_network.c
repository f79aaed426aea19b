/* The whole ViT: that its parts are joined rightly, on the reference and on the fast back end. */
#include <math.h>

#include "base/numbers.h"
#include "model/network.h"
#include "support/check.h"
#include "support/tiny.h"

enum { IMAGES = 5, LOGITS = IMAGES * TINY_CLASSES };

static uint8_t pixels[IMAGES * TINY_BYTES];
static const int32_t labels[IMAGES] = {0, 1, 2, 1, 0};

typedef struct {
    Backend *backend;
    Model model;
    Network network;
} Rig;

static pith_wiring_options wired(pith_assign assign, pith_mask mask) {
    return (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, 20, 8, .mask = mask, .assign = assign,
                                 .dense_blocks = {true, 1}};
}

static void rig_open(Rig *rig, bool fast, pith_wiring_options wiring, int batch) {
    assert_ok(fast ? backend_open(PITH_DEVICE_CPU, PITH_PRECISION_FP32, &rig->backend)
                   : backend_open_reference(TYPE_F32, &rig->backend));
    tiny_model(1, &rig->model);
    assert_ok(wiring_apply(&rig->model, &wiring, 1));
    NetworkOptions options = {batch, .trains = true, .explains = true, .smoothing = 0.1F};
    assert_ok(network_create(rig->backend, &rig->model, &options, &rig->network));
}

static void rig_close(Rig *rig) {
    network_free(&rig->network);
    model_free(&rig->model);
    backend_close(rig->backend);
}

/* Returns the mean loss before the step. */
static double take_step(Rig *rig, double rate, int number) {
    float weights[IMAGES], losses[IMAGES];
    for (int i = 0; i < IMAGES; i++)
        weights[i] = 1.0F / IMAGES;
    AdamwStep step = adamw_step(rate, 0, 0, number);
    assert_ok(network_begin_step(&rig->network, &(Batch){IMAGES, pixels, labels, weights, losses},
                                 &step, NULL, (pith_progress){0}));
    assert_ok(network_end_step(&rig->network));
    double total = 0;
    for (int i = 0; i < IMAGES; i++)
        total += losses[i];
    return total / IMAGES;
}

static void predict_with(pith_wiring_options wiring, float *logits) {
    Rig rig;
    rig_open(&rig, true, wiring, IMAGES);
    assert_ok(network_predict(&rig.network, pixels, IMAGES, (Predictions){.logits = logits}));
    rig_close(&rig);
}

static double largest_difference(const float *a, const float *b, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabsf(a[i] - b[i]) <= largest ? largest : fabsf(a[i] - b[i]);
    return largest;
}

static void the_complete_graph_is_the_plain_vit(void **state) {
    float dense[LOGITS], logits[LOGITS];
    predict_with((pith_wiring_options){.graph = PITH_GRAPH_DENSE}, dense);
    for (pith_assign assign = PITH_ASSIGN_SHARED; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        pith_wiring_options wiring = wired(assign, PITH_MASK_EXCLUDE);
        predict_with(wiring, logits);
        assert_true(largest_difference(dense, logits, LOGITS) > 1e-3);
        wiring.core = wiring.nodes;
        predict_with(wiring, logits);
        assert_near(largest_difference(dense, logits, LOGITS), 0, 1e-5);
    }
}

/* After one step, AdamW's first moment is a tenth of the gradient. */
static void each_weights_gradient_matches_finite_differences(void **state) {
    Rig rig;
    rig_open(&rig, true, wired(PITH_ASSIGN_SHARED, PITH_MASK_EXCLUDE), IMAGES);
    take_step(&rig, 0, 1);
    const Weights *weights = &rig.model.weights;
    float *moments, *start;
    assert_non_null(moments = arena_allocate(&rig.model.arena, weights->floats, sizeof(float)));
    assert_non_null(start = arena_allocate(&rig.model.arena, weights->floats, sizeof(float)));
    memcpy(moments, rig.network.parameters.moments.memory, weights->floats * sizeof(float));
    memcpy(start, weights->values, weights->floats * sizeof(float));
    for (const Weight *weight = weights->list; weight < weights->list + weights->count; weight++) {
        double norm = 0, losses[2];
        for (size_t i = weight->offset; i < weight->offset + weight->count; i++)
            norm = hypot(norm, 10 * moments[i]);
        for (int side = 0; side < 2; side++) { /* along the gradient, the slope is its norm */
            memcpy(weights->values, start, weights->floats * sizeof(float));
            for (size_t i = weight->offset; i < weight->offset + weight->count; i++)
                weights->values[i] += (float)((side ? 0.01 : -0.01) * 10 * moments[i] / norm);
            parameters_upload(&rig.network.parameters);
            losses[side] = take_step(&rig, 0, 1);
        }
        assert_near((losses[1] - losses[0]) / 0.02, norm, 0.01 * norm + 5e-5);
    }
    rig_close(&rig);
}

/* The fast back end also runs other groups of images than the reference. */
static void fast_training_follows_the_reference(void **state) {
    for (pith_assign assign = PITH_ASSIGN_SHARED; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        Rig rigs[2];
        float logits[2][LOGITS], importance[2][IMAGES * TINY_PATCHES];
        pith_mask mask = assign == PITH_ASSIGN_SHARED ? PITH_MASK_MULTIPLY : PITH_MASK_EXCLUDE;
        for (int fast = 0; fast < 2; fast++) {
            rig_open(&rigs[fast], fast, wired(assign, mask), fast ? 2 : IMAGES);
            double first = take_step(&rigs[fast], 3e-4, 1);
            assert_true(take_step(&rigs[fast], 3e-4, 2) < first);
            assert_ok(network_predict(&rigs[fast].network, pixels, IMAGES,
                                      (Predictions){logits[fast], NULL, importance[fast]}));
            rig_close(&rigs[fast]);
        }
        assert_near(largest_difference(logits[0], logits[1], LOGITS), 0, 1e-4);
        assert_near(largest_difference(importance[0], importance[1], COUNT_OF(importance[0])), 0,
                    1e-5);
    }
}

/* If a label reached the ranking, training's loss would not be that of prediction's logits. */
static void labels_do_not_reach_an_images_ranking(void **state) {
    Rig rig;
    float logits[IMAGES][TINY_CLASSES];
    rig_open(&rig, true, wired(PITH_ASSIGN_GRADIENT, PITH_MASK_EXCLUDE), IMAGES);
    assert_ok(network_predict(&rig.network, pixels, IMAGES, (Predictions){.logits = logits[0]}));
    double loss = 0;
    for (int i = 0; i < IMAGES; i++) {
        double sum = 0, mean = 0;
        for (int c = 0; c < TINY_CLASSES; c++) {
            sum += expf(logits[i][c]);
            mean += logits[i][c] / TINY_CLASSES;
        }
        loss += (log(sum) - 0.9 * logits[i][labels[i]] - 0.1 * mean) / IMAGES;
    }
    assert_near(take_step(&rig, 0, 1), loss, 1e-6);
    rig_close(&rig);
}

int main(void) {
    Random random = random_stream(1, "test", 0, 0);
    for (int i = 0; i < IMAGES; i++)
        tiny_image(&random, labels[i], pixels + i * TINY_BYTES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_complete_graph_is_the_plain_vit),
        cmocka_unit_test(each_weights_gradient_matches_finite_differences),
        cmocka_unit_test(fast_training_follows_the_reference),
        cmocka_unit_test(labels_do_not_reach_an_images_ranking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
