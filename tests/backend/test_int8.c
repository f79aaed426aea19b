/* The inputs that 8 bits find hardest, on each variant that this CPU can run. */
#include <math.h>

#include "backend/cpu/cpu.h"
#include "base/threads.h"
#include "support/check.h"
#include "support/op_cases.h"

enum { ROWS = 48, WIDTH = 384 };

typedef float Square[ROWS][WIDTH];

typedef struct {
    Square x, weights;
    double y[ROWS][ROWS], exact[ROWS][ROWS];
} Layer;

static void run_layer(Backend *backend, Layer *layer) {
    Rig *rig = op_case_rig(&(OpCase){OP_LINEAR, 1, ROWS, WIDTH, ROWS, FORWARD_ONLY, 0}, backend);
    const Op *op = &rig->ops[0];
    const ElementType type = backend->activations;
    void *x = rig_find(rig, op->in[0]->data)->start;
    for (size_t i = 0; i < (size_t)ROWS * WIDTH; i++)
        element_set(x, type, i, layer->x[i / WIDTH][i % WIDTH]);
    memcpy(rig_find(rig, op->parameters[LINEAR_WEIGHT]->value)->start, layer->weights,
           sizeof(Square));
    rig_fill(rig, op->parameters[LINEAR_BIAS]->value, 0, 0);
    rig_reset(rig);
    rig_run(rig);
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < ROWS; j++) {
            layer->y[i][j] = element_get(op->out[0]->data, type, i * ROWS + j);
            layer->exact[i][j] = 0;
            for (size_t k = 0; k < WIDTH; k++)
                layer->exact[i][j] += element_get(x, type, i * WIDTH + k) * layer->weights[j][k];
        }
    rig_free(rig);
}

static void on_each_backend(void (*test)(Backend *, const void *), const void *context) {
    assert_ok(threads_use(1));
    int checked = 0;
    for (int variant = 0; variant < cpu_variant_count(); variant++) {
        Backend *backend;
        if (cpu_open_variant(variant, &backend) != PITH_OK)
            continue;
        if (backend->quantises) {
            test(backend, context);
            checked++;
        }
        backend_close(backend);
    }
    assert_int_not_equal(checked, 0);
}

typedef struct {
    Layer *layer;
    void (*check)(const Layer *);
} Trial;

static void try_layer(Backend *backend, const void *context) {
    const Trial *trial = context;
    run_layer(backend, trial->layer);
    trial->check(trial->layer);
}

static void on_each_variant(Layer *layer, void (*check)(const Layer *)) {
    on_each_backend(try_layer, &(Trial){layer, check});
}

static void fill_normally(Layer *layer) {
    Random random = random_stream(1, "test", 0, 0);
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < WIDTH; k++) {
            layer->x[i][k] = (float)random_normal(&random);
            layer->weights[i][k] = (float)random_normal(&random);
        }
}

static void check_diagonal(const Layer *layer) {
    for (int i = 0; i < ROWS; i++)
        assert_near(layer->y[i][i] / layer->exact[i][i], 1, 0.025);
}

/* A row that meets its own multiple gives the largest sums that its scale allows. */
static void parallel_rows_neither_saturate_nor_wrap(void **state) {
    static Layer layer;
    fill_normally(&layer);
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < WIDTH; k++) {
            if (i < 32) /* runs of 1, 2, 4 ... ones, with long and short gaps */
                layer.x[i][k] = k % (64 << i / 8 % 2) < 1 << i % 8;
            layer.weights[i][k] = i / 16 % 2 ? -layer.x[i][k] : layer.x[i][k];
        }
    on_each_variant(&layer, check_diagonal);
}

static void check_whole(const Layer *layer) {
    double errors = 0, squares = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++) {
            errors += pow(layer->y[i][j] - layer->exact[i][j], 2);
            squares += pow(layer->exact[i][j], 2);
        }
    assert_near(sqrt(errors / squares), 0, 0.11);
}

/* Rounded as it is, a channel of 80 deviations would leave the others an error of 18%. */
static void an_outlier_channel_leaves_the_others_their_precision(void **state) {
    static Layer layer;
    fill_normally(&layer);
    for (int i = 0; i < ROWS; i++) {
        layer.x[i][77] = 80;
        layer.weights[i][77] = 0;
    }
    on_each_variant(&layer, check_whole);
}

static void check_odd_rows(const Layer *layer) {
    for (int j = 0; j < ROWS; j++) {
        assert_true(layer->y[0][j] == 0);
        assert_false(isfinite(layer->y[1][j]));
        assert_false(isfinite(layer->y[2][j]));
        assert_near(layer->y[3][j], layer->exact[3][j], 2);
    }
}

static void zeros_stay_zero_and_what_is_not_finite_shows(void **state) {
    static Layer layer;
    fill_normally(&layer);
    memset(layer.x[0], 0, sizeof layer.x[0]);
    layer.x[1][111] = NAN;
    layer.x[2][WIDTH - 1] = -INFINITY;
    on_each_variant(&layer, check_odd_rows);
}

/* Every element is 3, but for `odd` in one key. Equal rows give the largest sums of shorts. */
static void attend_evenly(Backend *backend, const void *odd) {
    enum { TOKENS = 1025, HEAD = 160, QUERIES = 3 };
    Rig *rig =
        op_case_rig(&(OpCase){OP_ATTENTION, 1, TOKENS, HEAD, 1, FORWARD_ONLY, QUERIES}, backend);
    const Op *op = &rig->ops[0];
    const float key = *(const float *)odd;
    void *qkv = rig_find(rig, op->in[0]->data)->start;
    for (size_t i = 0; i < (size_t)TOKENS * 3 * HEAD; i++)
        element_set(qkv, backend->activations, i, i == HEAD + 5 ? key : 3);
    rig_reset(rig);
    rig_run(rig);
    for (size_t i = 0; i < (size_t)QUERIES * HEAD; i++) {
        const float out = element_get(op->out[0]->data, backend->activations, i);
        if (isnan(key))
            assert_true(isnan(out));
        else
            assert_near(out, 3, 0.02);
    }
    rig_free(rig);
}

static void attention_does_not_overflow_on_long_rows_and_shows_nan(void **state) {
    on_each_backend(attend_evenly, &(float){3});
    on_each_backend(attend_evenly, &(float){NAN});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parallel_rows_neither_saturate_nor_wrap),
        cmocka_unit_test(an_outlier_channel_leaves_the_others_their_precision),
        cmocka_unit_test(zeros_stay_zero_and_what_is_not_finite_shows),
        cmocka_unit_test(attention_does_not_overflow_on_long_rows_and_shows_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
