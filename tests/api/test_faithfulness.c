/* The deletion test, repeated by hand through the public API. */
#include <string.h>

#include "base/rank.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"
#include "train/softmax.h"

enum { PATCH = 4, COLUMNS = TINY_SIDE / PATCH, PIXELS = TINY_SIDE * TINY_SIDE };

typedef struct {
    int answer, order[TINY_PATCHES];
} Explained;

static void keep(void *user, const pith_answer *answer) {
    Explained *explained = user;
    explained->answer = answer->ranking[0];
    rank_descending(answer->importance, TINY_PATCHES, explained->order);
}

static void the_most_important_patches_are_painted_with_the_mean_colour(void **state) {
    tiny_data();
    const char *path = scratch_path("tiny-data/test/red/0.png");
    pith_model *model;
    assert_ok(pith_model_open(&(pith_model_options){.from = tiny_checkpoint()},
                              &(pith_runtime){.precision = PITH_PRECISION_FP32}, 0, &model));
    Explained explained;
    pith_explanation_scores scores;
    pith_explain_options options = {.checks.faithfulness = true};
    assert_ok(pith_explain_files(model, &path, 1, &options, keep, &explained, &scores));
    assert_near(scores.without_core[0], scores.without_random[0], 0);
    assert_true(scores.without_core[2] != scores.without_random[2]);

    Image image;
    assert_ok(image_read(path, &image));
    double mean[3] = {0};
    for (int i = 0; i < TINY_BYTES; i++)
        mean[i % 3] += (double)image.pixels[i] / PIXELS;
    for (int step = 0; step < PITH_REMOVALS; step++) {
        for (int rank = 0; rank < scores.removed_share[step] * TINY_PATCHES; rank++)
            for (int i = 0; i < TINY_BYTES; i++)
                if (i / 3 / TINY_SIDE / PATCH * COLUMNS + i / 3 % TINY_SIDE / PATCH ==
                    explained.order[rank])
                    image.pixels[i] = (uint8_t)lround(mean[i % 3]);
        float answers[TINY_CLASSES];
        assert_ok(pith_predict_images(
            model, &(pith_image){image.pixels, TINY_SIDE, .width = TINY_SIDE}, 1, answers, NULL));
        softmax(answers, TINY_CLASSES, answers);
        assert_near(scores.without_core[step], answers[explained.answer], 1e-5);
    }
    image_free(&image);
    pith_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_important_patches_are_painted_with_the_mean_colour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
