/* Whole runs, through the public API. */
#include <math.h>
#include <string.h>

#include "base/folder_lock.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"
#include "train/schedule.h"

typedef struct {
    int calls_left; /* of the progress callback, before it cancels; negative: never */
    int epochs;
    pith_epoch history[64];
} Watch;

static bool count_down(void *user, const pith_progress *progress) {
    return progress->epochs == 0 || ((Watch *)user)->calls_left-- != 0;
}

static void note_epoch(void *user, const pith_epoch *epoch) {
    Watch *watch = user;
    watch->history[watch->epochs++] = *epoch;
}

static pith_train_options tiny_run(const char *name) {
    return (pith_train_options){.data = tiny_data(),
                                .out = scratch_path("%s", name),
                                .model = {.from = tiny_checkpoint()},
                                .epochs = 2,
                                .learning_rate = 1e-3,
                                .on_epoch = note_epoch};
}

static pith_status train(const pith_train_options *options, Watch *watch,
                         pith_train_result *result) {
    Watch unwatched = {.calls_left = -1};
    pith_train_result dropped;
    pith_runtime runtime = {.seed = 7, .monitor = {count_down, NULL, watch ? watch : &unwatched}};
    pith_status status = pith_train(options, &runtime, result ? result : &dropped);
    if (!result)
        pith_train_result_free(&dropped);
    return status;
}

static bool same_model(const char *a, const char *b) {
    MappedFile files[2];
    assert_ok(file_map(scratch_path("%s/model.safetensors", a), &files[0]));
    assert_ok(file_map(scratch_path("%s/model.safetensors", b), &files[1]));
    bool same = files[0].size == files[1].size &&
                memcmp(files[0].bytes, files[1].bytes, files[0].size) == 0;
    file_unmap(&files[0]);
    file_unmap(&files[1]);
    return same;
}

static void a_run_learns_and_keeps_its_best_epoch(void **state) {
    pith_train_options options = tiny_run("learns");
    options.epochs = 0; /* the head alone does well here, so the recipe takes two */
    Watch watch = {.calls_left = -1};
    pith_train_result result;
    assert_ok(train(&options, &watch, &result));
    assert_int_equal(watch.epochs, 3);
    assert_true(result.finished && result.test.images == 18 && result.test.accuracy > 0.9);
    assert_true(result.connection_ratio > 0.3 && result.connection_ratio < 1);
    assert_true(result.val.loss < watch.history[result.best_epoch].val_loss); /* it is calibrated */
    for (int i = 0; i < watch.epochs; i++)
        assert_true(watch.history[i].val_balanced_accuracy <= result.val.balanced_accuracy);
    assert_true(is_file(scratch_path("learns/report.html")));
    pith_train_result_free(&result);
}

static void the_papers_recipe_learns_from_a_head_of_zeros(void **state) {
    pith_train_options options = tiny_run("paper");
    options.recipe = PITH_RECIPE_PAPER;
    options.epochs = 8;
    options.batch = 8;
    Watch watch = {.calls_left = -1};
    assert_ok(train(&options, &watch, NULL));
    assert_int_equal(watch.history[0].epoch, 1);
    assert_near(watch.history[0].loss, log(TINY_CLASSES), 0.1);
    assert_true(watch.history[7].loss < 0.8);
}

static void a_run_stopped_anywhere_resumes_to_the_same_bytes(void **state) {
    pith_train_options options = tiny_run("unbroken");
    options.model.wiring.assign = PITH_ASSIGN_SHARED;
    options.val.fraction = (pith_optional){true, 0}; /* so that the last epoch is the model */
    assert_ok(train(&options, NULL, NULL));

    options.out = scratch_path("broken");
    int stops = 0;
    for (int calls = 1; train(&options, &(Watch){.calls_left = calls}, NULL) == PITH_CANCELLED;
         calls++) {
        options = (pith_train_options){.data = tiny_data(), .out = options.out, .resume = true};
        stops++;
    }
    assert_true(stops > 5 && same_model("unbroken", "broken"));
}

static void a_time_limit_leaves_a_model_and_a_run_to_resume(void **state) {
    pith_train_options options = tiny_run("whole");
    assert_ok(train(&options, NULL, NULL));
    options.out = scratch_path("limited");
    options.time_limit = 1e-9;
    options.resume = true;
    pith_train_result result = {0};
    int calls = 0;
    for (; !result.finished; calls++) {
        pith_train_result_free(&result);
        assert_ok(train(&options, NULL, &result));
        assert_int_equal(result.test.images, 18);
    }
    pith_train_result_free(&result);
    assert_int_equal(calls, 1 + 2 * 3); /* the head, then one step each */
    assert_true(same_model("whole", "limited"));
}

static void patience_and_head_only_end_a_run_early(void **state) {
    pith_train_options options = tiny_run("patient");
    pith_train_result result;
    options.epochs = 50;
    options.learning_rate = 0.5; /* which wrecks the features */
    options.patience = 2;
    assert_ok(train(&options, NULL, &result));
    assert_true(result.finished && result.epochs == result.best_epoch + 2);
    pith_train_result_free(&result);

    options = tiny_run("head");
    options.head_only = true;
    assert_ok(train(&options, NULL, &result));
    assert_true(result.finished && result.epochs == 0 && result.test.accuracy > 0.9);
    pith_train_result_free(&result);
}

static void a_head_is_fitted_under_every_assignment(void **state) {
    const pith_assign assignments[] = {PITH_ASSIGN_ATTENTION, PITH_ASSIGN_SHARED,
                                       PITH_ASSIGN_GRADIENT};
    for (int i = 0; i < 3; i++) {
        pith_train_options options = tiny_run("assigned");
        pith_train_result result;
        options.head_only = options.overwrite = true;
        options.model.wiring.speedup = 1;
        options.model.wiring.assign = assignments[i];
        assert_ok(train(&options, NULL, &result));
        assert_true(result.finished && result.connection_ratio < 1 && result.test.accuracy > 0.8);
        pith_train_result_free(&result);
    }
}

static void a_run_that_diverges_keeps_its_last_good_model(void **state) {
    pith_train_options options = tiny_run("diverges");
    options.learning_rate = 1e6;
    options.weight_decay = (pith_optional){true, 100};
    assert_fails(train(&options, NULL, NULL), PITH_DIVERGED, "--lr");
    pith_model *model;
    pith_scores scores;
    assert_ok(
        pith_model_open(&(pith_model_options){.from = options.out}, &(pith_runtime){0}, 0, &model));
    assert_ok(pith_evaluate(model, &(pith_eval_options){.data = tiny_data()}, &scores));
    assert_true(scores.accuracy > 0.9);
    pith_scores_free(&scores);
    pith_model_close(model);
}

static void a_later_run_is_never_tested_on_an_earlier_ones_images(void **state) {
    pith_train_options options = tiny_run("parent");
    options.head_only = true;
    options.model.wiring.graph = PITH_GRAPH_DENSE;
    assert_ok(train(&options, NULL, NULL));

    pith_train_result result;
    options.model = (pith_model_options){.from = options.out};
    options.out = scratch_path("child");
    options.test.fraction = (pith_optional){true, 0.2};
    assert_ok(train(&options, NULL, &result));
    assert_true(result.test.images == 0 && result.val.images == 7);
    assert_near(result.connection_ratio, 1, 0);
    pith_train_result_free(&result);

    options.model.from = options.out;
    options.out = scratch_path("grandchild");
    options.data = scratch_path("tiny-data/test");
    options.resume = true;
    for (int call = 0; call < 2; call++)
        assert_ok(train(&options, NULL, NULL));
    pith_model *model;
    pith_scores scores;
    assert_ok(
        pith_model_open(&(pith_model_options){.from = options.out}, &(pith_runtime){0}, 0, &model));
    assert_fails(pith_evaluate(model, &(pith_eval_options){.data = scratch_path("tiny-data/train")},
                               &scores),
                 PITH_BAD_INPUT, "on all 48");
    pith_model_close(model);
}

static void a_folder_is_never_overwritten_unasked(void **state) {
    pith_train_options options = tiny_run("twice");
    options.head_only = true;
    assert_ok(train(&options, NULL, NULL));
    assert_fails(train(&options, NULL, NULL), PITH_BAD_INPUT, "--overwrite");

    options.resume = true;
    options.epochs = 9;
    assert_fails(train(&options, NULL, NULL), PITH_BAD_OPTION, "began with epochs 2");

    options.resume = false;
    options.overwrite = true;
    options.data = scratch_path("tiny-data/train/red");
    assert_int_equal(train(&options, NULL, NULL), PITH_BAD_INPUT);
    assert_true(is_file(scratch_path("twice/model.safetensors")));

    options.data = tiny_data();
    FolderLock other_run = {0};
    assert_ok(folder_lock(options.out, &other_run));
    assert_fails(train(&options, NULL, NULL), PITH_IO_ERROR, "another run");
    folder_unlock(&other_run);
    assert_ok(train(&options, NULL, NULL));

    options.out = tiny_checkpoint();
    assert_fails(train(&options, NULL, NULL), PITH_BAD_OPTION, "starts from");
}

static void a_refused_run_leaves_no_folder(void **state) {
    pith_train_options options = tiny_run("refused");
    options.model.wiring = (pith_wiring_options){PITH_GRAPH_CORE_PERIPHERY, 500, .core = 10};
    assert_fails(train(&options, NULL, NULL), PITH_BAD_OPTION, "--graph");
    assert_false(is_folder(options.out));
}

static void the_rate_rises_then_falls_along_a_cosine(void **state) {
    Schedule schedule = {1e-4, 3, .steps = 103};
    assert_near(schedule_rate(&schedule, 0), 0.25e-4, 1e-12);
    assert_near(schedule_rate(&schedule, 3), 1e-4, 1e-12);
    assert_near(schedule_rate(&schedule, 53), (1e-4 + 1e-7) / 2, 1e-12);
    assert_near(schedule_rate(&schedule, 103), 1e-7, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_learns_and_keeps_its_best_epoch),
        cmocka_unit_test(the_papers_recipe_learns_from_a_head_of_zeros),
        cmocka_unit_test(a_run_stopped_anywhere_resumes_to_the_same_bytes),
        cmocka_unit_test(a_time_limit_leaves_a_model_and_a_run_to_resume),
        cmocka_unit_test(patience_and_head_only_end_a_run_early),
        cmocka_unit_test(a_head_is_fitted_under_every_assignment),
        cmocka_unit_test(a_run_that_diverges_keeps_its_last_good_model),
        cmocka_unit_test(a_later_run_is_never_tested_on_an_earlier_ones_images),
        cmocka_unit_test(a_folder_is_never_overwritten_unasked),
        cmocka_unit_test(a_refused_run_leaves_no_folder),
        cmocka_unit_test(the_rate_rises_then_falls_along_a_cosine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
