/* Predicting and explaining, through the public API. */
#include <string.h>

#include "base/file.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"

typedef struct {
    int count, errors;
    float logits[64][TINY_CLASSES];
    float importance[TINY_PATCHES]; /* of the last */
    Path overlays[4];
} Seen;

static void check_explanation(const pith_answer *answer) {
    double total = 0;
    for (int i = 0; i < TINY_PATCHES; i++)
        total += answer->importance[i];
    assert_near(total, 1, 1e-5);
    assert_in_range(answer->core_count, 1, TINY_PATCHES - 1);
    int above = 0;
    for (int i = 0; i < TINY_PATCHES; i++)
        above += answer->importance[i] >= answer->importance[answer->core[answer->core_count - 1]];
    assert_int_equal(above, answer->core_count);
}

static void keep(void *user, const pith_answer *answer) {
    Seen *seen = user;
    if (answer->error) {
        assert_non_null(strstr(answer->error, answer->file));
        seen->errors++;
        return;
    }
    assert_true(answer->logits[answer->ranking[0]] >= answer->logits[answer->ranking[1]]);
    if (answer->importance) {
        check_explanation(answer);
        memcpy(seen->importance, answer->importance, sizeof seen->importance);
    }
    if (answer->overlay)
        assert_ok(path_format(&seen->overlays[seen->count], "%s", answer->overlay));
    memcpy(seen->logits[seen->count++], answer->logits, sizeof seen->logits[0]);
}

static pith_model *open_tiny(pith_assign assign) {
    pith_model_options options = {.from = tiny_checkpoint()};
    if (assign)
        options.wiring = (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, 20, 8, .assign = assign};
    pith_model *model;
    assert_ok(pith_model_open(&options, &(pith_runtime){0}, 0, &model));
    return model;
}

static void files_and_pixels_give_the_same_answers(void **state) {
    tiny_data();
    const char *paths[] = {scratch_path("missing.png"), scratch_path("tiny-data/train")};
    pith_model *model = open_tiny(PITH_ASSIGN_ATTENTION);
    Seen seen = {0};
    assert_ok(pith_predict_files(model, paths, 2, keep, &seen));
    assert_true(seen.errors == 1 && seen.count == 48);

    Image last;
    float logits[TINY_CLASSES];
    assert_ok(image_read(scratch_path("tiny-data/train/red/15.png"), &last));
    assert_ok(pith_predict_images(
        model, &(pith_image){last.pixels, last.height, .width = last.width}, 1, logits, NULL));
    assert_memory_equal(logits, seen.logits[47], sizeof logits);
    assert_fails(pith_predict_images(model, &(pith_image){0}, 1, logits, NULL), PITH_BAD_OPTION,
                 "no pixels");
    image_free(&last);
    pith_model_close(model);
}

static void any_layout_of_pixels_gives_the_same_picture(void **state) {
    const uint8_t rgb[] = {40, 40, 40, 255, 255, 255}, grey[] = {40, 255};
    const uint8_t with_alpha[] = {40, 40, 40, 255, 9, 9, 9, 0};
    const uint16_t twelve_bits[] = {40 * 16, 4095};
    const pith_image images[] = {{rgb, 1, 2, 3, false},
                                 {grey, 1, 2, 1, false},
                                 {with_alpha, 1, 2, 4, false},
                                 {twelve_bits, 1, 2, 1, true}};
    pith_model *model = open_tiny(PITH_ASSIGN_ATTENTION);
    Seen plain = {0}, explained = {0};
    float logits[4][TINY_CLASSES];
    assert_ok(pith_predict_images(model, images, 4, logits[0], NULL));
    assert_ok(pith_answer_images(model, images, 4, keep, &plain));
    pith_explain_options options = {.out = scratch_path("pixels")};
    assert_ok(pith_explain_images(model, images, 4, &options, keep, &explained, NULL));
    for (int i = 0; i < 4; i++) {
        assert_memory_equal(logits[i], logits[0], sizeof logits[0]);
        assert_memory_equal(plain.logits[i], logits[0], sizeof logits[0]);
        assert_memory_equal(explained.logits[i], logits[0], sizeof logits[0]);
        assert_true(is_file(explained.overlays[i].text));
    }
    options.checks.truth = "masks";
    assert_fails(pith_explain_images(model, images, 4, &options, keep, &plain, NULL),
                 PITH_BAD_OPTION, "give files");
    assert_fails(pith_answer_images(model, &(pith_image){rgb, 1, 1, 5, false}, 1, keep, &plain),
                 PITH_BAD_OPTION, "5 channels");
    pith_model_close(model);
}

static void explaining_keeps_the_answer_and_names_each_picture_apart(void **state) {
    tiny_data();
    const char *paths[] = {scratch_path("tiny-data/test/red/0.png"),
                           scratch_path("tiny-data/test/blue/0.png")};
    for (pith_assign assign = PITH_ASSIGN_DEFAULT; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        pith_model *model = open_tiny(assign);
        Seen plain = {0}, explained = {0};
        assert_ok(pith_predict_files(model, paths, 2, keep, &plain));
        assert_ok(pith_explain_files(model, paths, 2,
                                     &(pith_explain_options){.out = scratch_path("out")}, keep,
                                     &explained, NULL));
        assert_memory_equal(plain.logits, explained.logits, sizeof plain.logits);
        assert_string_equal(explained.overlays[0].text, scratch_path("out/0.core.png"));
        assert_string_equal(explained.overlays[1].text, scratch_path("out/0.2.core.png"));
        assert_true(is_file(explained.overlays[1].text));
        pith_model_close(model);
    }
}

static void importance_finds_its_patches_however_they_were_dealt(void **state) {
    tiny_data();
    const char *path = scratch_path("tiny-data/test/red/0.png");
    Seen seen[PITH_ASSIGN_ATTENTION + 1] = {0};
    for (pith_assign assign = PITH_ASSIGN_DEFAULT; assign <= PITH_ASSIGN_ATTENTION; assign++) {
        pith_model_options options = {.from = tiny_checkpoint()};
        if (assign) /* the complete graph reorders the patches, and changes nothing else */
            options.wiring =
                (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, 20, 20, .assign = assign};
        pith_model *model;
        assert_ok(pith_model_open(&options, &(pith_runtime){.precision = PITH_PRECISION_FP32}, 0,
                                  &model));
        assert_ok(pith_explain_files(model, &path, 1, &(pith_explain_options){0}, keep,
                                     &seen[assign], NULL));
        for (int patch = 0; patch < TINY_PATCHES; patch++)
            assert_near(seen[assign].importance[patch], seen[0].importance[patch], 1e-4);
        pith_model_close(model);
    }
}

static void a_model_without_a_head_gives_only_features(void **state) {
    pith_model *model;
    pith_model_options options = {.arch = "vit-t16", .height = 32, .width = 32};
    assert_ok(pith_model_open(&options, &(pith_runtime){0}, 0, &model));
    const pith_image image = {(uint8_t[3]){9, 99, 199}, 1, .width = 1};
    float features[192], squares = 0;
    assert_fails(pith_predict_images(model, &image, 1, features, NULL), PITH_BAD_INPUT, "no head");
    assert_ok(pith_predict_images(model, &image, 1, NULL, features));
    for (int i = 0; i < 192; i++)
        squares += features[i] * features[i];
    assert_near(squares, 192, 0.1); /* they come from a LayerNorm that has learnt nothing */
    pith_model_close(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_pixels_give_the_same_answers),
        cmocka_unit_test(any_layout_of_pixels_gives_the_same_picture),
        cmocka_unit_test(explaining_keeps_the_answer_and_names_each_picture_apart),
        cmocka_unit_test(importance_finds_its_patches_however_they_were_dealt),
        cmocka_unit_test(a_model_without_a_head_gives_only_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
