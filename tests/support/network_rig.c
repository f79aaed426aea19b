#include "support/network_rig.h"

#include <math.h>

#include "base/numbers.h"
#include "support/check.h"

pith_wiring_options rig_wiring(pith_assign assign, pith_mask mask) {
    return (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, 20, 8, .mask = mask, .assign = assign,
                                 .dense_blocks = {true, 1}};
}

void network_rig_open(NetworkRig *rig, bool fast, pith_wiring_options wiring, Pooling pooling,
                      int batch) {
    Random random = random_stream(1, "test", 0, 0);
    for (int i = 0; i < RIG_IMAGES; i++) {
        rig->labels[i] = MIN(i, RIG_IMAGES - 1 - i);
        tiny_image(&random, rig->labels[i], rig->pixels + i * TINY_BYTES);
    }
    assert_ok(fast ? backend_open(PITH_DEVICE_CPU, PITH_PRECISION_FP32, &rig->backend)
                   : backend_open_reference(TYPE_F32, &rig->backend));
    tiny_model(1, &rig->model);
    rig->model.shape.pooling = pooling;
    assert_ok(wiring_apply(&rig->model, &wiring, 1, NULL));
    NetworkOptions options = {batch, .trains = true, .explains = true, .smoothing = 0.1F};
    assert_ok(network_create(rig->backend, &rig->model, &options, &rig->network));
}

void network_rig_close(NetworkRig *rig) {
    network_free(&rig->network);
    model_free(&rig->model);
    backend_close(rig->backend);
}

double network_rig_step(NetworkRig *rig, double rate, int number) {
    float weights[RIG_IMAGES], losses[RIG_IMAGES];
    for (int i = 0; i < RIG_IMAGES; i++)
        weights[i] = 1.0F / RIG_IMAGES;
    OptimiserStep step = adamw_step(rate, 0, 0, number);
    const Batch batch = {RIG_IMAGES, rig->pixels, rig->labels, weights, .losses = losses};
    assert_ok(network_begin_step(&rig->network, &batch, &step, NULL, (pith_progress){0}));
    assert_ok(network_end_step(&rig->network));
    double total = 0;
    for (int i = 0; i < RIG_IMAGES; i++)
        total += losses[i];
    return total / RIG_IMAGES;
}

double largest_difference(const float *a, const float *b, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabsf(a[i] - b[i]) <= largest ? largest : fabsf(a[i] - b[i]);
    return largest;
}

void assert_fast_follows_reference(pith_wiring_options wiring, Pooling pooling) {
    float logits[2][RIG_LOGITS], importance[2][RIG_IMAGES * TINY_PATCHES];
    for (int fast = 0; fast < 2; fast++) {
        NetworkRig rig;
        network_rig_open(&rig, fast, wiring, pooling, fast ? 2 : RIG_IMAGES);
        double first = network_rig_step(&rig, 3e-4, 1);
        assert_true(network_rig_step(&rig, 3e-4, 2) < first);
        assert_ok(network_predict(&rig.network, rig.pixels, RIG_IMAGES,
                                  (Predictions){logits[fast], .importance = importance[fast]}));
        network_rig_close(&rig);
    }
    assert_near(largest_difference(logits[0], logits[1], RIG_LOGITS), 0, 1e-4);
    assert_near(largest_difference(importance[0], importance[1], COUNT_OF(importance[0])), 0, 1e-5);
}
