#include "model/redraw.h"

#include <math.h>

#include "base/random.h"
#include "base/threads.h"

/* A weight that shares its input with no other output is in no core. */
enum { LEAST_VERTICES = 2 };

size_t layer_hypergraphs(const LayerWeights *layer) {
    return layer_slides(layer) ? (size_t)layer->outputs * (size_t)layer->inputs : 1;
}

SignedWeights layer_hypergraph(const LayerWeights *layer, size_t index, float sign) {
    if (!layer_slides(layer))
        return (SignedWeights){layer->values, layer->outputs, layer_fan_in(layer), .sign = sign};
    return (SignedWeights){layer->values + index * (size_t)layer->height * (size_t)layer->width,
                           layer->height, layer->width, .sign = sign};
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static pith_status find_mean_core(const LayerWeights *layer, const SignedWeights *filter,
                                  double *mean) {
    Arena arena = {0};
    double *cores;
    const size_t positions = (size_t)layer->down * (size_t)layer->across;
    TRY_NEW(&arena, cores, positions);
    const pith_status status =
        hypercores_of_filter(filter, layer->down, layer->across, LEAST_VERTICES, cores);
    *mean = sum_of(cores, positions) / (double)positions;
    arena_free(&arena);
    return status;
}

typedef struct {
    const LayerWeights *layer;
    double *positive, *negative;
} CoreSearch;

/* Each hypergraph is two tasks, one for each sign. */
static pith_status find_cores(void *context, int task) {
    const CoreSearch *search = context;
    const LayerWeights *layer = search->layer;
    const SignedWeights graph = layer_hypergraph(layer, (size_t)task / 2, task % 2 ? -1 : 1);
    double *cores = (task % 2 ? search->negative : search->positive) + task / 2;
    return layer_slides(layer) ? find_mean_core(layer, &graph, cores)
                               : hypercores_of_matrix(&graph, LEAST_VERTICES, cores);
}

/* Puts in each weight's place the mean that it is to be drawn around. */
static void write_dense_means(const LayerWeights *layer, const pith_redrawn *cores, bool equal) {
    const double positives = sum_of(cores->positive, cores->count);
    const double negatives = sum_of(cores->negative, cores->count);
    const size_t columns = (size_t)layer_fan_in(layer);
    for (int output = 0; output < layer->outputs; output++) {
        double above = positives > 0 ? cores->positive[output] / positives : 0;
        double below = negatives > 0 ? cores->negative[output] / negatives : 0;
        if (equal)
            above = below = 1.0 / layer->outputs;
        const float means[] = {(float)-below, (float)above};
        float *row = layer->values + (size_t)output * columns;
        for (size_t i = 0; i < columns; i++)
            row[i] = means[row[i] >= 0];
    }
}

static void write_filter_means(const LayerWeights *layer, const pith_redrawn *cores) {
    const size_t taps = (size_t)layer->height * (size_t)layer->width;
    for (size_t filter = 0; filter < cores->count; filter++) {
        const double above = cores->positive[filter], below = cores->negative[filter];
        const double larger = above > below ? above : below > above ? -below : 0;
        for (size_t tap = 0; tap < taps; tap++)
            layer->values[filter * taps + tap] = (float)(larger / (double)taps);
    }
}

/* Box and Muller's method, two weights at a time. */
static void draw_row(Random random, float deviation, bool centred, float *row, int count) {
    for (int i = 0; i < count; i += 2) {
        const uint64_t bits = random_bits(&random);
        const float radius = deviation * sqrtf(-2 * logf((float)((bits >> 32) + 1) * 0x1p-32F));
        const float angle = (float)(uint32_t)bits * (0x1p-31F * (float)M_PI);
        const float noise[] = {radius * cosf(angle), radius * sinf(angle)};
        for (int j = i; j < i + 2 && j < count; j++)
            row[j] = (centred ? 0 : row[j]) + noise[j - i];
    }
}

typedef enum { DRAW_FIRST, DRAW_AGAIN } Occasion;

typedef struct {
    const LayerWeights *layer;
    double deviation;
    bool centred; /* around 0, and not around each weight as it is */
    uint64_t seed;
    Occasion occasion;
} Drawing;

static void draw_output(const void *context, int output, int thread) {
    const Drawing *d = context;
    const int columns = layer_fan_in(d->layer);
    draw_row(random_stream(d->seed, d->layer->name, 1 + d->occasion, (uint64_t)output),
             (float)d->deviation, d->centred, d->layer->values + (size_t)output * (size_t)columns,
             columns);
}

static void draw(const LayerWeights *layer, double deviation, bool centred, uint64_t seed,
                 Occasion occasion) {
    threads_for(layer->outputs, draw_output, &(Drawing){layer, deviation, centred, seed, occasion});
}

static double he_deviation(const LayerWeights *layer) {
    return sqrt(2.0 / layer_fan_in(layer));
}

void layer_draw_he(const LayerWeights *layer, uint64_t seed) {
    draw(layer, he_deviation(layer), true, seed, DRAW_FIRST);
}

void layer_draw_glorot(const LayerWeights *layer, uint64_t seed) {
    const double fan_out = (double)layer->outputs * layer->height * layer->width;
    draw(layer, sqrt(2 / (layer_fan_in(layer) + fan_out)), true, seed, DRAW_FIRST);
}

pith_status layer_redraw(Arena *arena, const LayerWeights *layer,
                         const pith_redraw_options *options, uint64_t seed, pith_redrawn *result) {
    const bool slides = layer_slides(layer);
    const size_t count = slides ? layer_hypergraphs(layer) : (size_t)layer->outputs;
    double *positive, *negative;
    TRY_NEW(arena, positive, count);
    TRY_NEW(arena, negative, count);
    TRY(threads_try_each(2 * (int)layer_hypergraphs(layer), find_cores,
                         &(CoreSearch){layer, positive, negative}));
    const bool as_he = slides || options->variance == PITH_VARIANCE_HE;
    *result = (pith_redrawn){
        layer->name,          .is_convolution = slides,
        .positive = positive, .negative = negative,
        .count = count,       .deviation = as_he ? he_deviation(layer) : M_SQRT2 / layer->outputs};
    if (slides)
        write_filter_means(layer, result);
    else
        write_dense_means(layer, result, options->control == PITH_CONTROL_EQUAL_CORES);
    draw(layer, result->deviation, options->control == PITH_CONTROL_ZERO_MEANS, seed, DRAW_AGAIN);
    return PITH_OK;
}
