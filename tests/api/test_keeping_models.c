/* A good model is never lost: not to a wrecked epoch, to --overwrite, or to another run. */
#include <string.h>

#include "base/file.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/tiny.h"

typedef struct {
    const char *cancels_in; /* a stage, or NULL */
    int validations;
    const char *moves, *to; /* renames a folder at the first step, and makes another of its name */
} Watch;

static bool watch_progress(void *user, const pith_progress *progress) {
    Watch *watch = user;
    watch->validations += strcmp(progress->stage, "validating") == 0 && progress->done == 0;
    if (watch->moves && strcmp(progress->stage, "training") == 0) {
        assert_int_equal(rename(watch->moves, watch->to), 0);
        assert_ok(folder_create(watch->moves));
        watch->moves = NULL;
    }
    return !watch->cancels_in || strcmp(progress->stage, watch->cancels_in) != 0;
}

static pith_train_options one_step_into(const char *name) {
    return (pith_train_options){.data = tiny_data(),
                                .out = scratch_path("%s", name),
                                .model = {.from = tiny_checkpoint()},
                                .epochs = 1,
                                .batch = 48};
}

static pith_status train(const pith_train_options *options, Watch *watch) {
    pith_train_result result;
    pith_runtime runtime = {.monitor = {watch ? watch_progress : NULL, NULL, watch}};
    pith_status status = pith_train(options, &runtime, &result);
    pith_train_result_free(&result);
    return status;
}

/* On the test images; it tells models apart, and good from wrecked. */
static double loss_of(const char *folder) {
    pith_model *model;
    pith_scores scores;
    assert_ok(
        pith_model_open(&(pith_model_options){.from = folder}, &(pith_runtime){0}, 0, &model));
    assert_ok(pith_evaluate(model, &(pith_eval_options){.data = tiny_data()}, &scores));
    double loss = scores.loss;
    pith_scores_free(&scores);
    pith_model_close(model);
    return loss;
}

static void without_validation_a_wrecking_last_step_is_not_kept(void **state) {
    pith_train_options options = one_step_into("huge");
    options.val.fraction = (pith_optional){true, 0};
    options.learning_rate = 1e6;
    options.weight_decay = (pith_optional){true, 100};
    pith_status status = train(&options, NULL); /* some kernels overflow, and others just do not */
    assert_true(status == PITH_DIVERGED || status == PITH_OK);
    double of_head = loss_of(options.out);
    assert_true(of_head < 0.7);

    options.out = scratch_path("finite");
    options.learning_rate = 5;
    options.weight_decay.given = false;
    assert_ok(train(&options, NULL));
    assert_near(loss_of(options.out), of_head, 0);
}

static void overwriting_keeps_the_earlier_run_until_the_new_one_ends(void **state) {
    pith_train_options options = one_step_into("alone");
    options.recipe = PITH_RECIPE_PAPER;
    assert_ok(train(&options, NULL));
    double later = loss_of(options.out);

    options = one_step_into("replaced");
    assert_ok(train(&options, NULL));
    assert_ok(file_write(scratch_path("replaced/report-figures/notes.txt"), "mine", 4));
    double earlier = loss_of(options.out);
    options.overwrite = true;
    options.batch = 24;
    options.learning_rate = 1e6;
    options.weight_decay = (pith_optional){true, 100};
    assert_int_equal(train(&options, NULL), PITH_DIVERGED);
    assert_near(loss_of(options.out), earlier, 0);

    options.batch = 48;
    options.learning_rate = 0;
    options.weight_decay.given = false;
    options.recipe = PITH_RECIPE_PAPER;
    assert_int_equal(train(&options, &(Watch){.cancels_in = "validating"}), PITH_CANCELLED);
    assert_near(loss_of(options.out), earlier, 0);
    assert_true(is_file(scratch_path("replaced/report.html")));

    options = (pith_train_options){.data = tiny_data(), .out = options.out, .resume = true};
    assert_ok(train(&options, NULL));
    assert_near(loss_of(options.out), later, 0);
    assert_true(is_file(scratch_path("replaced/report.html")));
    assert_true(is_file(scratch_path("replaced/report-figures/notes.txt")));
    assert_false(is_folder(scratch_path("replaced/replacement.partial")));
}

static void a_replacement_that_was_cut_short_in_moving_up_is_completed(void **state) {
    pith_train_options options = one_step_into("cut");
    assert_ok(train(&options, NULL));
    double expected = loss_of(options.out);
    assert_int_equal(rename(scratch_path("cut/model.safetensors"),
                            scratch_path("cut/replacement.moving/model.safetensors")),
                     0);
    options.resume = true;
    assert_ok(train(&options, NULL));
    assert_near(loss_of(options.out), expected, 0);
}

static void a_run_never_writes_to_a_new_folder_of_its_name(void **state) {
    pith_train_options options = one_step_into("moved");
    Watch watch = {.moves = options.out, .to = scratch_path("elsewhere")};
    assert_fails(train(&options, &watch), PITH_IO_ERROR, "moved or removed");
    assert_false(is_file(scratch_path("moved/model.safetensors")));
    assert_false(is_file(scratch_path("moved/state.safetensors")));
    options.out = watch.to;
    options.resume = true;
    assert_ok(train(&options, NULL));
}

static void each_epoch_is_validated_once_and_scores_as_its_saved_model(void **state) {
    pith_train_options options = one_step_into("once");
    Watch watch = {0};
    pith_runtime runtime = {.monitor = {watch_progress, NULL, &watch}};
    pith_train_result first, again;
    assert_ok(pith_train(&options, &runtime, &first));
    assert_int_equal(watch.validations, 2); /* the head, and one epoch */
    options.resume = true;
    assert_ok(pith_train(&options, &runtime, &again));
    assert_int_equal(watch.validations, 2);
    assert_near(first.val.loss, again.val.loss, 0);
    pith_train_result_free(&first);
    pith_train_result_free(&again);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_validation_a_wrecking_last_step_is_not_kept),
        cmocka_unit_test(overwriting_keeps_the_earlier_run_until_the_new_one_ends),
        cmocka_unit_test(a_replacement_that_was_cut_short_in_moving_up_is_completed),
        cmocka_unit_test(a_run_never_writes_to_a_new_folder_of_its_name),
        cmocka_unit_test(each_epoch_is_validated_once_and_scores_as_its_saved_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
