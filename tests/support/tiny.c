#include "support/tiny.h"

#include "base/file.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/pictures.h"

void tiny_model(uint64_t seed, Model *model) {
    const VitShape shape = {.patch = 4,
                            .width = 32,
                            .depth = 4,
                            .heads = 2,
                            .hidden = 64,
                            .norm_epsilon = 1e-6F,
                            .layer_scale = true};
    assert_ok(model_from_shape(&shape, TINY_SIDE, TINY_SIDE, seed, model));
    assert_ok(model_replace_head(model, NULL, TINY_CLASSES));
    Random random = random_stream(seed, "tiny model", 0, 0);
    for (int i = 0; i < model->weights.count; i++) {
        const Weight *weight = &model->weights.list[i];
        for (size_t j = 0; j < weight->count; j++)
            weight_values(&model->weights, weight)[j] =
                (weight->role == WEIGHT_GAIN) + 0.15F * (float)random_normal(&random);
    }
}

void tiny_image(Random *random, int label, uint8_t *pixels) {
    const int square = TINY_SIDE * 3 / 4;
    for (int i = 0; i < TINY_BYTES; i++)
        pixels[i] = (uint8_t)(64 + random_below(random, 64));
    int top = (int)random_below(random, TINY_SIDE - square);
    int left = (int)random_below(random, TINY_SIDE - square);
    for (int y = top; y < top + square; y++)
        for (int x = left; x < left + square; x++)
            pixels[(y * TINY_SIDE + x) * 3 + 2 - label] = 255;
}

const char *tiny_checkpoint(void) {
    const char *folder = scratch_path("tiny-checkpoint");
    if (!is_folder(folder)) {
        Model model;
        tiny_model(1, &model);
        assert_ok(model_save(&model, folder));
        model_free(&model);
    }
    return folder;
}

static void write_images(const char *part, int count) {
    static const char *const names[TINY_CLASSES] = {"blue", "green", "red"};
    Random random = random_stream(1, part, 0, 0);
    for (int i = 0; i < count * TINY_CLASSES; i++) {
        const int label = i % TINY_CLASSES;
        Image image;
        assert_ok(image_create(TINY_SIDE, TINY_SIDE, &image));
        tiny_image(&random, label, image.pixels);
        picture_save(scratch_path("tiny-data/%s/%s/%d.png", part, names[label], i / TINY_CLASSES),
                     image);
    }
}

const char *tiny_data(void) {
    const char *folder = scratch_path("tiny-data");
    if (!is_folder(folder)) {
        write_images("train", 16);
        write_images("test", 6);
    }
    return folder;
}
