/* Scoring by patient, and calibration. */
#include <math.h>

#include "base/random.h"
#include "support/check.h"
#include "train/calibration.h"
#include "train/metrics.h"
#include "train/patients.h"

static const char *const NAMES[] = {"benign", "malignant, sure", "normal"};
enum { BENIGN, MALIGNANT, NORMAL, CLASSES };

static Sample samples[] = {{.label = NORMAL, .group = "a7"},
                           {.label = BENIGN, .group = "b"},
                           {.label = MALIGNANT, .group = "A7"},
                           {.label = BENIGN, .group = "b"}};
static const double PROBABILITIES[][CLASSES] = {
    {0.3, 0.1, 0.6}, {0.5, 0.2, 0.3}, {0.05, 0.7, 0.25}, {0.1, 0.1, 0.8}};
static float logits[4][CLASSES];

static Answered answered(void) {
    for (int i = 0; i < 4 * CLASSES; i++)
        logits[i / CLASSES][i % CLASSES] = (float)log(PROBABILITIES[i / CLASSES][i % CLASSES]);
    return (Answered){{samples, 4}, logits[0], CLASSES, NAMES};
}

static void expect_patient(const Outcomes *outcomes, int patient, int label,
                           const double *expected) {
    float probabilities[CLASSES];
    softmax(outcomes->logits + patient * CLASSES, CLASSES, probabilities);
    assert_int_equal(outcomes->labels[patient], label);
    for (int c = 0; c < CLASSES; c++)
        assert_near(probabilities[c], expected[c], 1e-6);
}

static void a_patient_is_as_ill_as_their_worst_image(void **state) {
    Arena arena = {0};
    Answered all = answered();
    Outcomes outcomes;
    pith_scores scores;
    pith_scoring scoring = {PITH_BY_PATIENT, "normal, benign,malignant, sure"};
    assert_ok(score_answered(&arena, &all, scoring, &outcomes, &scores));
    expect_patient(&outcomes, 0, MALIGNANT, (const double[]){0.05, 0.7, 0.25});
    expect_patient(&outcomes, 1, BENIGN, (const double[]){0.5, 0.2, 0.3});
    assert_true(scores.images == 4 && scores.patients == 2 && scores.accuracy == 1);
    pith_scores_free(&scores);
    arena_free(&arena);
}

static void without_a_severity_images_are_averaged_and_must_agree(void **state) {
    Arena arena = {0};
    Answered all = answered();
    Outcomes outcomes;
    pith_scoring scoring = {.by = PITH_BY_PATIENT};
    assert_fails(outcomes_of(&arena, &all, scoring, &outcomes), PITH_BAD_INPUT, "--severity");
    samples[0].label = MALIGNANT;
    assert_ok(outcomes_of(&arena, &all, scoring, &outcomes));
    samples[0].label = NORMAL;
    expect_patient(&outcomes, 1, BENIGN, (const double[]){0.3, 0.15, 0.55});
    arena_free(&arena);
}

static void a_scoring_that_cannot_be_says_why(void **state) {
    const char *const cases[][2] = {{"normal,benign", "\"malignant, sure\" is missing"},
                                    {"normal,normal", "\"normal\" comes twice"},
                                    {"normal,beni", "\"beni\" is not a class"}};
    Arena arena = {0};
    Answered all = answered();
    Outcomes outcomes;
    for (int i = 0; i < 3; i++)
        assert_fails(
            outcomes_of(&arena, &all, (pith_scoring){PITH_BY_PATIENT, cases[i][0]}, &outcomes),
            PITH_BAD_OPTION, cases[i][1]);
    all.samples = (Samples){&(Sample){0}, 1};
    assert_fails(outcomes_of(&arena, &all, (pith_scoring){.by = PITH_BY_PATIENT}, &outcomes),
                 PITH_BAD_OPTION, "--group-column");
    arena_free(&arena);
}

static void the_temperature_undoes_an_exaggeration(void **state) {
    enum { CASES = 4000 };
    static float drawn[CASES][CLASSES];
    static int labels[CASES];
    for (uint64_t seed = 0; seed < 5; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        double exaggeration = exp2((double)seed - 2);
        for (int i = 0; i < CASES; i++) {
            double best = -INFINITY;
            for (int c = 0; c < CLASSES; c++) { /* Gumbel's way to draw from a softmax */
                double logit = 2 * random_normal(&random);
                double lot = logit - log(-log(random_uniform(&random)));
                labels[i] = lot > best ? c : labels[i];
                best = fmax(best, lot);
                drawn[i][c] = (float)(exaggeration * logit);
            }
        }
        Outcomes outcomes = {drawn[0], labels, CASES, .classes = CLASSES};
        assert_near(calibration_temperature(&outcomes) / exaggeration, 1, 0.08);
    }
}

static void a_few_flawless_answers_do_not_prove_certainty(void **state) {
    Outcomes outcomes = {(const float[]){3, 0, 0, 3}, (const int[]){0, 1}, 2, .classes = 2};
    assert_near(1 / (1 + exp(-3 / calibration_temperature(&outcomes))), 0.75, 1e-3);
    assert_near(calibration_temperature(&(Outcomes){.classes = 2}), 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patient_is_as_ill_as_their_worst_image),
        cmocka_unit_test(without_a_severity_images_are_averaged_and_must_agree),
        cmocka_unit_test(a_scoring_that_cannot_be_says_why),
        cmocka_unit_test(the_temperature_undoes_an_exaggeration),
        cmocka_unit_test(a_few_flawless_answers_do_not_prove_certainty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
