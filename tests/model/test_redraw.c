#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "model/redraw.h"
#include "support/check.h"

static Arena arena;

static LayerWeights trained(int outputs, int inputs, int side, uint64_t seed) {
    LayerWeights layer = {"layer", NULL, outputs, inputs, side, side, ASSUMED_PLANE, ASSUMED_PLANE};
    layer.values = arena_allocate(&arena, (size_t)outputs * layer_fan_in(&layer), sizeof(float));
    layer_draw_he(&layer, seed);
    return layer;
}

static float *copy_of(const LayerWeights *layer) {
    const size_t count = (size_t)layer->outputs * layer_fan_in(layer);
    return memcpy(arena_allocate(&arena, count, sizeof(float)), layer->values,
                  count * sizeof(float));
}

/* Within five standard errors of a normal distribution's first, second and fourth moments. */
static void assert_normal(const float *values, int count, double deviation) {
    double sums[3] = {0};
    for (int i = 0; i < count; i++) {
        const double z = values[i] / deviation;
        sums[0] += z;
        sums[1] += z * z;
        sums[2] += z * z * z * z;
    }
    assert_near(sums[0] / count, 0, 5 * sqrt(1.0 / count));
    assert_near(sums[1] / count, 1, 5 * sqrt(2.0 / count));
    assert_near(sums[2] / count, 3, 5 * sqrt(96.0 / count));
}

static void he_and_glorot_have_their_variances(void **state) {
    const LayerWeights layer = trained(200, 41, 3, 1);
    assert_normal(layer.values, 200 * 41 * 9, sqrt(2.0 / (41 * 9)));
    layer_draw_glorot(&layer, 2);
    assert_normal(layer.values, 200 * 41 * 9, sqrt(2.0 / (241 * 9)));
}

enum { OUTPUTS = 40, INPUTS = 3001 };

static void check_dense(pith_redraw_options options, double deviation) {
    const LayerWeights layer = trained(OUTPUTS, INPUTS, 1, 3);
    for (int i = 0; i < OUTPUTS * INPUTS; i++) /* so that the rows' cores differ */
        layer.values[i] *= (float)(1 + (layer.values[i] > 0 ? i / INPUTS : i / INPUTS % 4));
    const float *before = copy_of(&layer);
    double cores[2][OUTPUTS], totals[2] = {0};
    for (int negative = 0; negative < 2; negative++) {
        const pith_weight_matrix matrix = {before, OUTPUTS, INPUTS, .negative = negative};
        assert_ok(pith_matrix_hypercores(&matrix, 2, cores[negative]));
        for (int row = 0; row < OUTPUTS; row++) {
            if (options.control == PITH_CONTROL_EQUAL_CORES)
                cores[negative][row] = 1;
            totals[negative] += cores[negative][row];
        }
    }
    pith_redrawn result;
    assert_ok(layer_redraw(&arena, &layer, &options, 4, &result));
    for (int row = 0; row < OUTPUTS; row++) {
        float *noise = layer.values + row * INPUTS;
        double along_sign = 0;
        for (int i = 0; i < INPUTS; i++) {
            const int negative = before[row * INPUTS + i] < 0, sign = 1 - 2 * negative;
            if (options.control != PITH_CONTROL_ZERO_MEANS)
                noise[i] -= (float)(sign * cores[negative][row] / totals[negative]);
            along_sign += (double)sign * noise[i] / INPUTS;
        }
        assert_near(along_sign, 0, 5 * deviation / sqrt(INPUTS));
    }
    assert_normal(layer.values, OUTPUTS * INPUTS, deviation);
}

static void a_dense_layer_has_the_stated_means_and_variance(void **state) {
    check_dense((pith_redraw_options){0}, sqrt(2) / OUTPUTS);
    check_dense((pith_redraw_options){.variance = PITH_VARIANCE_HE}, sqrt(2.0 / INPUTS));
    check_dense((pith_redraw_options){.control = PITH_CONTROL_EQUAL_CORES}, sqrt(2) / OUTPUTS);
    check_dense((pith_redraw_options){.control = PITH_CONTROL_ZERO_MEANS}, sqrt(2) / OUTPUTS);
}

/* With the same seed the noise is the same, so the control tells the means exactly. */
static float *means_of(LayerWeights layer, pith_redrawn *result) {
    LayerWeights control = layer;
    control.values = copy_of(&layer);
    assert_ok(layer_redraw(&arena, &control,
                           &(pith_redraw_options){.control = PITH_CONTROL_ZERO_MEANS}, 5, result));
    assert_ok(layer_redraw(&arena, &layer, &(pith_redraw_options){0}, 5, result));
    for (int i = 0; i < layer.outputs * layer_fan_in(&layer); i++)
        layer.values[i] -= control.values[i];
    return layer.values;
}

/* Three outputs of a 1 x 2 filter share two inputs, and their core number is the smaller tap. */
static void a_filter_takes_the_sign_of_its_stronger_graph(void **state) {
    float taps[] = {2, 3, -4, -5, 1, -1};
    pith_redrawn result;
    const float *means = means_of((LayerWeights){"layer", taps, 3, 1, 1, 2, 1, 3}, &result);
    assert_near(result.positive[0], 2, 0);
    assert_near(result.negative[1], 4, 0);
    for (int i = 0; i < 6; i++)
        assert_near(means[i], ((double[]){1, -2, 0})[i / 2], 1e-6);
}

static void a_layer_without_cores_is_drawn_around_zero(void **state) {
    float diagonal[] = {1, 0, 0, -1};
    pith_redrawn result;
    const float *means = means_of((LayerWeights){"layer", diagonal, 2, 2, 1, .width = 1}, &result);
    for (int i = 0; i < 4; i++)
        assert_near(means[i], 0, 0);
}

/* The poster's proposition. */
static void symmetric_weights_give_centred_means(void **state) {
    for (int side = 1; side <= 3; side += 2) {
        const LayerWeights layer = trained(50, 60, side, 6);
        pith_redrawn result;
        const float *means = means_of(layer, &result);
        double sum = 0, squares = 0;
        for (int i = 0; i < 50 * 60; i++) {
            const double mean = means[i * side * side];
            sum += mean;
            squares += mean * mean;
        }
        assert_true(squares > 0);
        assert_near(sum, 0, 4 * sqrt(squares));
    }
}

static void threads_change_nothing(void **state) {
    LayerWeights layers[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(threads_use(1 + 2 * i));
        layers[i] = trained(7, 5, 3, 7);
        assert_ok(
            layer_redraw(&arena, &layers[i], &(pith_redraw_options){0}, 8, &(pith_redrawn){0}));
    }
    assert_memory_equal(layers[0].values, layers[1].values, sizeof(float[7 * 5 * 9]));
}

static int free_arena(void **state) {
    arena_free(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(he_and_glorot_have_their_variances),
        cmocka_unit_test(a_dense_layer_has_the_stated_means_and_variance),
        cmocka_unit_test(a_filter_takes_the_sign_of_its_stronger_graph),
        cmocka_unit_test(a_layer_without_cores_is_drawn_around_zero),
        cmocka_unit_test(symmetric_weights_give_centred_means),
        cmocka_unit_test(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
