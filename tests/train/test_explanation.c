/* Rankings of patches against regions whose place is known. */
#include "base/random.h"
#include "support/check.h"
#include "train/explanation.h"

enum { HEIGHT = 60, WIDTH = 100, ROWS = 3, COLUMNS = 5, PATCHES = ROWS * COLUMNS };

static Verdict judge(Box seen, const int *ranking, int core, uint8_t inside[HEIGHT][WIDTH]) {
    Verdict verdict = {0};
    PatchMap map = {seen, ROWS, COLUMNS, ranking, .core_count = core};
    assert_ok(explanation_localise(&map, &(Region){HEIGHT, WIDTH, inside[0]}, &verdict));
    return verdict;
}

static void patches_are_placed_within_the_part_that_was_seen(void **state) {
    uint8_t inside[HEIGHT][WIDTH] = {0};
    inside[29][59] = inside[29][60] = 1;
    const int ranking[PATCHES] = {8, 0, 1};
    Verdict whole = judge((Box){0, 0, WIDTH, HEIGHT}, ranking, 3, inside); /* in patches 7 and 8 */
    assert_true(whole.model.pointing == 1 && whole.middle.pointing == 1);
    assert_near(whole.model.iou, 1 / 4.0, 1e-15);
    assert_near(whole.chance.pointing, 2 / 15.0, 1e-15);

    Verdict cropped = judge((Box){55, 25, WIDTH, 55}, ranking, 3, inside); /* in patch 0 */
    assert_true(cropped.model.pointing == 0 && cropped.middle.pointing == 0);
    assert_near(cropped.model.iou, 1 / 3.0, 1e-15);

    Verdict missed = judge((Box){0, 0, 50, HEIGHT}, ranking, 3, inside);
    assert_true(missed.has_truth && missed.model.iou == 0 && missed.chance.iou == 0);
}

static void random_rankings_score_as_chance_says(void **state) {
    enum { DRAWS = 3000 };
    static Verdict verdicts[DRAWS + 1]; /* the last has no truth */
    uint8_t inside[HEIGHT][WIDTH] = {0};
    Random random = random_stream(1, "test", 0, 0);
    for (int i = 0; i < 6; i++)
        inside[random_below(&random, HEIGHT)][random_below(&random, WIDTH)] = 1;
    for (int i = 0; i < DRAWS; i++) {
        int ranking[PATCHES];
        random_permutation(&random, ranking, PATCHES);
        verdicts[i] = judge((Box){0, 0, WIDTH, HEIGHT}, ranking, 1 + i % PATCHES, inside);
    }
    pith_explanation_scores scores;
    assert_ok(explanation_scores(verdicts, DRAWS + 1, (Patients){0}, &scores));
    assert_int_equal(scores.images_with_truth, DRAWS);
    assert_near(scores.model.pointing, scores.chance.pointing, 0.03);
    assert_near(scores.model.iou, scores.chance.iou, 0.008);
    assert_true(scores.iou_ci.low < scores.model.iou && scores.model.iou < scores.iou_ci.high);
    assert_true(isnan(scores.faithfulness) && isnan(scores.faithfulness_ci.low));
}

static void one_image_has_no_interval_of_overlap(void **state) {
    const Verdict verdicts[3] = {{.has_truth = true, .model = {1, 0.3}}};
    for (int count = 1; count <= 3; count += 2) {
        pith_explanation_scores scores;
        assert_ok(explanation_scores(verdicts, count, (Patients){0}, &scores));
        assert_near(scores.model.iou, 0.3, 0);
        assert_true(isnan(scores.iou_ci.low) && scores.pointing_ci.low < 0.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_are_placed_within_the_part_that_was_seen),
        cmocka_unit_test(random_rankings_score_as_chance_says),
        cmocka_unit_test(one_image_has_no_interval_of_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
