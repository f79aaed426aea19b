/* A study: folds by patient, and the answers that come from them. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "io/table.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/pictures.h"
#include "support/tiny.h"

enum { FOLDS = 3, IMAGES = 48 };
enum { FILE_CELL, PATIENT_CELL, LABEL_CELL, ANSWER_CELL, PART_CELL, FOLD_CELL, FIRST_PROBABILITY };

static pith_train_result result;
static Arena arena;
static Table predictions;

/* The images that share a number are one patient's. */
static pith_train_options study(const char *name) {
    tiny_data();
    return (pith_train_options){.data = scratch_path("tiny-data/train"),
                                .out = scratch_path("%s", name),
                                .model = {.from = tiny_checkpoint()},
                                .reading = {.group_pattern = "([0-9]+)\\.png"},
                                .folds = FOLDS,
                                .epochs = 1};
}

static pith_status train(const pith_train_options *options, bool *finished) {
    pith_train_result own;
    pith_status status = pith_train(options, &(pith_runtime){0}, &own);
    *finished = own.finished;
    pith_train_result_free(&own);
    return status;
}

static pith_model *open_folder(const char *name) {
    pith_model *model;
    assert_ok(pith_model_open(&(pith_model_options){.from = scratch_path("%s", name)},
                              &(pith_runtime){0}, 0, &model));
    return model;
}

static int run_study(void **state) {
    pith_train_options options = study("study");
    options.checks.faithfulness = true;
    assert_ok(pith_train(&options, &(pith_runtime){0}, &result));
    assert_ok(
        table_read(&arena, scratch_path("study/predictions.csv"), (TableDialect){0}, &predictions));
    table_take_header(&predictions, "file");
    return 0;
}

static int free_study(void **state) {
    pith_train_result_free(&result);
    arena_free(&arena);
    return 0;
}

static void every_image_is_scored_once_and_a_patient_stays_in_one_fold(void **state) {
    assert_true(result.cv.images == IMAGES && result.cv.patients == 16 && result.cv.accuracy > 0.8);
    assert_ptr_equal(pith_train_scores(&result), &result.cv);
    assert_true(result.explanations.images == IMAGES && isfinite(result.explanations.faithfulness));
    assert_int_equal(predictions.count, IMAGES);
    const TableRow *rows = predictions.rows;
    for (int i = 0; i < IMAGES; i++)
        for (int j = 0; j < i; j++)
            if (strcmp(rows[i].cells[PATIENT_CELL], rows[j].cells[PATIENT_CELL]) == 0)
                assert_string_equal(rows[i].cells[FOLD_CELL], rows[j].cells[FOLD_CELL]);
}

typedef struct {
    int count, folds[IMAGES + 1];
    float first_probabilities[IMAGES + 1];
} Seen;

static void keep(void *user, const pith_answer *answer) {
    Seen *seen = user;
    seen->folds[seen->count] = answer->fold;
    seen->first_probabilities[seen->count++] = answer->probabilities[0];
}

static void an_image_of_the_study_is_answered_by_the_fold_that_did_not_see_it(void **state) {
    const char *paths[] = {scratch_path("tiny-data/train"),
                           scratch_path("tiny-data/test/red/0.png")};
    pith_model *model = open_folder("study");
    Seen seen = {0}, explained = {0};
    assert_ok(pith_predict_files(model, paths, 2, keep, &seen));
    assert_ok(
        pith_explain_files(model, paths, 2, &(pith_explain_options){0}, keep, &explained, NULL));
    pith_model_close(model);
    assert_memory_equal(&seen, &explained, sizeof seen);
    assert_int_equal(seen.folds[IMAGES], 0);
    for (int i = 0; i < IMAGES; i++) {
        double fold, probability;
        assert_ok(table_number(&predictions, &predictions.rows[i], FOLD_CELL, &fold));
        assert_ok(
            table_number(&predictions, &predictions.rows[i], FIRST_PROBABILITY, &probability));
        assert_int_equal(seen.folds[i], (int)fold);
        assert_near(seen.first_probabilities[i], probability, 1e-4);
    }

    /* Each fold's own record has it that the model has seen every image but those. */
    for (int fold = 1; fold <= FOLDS; fold++) {
        pith_scores scores;
        Table unseen;
        pith_eval_options eval = {paths[0], .predictions = scratch_path("unseen.csv")};
        model = open_folder(arena_format(&arena, "study/folds/%d", fold));
        assert_ok(pith_evaluate(model, &eval, &scores));
        assert_ok(table_read(&arena, eval.predictions, (TableDialect){0}, &unseen));
        for (int i = 0, row = 1; i < IMAGES; i++)
            if (seen.folds[i] == fold)
                assert_string_equal(unseen.rows[row++].cells[FILE_CELL],
                                    predictions.rows[i].cells[FILE_CELL]);
        pith_scores_free(&scores);
        pith_model_close(model);
    }
}

static void keep_logits(void *logits, const pith_answer *answer) {
    assert_true(answer->fold > 0);
    memcpy(logits, answer->logits, TINY_CLASSES * sizeof(float));
}

static void so_are_its_pixels_in_memory_from_any_directory(void **state) {
    const char *path = scratch_path("tiny-data/train/red/3.png");
    pith_model *model;
    assert_int_equal(chdir(scratch_path("study")), 0);
    assert_ok(pith_model_open(&(pith_model_options){.from = "."}, &(pith_runtime){0}, 0, &model));
    assert_int_equal(chdir(".."), 0);
    Image image;
    assert_ok(image_read(path, &image));
    const pith_image pixels = {image.pixels, image.height, .width = image.width};
    float of_file[TINY_CLASSES], of_pixels[TINY_CLASSES], features[2][256] = {0};
    assert_ok(pith_predict_files(model, &path, 1, keep_logits, of_file));
    assert_ok(pith_predict_images(model, &pixels, 1, of_pixels, features[0]));
    assert_memory_equal(of_file, of_pixels, sizeof of_file);
    assert_ok(pith_predict_images(model, &pixels, 1, NULL, features[1]));
    assert_memory_equal(features[0], features[1], sizeof features[0]);
    image_free(&image);
    pith_model_close(model);
}

static void a_fold_is_wired_by_options_that_the_caller_has_since_dropped(void **state) {
    const char *path = scratch_path("tiny-data/train/red/3.png"), edges[] = "1 2\n1 3\n2 3\n3 4\n";
    char graph[] = "graph.txt", core[] = "1-3";
    assert_int_equal(chdir(scratch_path(".")), 0);
    assert_ok(file_write(graph, edges, strlen(edges)));
    pith_model *model;
    const pith_model_options options = {"study",
                                        .wiring = {PITH_GRAPH_FILE, .file = {graph, .core = core}}};
    assert_ok(pith_model_open(&options, &(pith_runtime){0}, 0, &model));
    graph[0] = core[0] = '?';
    assert_int_equal(chdir("study"), 0);
    float logits[TINY_CLASSES];
    assert_ok(pith_predict_files(model, &path, 1, keep_logits, logits));
    pith_model_close(model);
}

static void eval_repeats_the_cross_validation_and_spares_other_files(void **state) {
    pith_model *model = open_folder("study");
    pith_eval_options eval = {study("").data, .reading = study("").reading};
    pith_scores scores;
    assert_ok(pith_evaluate(model, &eval, &scores));
    assert_near(scores.loss, result.cv.loss, 1e-4);
    assert_near(scores.accuracy_ci.low, result.cv.accuracy_ci.low, 0);
    pith_scores_free(&scores);
    eval.predictions = scratch_path("study/metrics.csv");
    assert_fails(pith_evaluate(model, &eval, &scores), PITH_BAD_OPTION, "would replace");
    eval.predictions = scratch_path("study/folds/../predictions.csv");
    assert_fails(pith_evaluate(model, &eval, &scores), PITH_BAD_OPTION, "own record");
    pith_model_close(model);
}

static void eval_leaves_out_new_images_of_the_studys_patients(void **state) {
    pith_train_options options = study("limited");
    options.limit = 24;
    options.head_only = true;
    pith_train_result own;
    assert_ok(pith_train(&options, &(pith_runtime){0}, &own));
    pith_model *model = open_folder("limited");
    pith_eval_options eval = {options.data, .reading = options.reading,
                              .predictions = scratch_path("limited.csv")};
    pith_scores scores;
    Table table;
    assert_ok(pith_evaluate(model, &eval, &scores));
    assert_in_range(scores.images, own.cv.images, IMAGES - 1);
    assert_ok(table_read(&arena, eval.predictions, (TableDialect){0}, &table));
    for (const TableRow *a = table.rows; a < table.rows + table.count; a++)
        for (const TableRow *b = table.rows; b < a; b++)
            if (strcmp(a->cells[PATIENT_CELL], b->cells[PATIENT_CELL]) == 0)
                assert_string_equal(a->cells[FOLD_CELL], b->cells[FOLD_CELL]);
    pith_scores_free(&scores);
    pith_train_result_free(&own);
    pith_model_close(model);
}

static bool report_says(const char *name, const char *text) {
    MappedFile file;
    assert_ok(file_map(scratch_path("%s/report.html", name), &file));
    bool says = memmem(file.bytes, file.size, text, strlen(text)) != NULL;
    file_unmap(&file);
    return says;
}

static void the_report_states_a_leak(void **state) {
    bool finished;
    pith_train_options options = study("leaky");
    options.folds = 0;
    options.head_only = true;
    options.test.path = options.data;
    assert_ok(train(&options, &finished));
    assert_true(report_says("leaky", "Leak: the model was trained or chosen on 48 of the test"));
    assert_false(report_says("leaky", "neither trained") || report_says("leaky", "split was by"));
    assert_true(report_says("study", "split was by patient") && !report_says("study", "Leak:"));
}

static const char *notices_of_explaining(const char *name) {
    static NoticeLog notices;
    const char *images = scratch_path("tiny-data/train/red");
    pith_explain_options options = {.checks.truth = scratch_path("circles.csv")};
    const char table[] = "file,x,y,radius\n0.png,5,5,3\n1.png,5,5,3\n";
    assert_ok(file_write(options.checks.truth, table, strlen(table)));
    pith_model *model;
    assert_ok(pith_model_open(&(pith_model_options){.from = scratch_path("%s", name)},
                              &(pith_runtime){.monitor = *notice_log_start(&notices)}, 0, &model));
    assert_ok(pith_explain_files(model, &images, 1, &options, keep, &(Seen){0}, NULL));
    pith_model_close(model);
    return notices.text;
}

static void explain_counts_the_scored_images_that_the_model_has_seen(void **state) {
    bool finished;
    pith_train_options options = study("plain");
    options.folds = 0;
    options.head_only = true;
    assert_ok(train(&options, &finished));
    assert_non_null(strstr(notices_of_explaining("plain"), "trained or chosen on 2 of"));
    assert_null(strstr(notices_of_explaining("study"), "trained or chosen"));
}

static void a_study_that_keeps_being_stopped_ends_the_same(void **state) {
    pith_train_options options = study("stopped");
    options.resume = true;
    options.time_limit = 1e-9;
    int calls = 0;
    for (bool finished = false; !finished; calls++)
        assert_ok(train(&options, &finished));
    assert_true(calls > 2 * FOLDS);
    MappedFile files[2];
    assert_ok(file_map(scratch_path("study/predictions.csv"), &files[0]));
    assert_ok(file_map(scratch_path("stopped/predictions.csv"), &files[1]));
    assert_int_equal(files[0].size, files[1].size);
    assert_memory_equal(files[0].bytes, files[1].bytes, files[0].size);
    file_unmap(&files[0]);
    file_unmap(&files[1]);

    bool finished;
    options = study("stopped");
    options.folds = 0;
    options.overwrite = options.head_only = true;
    assert_ok(train(&options, &finished));
    assert_false(is_folder(scratch_path("stopped/folds")));
}

static void what_cannot_be_scored_is_refused_before_the_training(void **state) {
    bool finished;
    pith_train_options options = study("refused");
    options.folds = 17;
    assert_fails(train(&options, &finished), PITH_BAD_OPTION, "only 16 different groups");
    options.folds = FOLDS;
    options.scoring.by = PITH_BY_PATIENT;
    assert_fails(train(&options, &finished), PITH_BAD_INPUT, "--severity");
    options.scoring.by = PITH_BY_IMAGE;
    picture_save(scratch_path("masks/red/0.png"), picture_ramps(10, 30));
    options.checks.truth = scratch_path("masks");
    assert_fails(train(&options, &finished), PITH_BAD_INPUT, "the same shape");
    assert_false(is_folder(options.out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_image_is_scored_once_and_a_patient_stays_in_one_fold),
        cmocka_unit_test(an_image_of_the_study_is_answered_by_the_fold_that_did_not_see_it),
        cmocka_unit_test(so_are_its_pixels_in_memory_from_any_directory),
        cmocka_unit_test(a_fold_is_wired_by_options_that_the_caller_has_since_dropped),
        cmocka_unit_test(eval_repeats_the_cross_validation_and_spares_other_files),
        cmocka_unit_test(eval_leaves_out_new_images_of_the_studys_patients),
        cmocka_unit_test(the_report_states_a_leak),
        cmocka_unit_test(explain_counts_the_scored_images_that_the_model_has_seen),
        cmocka_unit_test(a_study_that_keeps_being_stopped_ends_the_same),
        cmocka_unit_test(what_cannot_be_scored_is_refused_before_the_training),
    };
    return cmocka_run_group_tests(tests, run_study, free_study);
}
