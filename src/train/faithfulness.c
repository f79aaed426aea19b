#include "train/faithfulness.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/rank.h"
#include "train/softmax.h"

typedef struct {
    Network *network;
    int count;
    const float *first_logits; /* of the whole images */
    float *logits;
    int *orders;           /* of each image's patches */
    uint8_t (*colours)[3]; /* of each image */
    Buffer painted;
} Removal;

static Image image_at(const Removal *removal, const uint8_t *pixels, size_t index) {
    const Fit *fit = &removal->network->model->fit;
    return (Image){fit->height, fit->width,
                   (uint8_t *)pixels + index * network_image_bytes(removal->network)};
}

static void find_mean_colour(Image image, uint8_t colour[3]) {
    size_t bytes = image_bytes(image.height, image.width), sums[3] = {0};
    for (size_t i = 0; i < bytes; i++)
        sums[i % 3] += image.pixels[i];
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = (uint8_t)lround(3.0 * (double)sums[channel] / (double)bytes);
}

static void paint_patch(const Model *model, Image image, int patch, const uint8_t colour[3]) {
    int side = model->shape.patch;
    div_t place = div(patch, model_grid_columns(model));
    for (int y = place.quot * side; y < (place.quot + 1) * side; y++)
        for (int x = 0; x < side; x++)
            memcpy(image.pixels + 3 * (y * image.width + place.rem * side + x), colour, 3);
}

/* Of the answer that the whole image got. */
static float probability_in(const Removal *removal, const float *logits, size_t image) {
    int classes = removal->network->model->classes;
    int answer = normaliser_of(removal->first_logits + image * classes, classes).answer;
    logits += image * classes;
    return (float)exp(log_probability(normaliser_of(logits, classes), logits[answer]));
}

static pith_status remove_in_steps(Removal *removal, const uint8_t *pixels, bool at_random,
                                   Verdict *verdicts) {
    const Model *model = removal->network->model;
    size_t count = (size_t)removal->count, patches = (size_t)model_patches(model);
    uint8_t *painted = removal->painted.memory;
    memcpy(painted, pixels, count * network_image_bytes(removal->network));
    for (int step = 0; step < PITH_REMOVALS; step++) {
        size_t removed = (size_t)ceil(REMOVED_SHARES[step] * (double)patches);
        for (size_t i = 0; i < count; i++)
            for (size_t rank = 0; rank < removed; rank++)
                paint_patch(model, image_at(removal, painted, i),
                            removal->orders[i * patches + rank], removal->colours[i]);
        if (removed)
            TRY(network_predict(removal->network, painted, removal->count,
                                (Predictions){.logits = removal->logits}));
        for (size_t i = 0; i < count; i++)
            (at_random ? verdicts[i].without_random : verdicts[i].without_core)[step] =
                probability_in(removal, removed ? removal->logits : removal->first_logits, i);
    }
    return PITH_OK;
}

static pith_status measure(Arena *arena, Removal *removal, const uint8_t *pixels,
                           const float *importance, Verdict *verdicts) {
    const Network *network = removal->network;
    size_t count = (size_t)removal->count, patches = (size_t)model_patches(network->model);
    TRY_NEW(arena, removal->logits, count * (size_t)network->model->classes);
    TRY_NEW(arena, removal->orders, count * patches);
    TRY_NEW(arena, removal->colours, count);
    TRY(buffer_create(network->parameters.backend, MEMORY_STAGING,
                      count * network_image_bytes(network), &removal->painted));
    for (size_t i = 0; i < count; i++) {
        find_mean_colour(image_at(removal, pixels, i), removal->colours[i]);
        rank_descending(importance + i * patches, (int)patches, removal->orders + i * patches);
    }
    TRY(remove_in_steps(removal, pixels, false, verdicts));
    for (size_t i = 0; i < count; i++) {
        Image image = image_at(removal, pixels, i);
        Random random = random_stream(0, "removal", 0, image_hash(&image));
        random_permutation(&random, removal->orders + i * patches, patches);
        verdicts[i].has_removals = true;
    }
    return remove_in_steps(removal, pixels, true, verdicts);
}

pith_status faithfulness_measure(Network *network, const uint8_t *pixels, int count,
                                 Predictions answers, Verdict *verdicts) {
    Removal removal = {network, count, .first_logits = answers.logits};
    Arena arena = {0};
    pith_status status = measure(&arena, &removal, pixels, answers.importance, verdicts);
    buffer_free(&removal.painted);
    arena_free(&arena);
    return status;
}
