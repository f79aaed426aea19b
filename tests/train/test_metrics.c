/* Scores, against a worked example and against their definitions. */
#include <math.h>

#include "base/arena.h"
#include "base/random.h"
#include "support/check.h"
#include "train/metrics.h"

static void a_worked_example(void **state) {
    /* The second image is a tie, which goes to class 0. No image is of class 2. */
    const float logits[] = {2, 0, -9, 1, 1, -9, 0, 2, -9, 1, 1, -9, 0, 3, -9};
    const int labels[] = {0, 0, 0, 1, 1};
    pith_scores scores;
    assert_ok(scores_compute(logits, labels, 5, 3, &scores));
    assert_near(scores.accuracy, 0.6, 1e-15);
    assert_near(scores.accuracy_ci.low, 0.2307243, 1e-6);
    assert_near(scores.accuracy_ci.high, 0.8823792, 1e-6);
    assert_near(scores.majority_accuracy, 0.6, 1e-15);
    assert_near(scores.balanced_accuracy, (2 / 3.0 + 0.5) / 2, 1e-15);
    assert_near(scores.auroc, 0.75, 1e-15);
    assert_near(scores.loss, 0.737764, 1e-5);
    assert_true(isnan(scores.per_class[2].sensitivity));
    const int64_t confusion[] = {2, 1, 0, 1, 1, 0, 0, 0, 0};
    assert_memory_equal(scores.confusion, confusion, sizeof confusion);
    pith_scores_free(&scores);
}

static void auroc_is_the_share_of_pairs_in_order(void **state) {
    enum { IMAGES = 60, CLASSES = 4, KINDS = 9 };
    for (uint64_t seed = 0; seed < 50; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        float logits[IMAGES][CLASSES], probabilities[IMAGES][CLASSES];
        int labels[IMAGES];
        for (int i = 0; i < IMAGES; i++) { /* a few kinds of row, so that many scores tie */
            Random kind = random_stream(seed, "row", 0, random_below(&random, KINDS));
            for (int c = 0; c < CLASSES; c++)
                logits[i][c] = (float)random_normal(&kind);
            softmax(logits[i], CLASSES, probabilities[i]);
            labels[i] = i < CLASSES ? i : (int)random_below(&random, CLASSES);
        }
        double expected = 0;
        for (int c = 0; c < CLASSES; c++) {
            double wins = 0, pairs = 0;
            for (int i = 0; i < IMAGES; i++) {
                for (int j = 0; labels[i] == c && j < IMAGES; j++) {
                    float own = probabilities[i][c], other = probabilities[j][c];
                    pairs += labels[j] != c;
                    wins += (labels[j] != c) * (own > other ? 1 : own == other ? 0.5 : 0);
                }
            }
            expected += wins / pairs / CLASSES;
        }
        pith_scores scores;
        assert_ok(scores_compute(logits[0], labels, IMAGES, CLASSES, &scores));
        assert_near(scores.auroc, expected, 1e-12);
        pith_scores_free(&scores);
    }
}

static void huge_logits_give_finite_probabilities(void **state) {
    float values[] = {3e38F, -3e38F, 3e38F};
    assert_true(isfinite(softmax(values, 3, values)));
    assert_near(values[0], 0.5, 1e-7);
    assert_near(values[1], 0, 0);
    assert_near(softmax((const float[]){1, 1}, 2, NULL), 1 + log(2), 1e-15);
}

static void scores_that_do_not_exist_are_nan(void **state) {
    pith_scores scores;
    assert_ok(scores_compute((const float[]){1, 0, 2, 0}, (const int[]){0, 0}, 2, 2, &scores));
    assert_true(isnan(scores.auroc));
    assert_near(scores.accuracy_ci.high, 1, 0);
    pith_scores_free(&scores);

    assert_ok(scores_compute(NULL, NULL, 0, 2, &scores));
    assert_true(isnan(scores.accuracy) && isnan(scores.accuracy_ci.low) && isnan(scores.loss));
    pith_scores_free(&scores);
}

static void very_many_classes_have_no_confusion_matrix(void **state) {
    enum { CLASSES = 100000 };
    Arena arena = {0};
    float *logits = arena_allocate(&arena, CLASSES, sizeof *logits);
    logits[CLASSES - 1] = 1;
    pith_scores scores;
    assert_ok(scores_compute(logits, (const int[]){CLASSES - 1}, 1, CLASSES, &scores));
    assert_null(scores.confusion);
    assert_near(scores.per_class[CLASSES - 1].sensitivity, 1, 0);
    pith_scores_free(&scores);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example),
        cmocka_unit_test(auroc_is_the_share_of_pairs_in_order),
        cmocka_unit_test(huge_logits_give_finite_probabilities),
        cmocka_unit_test(scores_that_do_not_exist_are_nan),
        cmocka_unit_test(very_many_classes_have_no_confusion_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
