/* Random weights, as timm's VisionTransformer draws them. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "model/architecture.h"

enum { DEFAULT_SIZE = 224, NORMALS = 1 << 16 };

/* Picking from a table of normal draws is far quicker than drawing each weight. The table
 * is symmetric, so its mean is exactly 0. */
static void fill_normals(float *normals, uint64_t seed) {
    Random random = random_stream(seed, "normals", 0, 0);
    for (int i = 0; i < NORMALS; i += 2) {
        normals[i] = (float)random_normal(&random);
        normals[i + 1] = -normals[i];
    }
}

static void draw_normal(Random *random, const float *normals, float deviation, float *values,
                        size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++, bits /= NORMALS) {
        if (i % 4 == 0)
            bits = random_bits(random);
        values[i] = deviation * normals[bits % NORMALS];
    }
}

static void draw_weight(const Model *model, const Weight *weight, const float *normals,
                        uint64_t seed) {
    float *values = weight_values(&model->weights, weight);
    Random random = random_stream(seed, weight->name, 0, 0);
    if (strstr(weight->name, "patch_embed.")) { /* keeps PyTorch's default for a convolution */
        const double bound = 1 / (sqrt(3) * model->shape.patch);
        for (size_t i = 0; i < weight->count; i++)
            values[i] = (float)(bound * (2 * random_uniform(&random) - 1));
    } else if (weight->role == WEIGHT_GAIN) {
        for (size_t i = 0; i < weight->count; i++)
            values[i] = 1;
    } else if (weight->role != WEIGHT_BIAS) {
        /* timm truncates at 2, which is a hundred deviations away. */
        const float deviation = strcmp(weight->name, "cls_token") == 0 ? 1e-6F : 0.02F;
        draw_normal(&random, normals, deviation, values, weight->count);
    }
}

static pith_status draw_weights(Model *model, uint64_t seed) {
    Arena arena = {0};
    float *normals;
    TRY_NEW(&arena, normals, NORMALS);
    fill_normals(normals, seed);
    for (int i = 0; i < model->weights.count; i++)
        draw_weight(model, &model->weights.list[i], normals, seed);
    arena_free(&arena);
    return PITH_OK;
}

static pith_status create(const char *origin, const VitShape *shape, int height, int width,
                          uint64_t seed, Model *model) {
    *model = (Model){
        .shape = *shape,
        .fit = {.height = height ? height : DEFAULT_SIZE,
                .width = width ? width : DEFAULT_SIZE,
                .filter = FILTER_BICUBIC,
                .mode = FIT_SQUASH,
                .crop_share = 1},
        .mean = {0.5F, 0.5F, 0.5F},
        .deviation = {0.5F, 0.5F, 0.5F},
        .origin = origin,
    };
    pith_status status = architecture_allocate(model);
    if (status == PITH_OK)
        status = draw_weights(model, seed);
    if (status != PITH_OK)
        model_free(model);
    return status;
}

pith_status model_from_shape(const VitShape *shape, int height, int width, uint64_t seed,
                             Model *model) {
    return create("vit", shape, height, width, seed, model);
}

pith_status model_create(const char *arch, int height, int width, uint64_t seed, Model *model) {
    static const struct {
        const char *name;
        int heads;
    } named[] = {{"vit-t16", 3}, {"vit-s16", 6}, {"vit-b16", 12}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcmp(arch, named[i].name) != 0)
            continue;
        const VitShape shape = {.patch = 16,
                                .width = 64 * named[i].heads,
                                .depth = 12,
                                .heads = named[i].heads,
                                .hidden = 4 * 64 * named[i].heads,
                                .norm_epsilon = 1e-6F,
                                .antialiased_positions = true};
        return create(named[i].name, &shape, height, width, seed, model);
    }
    *model = (Model){0};
    return FAIL(PITH_BAD_OPTION, "--arch %s: no such architecture; use vit-t16, vit-s16 or vit-b16",
                arch);
}
