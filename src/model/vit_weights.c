/* Which weights a ViT has, and drawing them as timm's VisionTransformer does. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "model/vit.h"

enum { DEFAULT_SIZE = 224, NORMALS = 1 << 16 };
enum { MAX_PATCH_SIDE = 64, MAX_HIDDEN = 8 * MAX_WIDTH };

static void declare_block(Declarer *to, const VitShape *shape) {
    const int width = shape->width;
    const Axes vector = {1, {width}};
    declare_module(to, "norm1", WEIGHT_GAIN, vector);
    declare_module(to, "attn.qkv", WEIGHT_MATRIX, (Axes){2, {3 * width, width}});
    declare_module(to, "attn.proj", WEIGHT_MATRIX, (Axes){2, {width, width}});
    if (shape->layer_scale)
        declare(to, "ls1", ".gamma", WEIGHT_GAIN, vector);
    declare_module(to, "norm2", WEIGHT_GAIN, vector);
    declare_module(to, "mlp.fc1", WEIGHT_MATRIX, (Axes){2, {shape->hidden, width}});
    declare_module(to, "mlp.fc2", WEIGHT_MATRIX, (Axes){2, {width, shape->hidden}});
    if (shape->layer_scale)
        declare(to, "ls2", ".gamma", WEIGHT_GAIN, vector);
}

void vit_declare(Declarer *to, const Model *model) {
    const VitShape *shape = &model->shape;
    const int width = shape->width;
    declare(to, "cls_token", "", WEIGHT_EMBEDDING, (Axes){3, {1, 1, width}});
    declare(to, "pos_embed", "", WEIGHT_EMBEDDING, (Axes){3, {1, model_patches(model) + 1, width}});
    declare_module(to, "patch_embed.proj", WEIGHT_MATRIX,
                   (Axes){4, {width, 3, shape->patch, shape->patch}});
    for (to->layer = 1; to->layer <= shape->depth; to->layer++) {
        snprintf(to->prefix, sizeof to->prefix, "blocks.%d.", to->layer - 1);
        declare_block(to, shape);
    }
    to->prefix[0] = '\0';
    declare_module(to, "norm", WEIGHT_GAIN, (Axes){1, {width}});
}

pith_status vit_check_shape(const Model *model, const char *source) {
    const VitShape *shape = &model->shape;
    TRY(check_extent(source, "patch size", shape->patch, 1, MAX_PATCH_SIDE));
    TRY(check_extent(source, "depth", shape->depth, 1, MAX_DEPTH));
    TRY(check_extent(source, "width", shape->width, WIDTH_MULTIPLE, MAX_WIDTH));
    TRY(check_extent(source, "MLP's width", shape->hidden, WIDTH_MULTIPLE, MAX_HIDDEN));
    if (shape->heads < 1 || shape->width % shape->heads)
        return FAIL(PITH_UNSUPPORTED, "%s: %d heads do not divide a width of %d; use another model",
                    source, shape->heads, shape->width);
    if (!(shape->norm_epsilon > 0 && shape->norm_epsilon < 1))
        return FAIL(PITH_UNSUPPORTED, "%s: its LayerNorm's epsilon, %g, is not between 0 and 1",
                    source, shape->norm_epsilon);
    return check_extent(source, "heads' width", shape->width / shape->heads, WIDTH_MULTIPLE,
                        MAX_HEAD_WIDTH);
}

static pith_status check_side(int side, int patch) {
    if (side < patch)
        return FAIL(PITH_BAD_OPTION, "--size %d: less than one patch of this model; use %d or more",
                    side, patch);
    const int below = side - side % patch;
    if (below != side)
        return FAIL(PITH_BAD_OPTION,
                    "--size %d: not a multiple of this model's %d-pixel patches; use %d or %lld",
                    side, patch, below, (long long)below + patch);
    return PITH_OK;
}

pith_status vit_check_size(const Model *model) {
    TRY(check_side(model->fit.height, model->shape.patch));
    TRY(check_side(model->fit.width, model->shape.patch));
    const long long patches = (long long)model_grid_rows(model) * model_grid_columns(model);
    if (patches > MAX_PATCHES)
        return FAIL(PITH_BAD_OPTION,
                    "--size %dx%d: that is %lld patches, and the limit is %d; use a smaller size",
                    model->fit.height, model->fit.width, patches, MAX_PATCHES);
    return PITH_OK;
}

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

pith_status vit_draw(Model *model, uint64_t seed) {
    Arena arena = {0};
    float *normals;
    TRY_NEW(&arena, normals, NORMALS);
    fill_normals(normals, seed);
    for (int i = 0; i < model->weights.count; i++)
        draw_weight(model, &model->weights.list[i], normals, seed);
    arena_free(&arena);
    return PITH_OK;
}

pith_status model_from_shape(const VitShape *shape, int height, int width, uint64_t seed,
                             Model *model) {
    const Model described = {
        .shape = *shape, .fit = {.height = DEFAULT_SIZE, .width = DEFAULT_SIZE}, .origin = "vit"};
    return model_create_as(described, height, width, seed, model);
}

pith_status vit_read_name(const char *arch, Model *model, bool *is_known) {
    static const struct {
        const char *name;
        int heads;
    } named[] = {{"vit-t16", 3}, {"vit-s16", 6}, {"vit-b16", 12}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (strcmp(arch, named[i].name) != 0)
            continue;
        *is_known = true;
        model->fit.height = model->fit.width = DEFAULT_SIZE;
        model->shape = (VitShape){.patch = 16,
                                  .width = 64 * named[i].heads,
                                  .depth = 12,
                                  .heads = named[i].heads,
                                  .hidden = 4 * 64 * named[i].heads,
                                  .norm_epsilon = 1e-6F,
                                  .antialiased_positions = true};
    }
    return PITH_OK;
}
