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
    assert_near(scores.per_class[0].specificity, 0.5, 1e-15);
    assert_near(scores.per_class[1].specificity, 2 / 3.0, 1e-15);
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

enum { PATIENTS = 40, EACH = 8, CASES = PATIENTS * EACH };

typedef struct {
    float logits[CASES][2];
    int labels[CASES], patient_of[CASES];
} Clinic;

/* A patient's images are all right or all wrong: right with a chance of `skill`. */
static Outcomes clinic_of(uint64_t seed, double skill, Clinic *clinic) {
    *clinic = (Clinic){0};
    for (int i = 0; i < CASES; i++) {
        Random random = random_stream(seed, "patient", 0, (uint64_t)(i / EACH));
        int label = clinic->labels[i] = i / EACH % 2;
        clinic->logits[i][random_uniform(&random) < skill ? label : !label] = 1;
        clinic->patient_of[i] = i / EACH;
    }
    return (Outcomes){clinic->logits[0], clinic->labels, CASES, 2, {clinic->patient_of, PATIENTS}};
}

static bool holds(pith_interval interval, double value) {
    return interval.low <= value && value <= interval.high;
}

static void intervals_cover_the_truth_only_if_they_resample_patients(void **state) {
    enum { STUDIES = 40 };
    int by_patient = 0, by_image = 0, aurocs = 0;
    for (uint64_t seed = 0; seed < STUDIES; seed++) {
        Clinic clinic;
        Outcomes outcomes = clinic_of(seed, 0.7, &clinic);
        pith_scores scores;
        assert_ok(scores_resample(&outcomes, &scores));
        assert_true(holds(scores.balanced_accuracy_ci, scores.balanced_accuracy));
        assert_true(holds(scores.calibration_error_ci, scores.calibration_error));
        by_patient += holds(scores.accuracy_ci, 0.7);
        aurocs += holds(scores.auroc_ci, 0.7);
        pith_scores_free(&scores);
        assert_ok(scores_compute(outcomes.logits, outcomes.labels, CASES, 2, &scores));
        by_image += holds(scores.accuracy_ci, 0.7);
        pith_scores_free(&scores);
    }
    assert_true(by_patient >= 35 && aurocs >= 35 && by_image <= 28);
}

static void a_rare_class_counts_in_the_resamples_that_miss_it(void **state) {
    enum { IMAGES = 41 };
    float logits[IMAGES][3] = {0};
    int labels[IMAGES];
    for (int i = 0; i < IMAGES; i++) {
        labels[i] = i == 0 ? 2 : i % 2;
        logits[i][i % 7 ? i % 2 : 0] = 1;
    }
    pith_scores scores;
    assert_ok(scores_resample(&(Outcomes){logits[0], labels, IMAGES, .classes = 3}, &scores));
    assert_near(scores.per_class[2].sensitivity, 0, 0);
    assert_true(holds(scores.balanced_accuracy_ci, scores.balanced_accuracy));
    assert_true(scores.balanced_accuracy_ci.high < 0.67);
    pith_scores_free(&scores);
}

static void flawless_answers_are_as_certain_as_their_patients_are_many(void **state) {
    Clinic clinic;
    Outcomes outcomes = clinic_of(0, 1, &clinic);
    pith_scores scores;
    assert_ok(scores_resample(&outcomes, &scores));
    assert_near(scores.accuracy_ci.low, 40 / (40 + 3.8415), 1e-4);
    assert_near(scores.per_class[1].specificity_ci.low, 20 / (20 + 3.8415), 1e-4);
    assert_near(scores.auroc_ci.low, 20 / (20 + 3.8415), 1e-4);
    pith_scores_free(&scores);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worked_example),
        cmocka_unit_test(auroc_is_the_share_of_pairs_in_order),
        cmocka_unit_test(intervals_cover_the_truth_only_if_they_resample_patients),
        cmocka_unit_test(a_rare_class_counts_in_the_resamples_that_miss_it),
        cmocka_unit_test(flawless_answers_are_as_certain_as_their_patients_are_many),
        cmocka_unit_test(huge_logits_give_finite_probabilities),
        cmocka_unit_test(scores_that_do_not_exist_are_nan),
        cmocka_unit_test(very_many_classes_have_no_confusion_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
