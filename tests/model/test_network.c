/* The whole ViT: that its parts are joined rightly, on the reference and on the fast back end. */
#include <math.h>

#include "support/check.h"
#include "support/network_rig.h"

static void predict_with(pith_wiring_options wiring, float *logits) {
    NetworkRig rig;
    network_rig_open(&rig, true, wiring, POOLING_CLASS, RIG_IMAGES);
    assert_ok(
        network_predict(&rig.network, rig.pixels, RIG_IMAGES, (Predictions){.logits = logits}));
    network_rig_close(&rig);
}

static void the_complete_graph_is_the_plain_vit(void **state) {
    float dense[RIG_LOGITS], logits[RIG_LOGITS];
    predict_with((pith_wiring_options){.graph = PITH_GRAPH_DENSE}, dense);
    for (pith_assign assign = PITH_ASSIGN_SHARED; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        pith_wiring_options wiring = rig_wiring(assign, PITH_MASK_EXCLUDE);
        predict_with(wiring, logits);
        assert_true(largest_difference(dense, logits, RIG_LOGITS) > 1e-3);
        wiring.core = wiring.nodes;
        predict_with(wiring, logits);
        assert_near(largest_difference(dense, logits, RIG_LOGITS), 0, 1e-5);
    }
}

static void an_images_logits_do_not_depend_on_its_batch(void **state) {
    NetworkRig rig;
    float together[RIG_IMAGES][TINY_CLASSES], alone[TINY_CLASSES];
    network_rig_open(&rig, true, rig_wiring(PITH_ASSIGN_ATTENTION, PITH_MASK_EXCLUDE),
                     POOLING_CLASS, RIG_IMAGES);
    assert_ok(network_predict(&rig.network, rig.pixels, RIG_IMAGES,
                              (Predictions){.logits = together[0]}));
    for (size_t i = 0; i < RIG_IMAGES; i++) {
        const uint8_t *pixels = (const uint8_t *)rig.pixels + i * TINY_BYTES;
        assert_ok(network_predict(&rig.network, pixels, 1, (Predictions){.logits = alone}));
        assert_memory_equal(alone, together[i], sizeof alone);
    }
    network_rig_close(&rig);
}

/* After one step, AdamW's first moment is a tenth of the gradient. */
static void each_weights_gradient_matches_finite_differences(void **state) {
    NetworkRig rig;
    network_rig_open(&rig, true, rig_wiring(PITH_ASSIGN_SHARED, PITH_MASK_EXCLUDE), POOLING_CLASS,
                     RIG_IMAGES);
    network_rig_step(&rig, 0, 1);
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
            losses[side] = network_rig_step(&rig, 0, 1);
        }
        assert_near((losses[1] - losses[0]) / 0.02, norm, 0.01 * norm + 5e-5);
    }
    network_rig_close(&rig);
}

static void fast_training_follows_the_reference(void **state) {
    for (pith_assign assign = PITH_ASSIGN_SHARED; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        pith_mask mask = assign == PITH_ASSIGN_SHARED ? PITH_MASK_MULTIPLY : PITH_MASK_EXCLUDE;
        assert_fast_follows_reference(rig_wiring(assign, mask), POOLING_CLASS);
    }
}

/* If a label reached the ranking, training's loss would not be that of prediction's logits. */
static void labels_do_not_reach_an_images_ranking(void **state) {
    NetworkRig rig;
    float logits[RIG_IMAGES][TINY_CLASSES];
    network_rig_open(&rig, true, rig_wiring(PITH_ASSIGN_GRADIENT, PITH_MASK_EXCLUDE), POOLING_CLASS,
                     RIG_IMAGES);
    assert_ok(
        network_predict(&rig.network, rig.pixels, RIG_IMAGES, (Predictions){.logits = logits[0]}));
    double loss = 0;
    for (int i = 0; i < RIG_IMAGES; i++) {
        double sum = 0, mean = 0;
        for (int c = 0; c < TINY_CLASSES; c++) {
            sum += expf(logits[i][c]);
            mean += logits[i][c] / TINY_CLASSES;
        }
        loss += (log(sum) - 0.9 * logits[i][rig.labels[i]] - 0.1 * mean) / RIG_IMAGES;
    }
    assert_near(network_rig_step(&rig, 0, 1), loss, 1e-6);
    network_rig_close(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_complete_graph_is_the_plain_vit),
        cmocka_unit_test(an_images_logits_do_not_depend_on_its_batch),
        cmocka_unit_test(each_weights_gradient_matches_finite_differences),
        cmocka_unit_test(fast_training_follows_the_reference),
        cmocka_unit_test(labels_do_not_reach_an_images_ranking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
