#include "api/run_scores.h"

#include <stdlib.h>

#include "api/run_report.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "data/fold_index.h"
#include "report/predictions.h"

typedef struct {
    const Run *run;
    const Dataset *dataset;
    Samples all; /* of the data set */
    Truth truth;
    pith_model *model;
    Arena arena;
} Scoring;

static pith_status begin(Scoring *job) {
    const char *truth = job->run->settings.options.checks.truth;
    for (Part part = 0; part < PART_COUNT; part++)
        TRY(samples_append(&job->arena, &job->all, job->dataset->parts[part]));
    return truth ? truth_open(truth, job->all, &job->run->runtime.monitor, &job->truth) : PITH_OK;
}

static pith_status end(Scoring *job, pith_status status) {
    pith_model_close(job->model);
    truth_close(&job->truth);
    arena_free(&job->arena);
    return status;
}

static pith_status check_truth_of(void *scoring, int index) {
    const Scoring *job = scoring;
    const Sample *sample = &job->all.items[index];
    Arena scratch = {0};
    Region region;
    pith_status status = truth_region(&scratch, &job->truth, sample->path,
                                      &(Image){sample->height, sample->width, NULL}, &region);
    arena_free(&scratch);
    return status;
}

static pith_status check(Scoring *job) {
    TRY(begin(job));
    Outcomes outcomes;
    Answered unanswered = {job->all, NULL, job->dataset->classes, job->dataset->class_names};
    TRY(outcomes_of(&job->arena, &unanswered, job->run->settings.options.scoring, &outcomes));
    return job->truth.marks ? threads_try_each(job->all.count, check_truth_of, job) : PITH_OK;
}

pith_status run_scores_check(const Run *run, const Dataset *dataset) {
    Scoring job = {run, .dataset = dataset};
    return end(&job, check(&job));
}

static pith_status list_images_of_folds(Scoring *job, Samples *samples) {
    *samples = (Samples){0};
    TRY_NEW(&job->arena, samples->items, job->all.count);
    for (Part part = PART_TRAIN; part <= PART_VAL; part++) {
        Samples from = job->dataset->parts[part];
        for (int i = 0; i < from.count; i++)
            if (fold_of(job->model->fold_index, from.items[i].hash))
                samples->items[samples->count++] = from.items[i];
    }
    return PITH_OK;
}

/* Images that were held out in one way. */
typedef struct {
    const char *name, *stage;
    Samples samples;
    const json_t *fold_index;
    pith_scores *scores;
    const float *logits; /* if they are known */
} Holdout;

/* Explanations are judged on the images that the report shows. */
static pith_status score_holdout(Scoring *job, const Holdout *holdout, bool is_shown,
                                 Findings *findings, pith_explanation_scores *explanations) {
    const pith_train_options *options = &job->run->settings.options;
    bool explains = is_shown && (options->checks.truth || options->checks.faithfulness);
    Question question = {job->model, holdout->fold_index, explains,
                         .removes = is_shown && options->checks.faithfulness,
                         .logits = holdout->logits};
    pith_progress progress = {holdout->stage, "images", .total = holdout->samples.count};
    Answers *answers = &findings->answers;
    TRY(answers_get(&job->arena, &question, holdout->samples, &progress, answers));
    Answered answered = answers_with_labels(answers);
    TRY(score_answered(&job->arena, &answered, options->scoring, &findings->outcomes,
                       holdout->scores));
    if (!explains)
        return PITH_OK;
    Patients patients;
    TRY(patients_of(&job->arena, answers->samples, &patients));
    TRY(examine_answers(answers, &job->truth, NULL));
    return explanation_scores(answers->verdicts, answers->samples.count, patients, explanations);
}

static pith_status score_and_write(Scoring *job, pith_train_result *result) {
    const Run *run = job->run;
    const Samples *parts = job->dataset->parts;
    Samples of_folds;
    TRY(begin(job));
    TRY(pith_model_open(&(pith_model_options){.from = run->folder.path}, &run->runtime,
                        run->settings.options.batch, &job->model));
    result->connection_ratio = pith_model_describe(job->model).connection_ratio;
    TRY(list_images_of_folds(job, &of_folds));

    /* After a kill between their saves the model is an epoch ahead of the state, until the end. */
    const RunState *state = &run->trainer.state;
    const float *known = state->finished && state->has_best_logits ? state->best_logits : NULL;

    /* In the order in which pith_train_scores prefers them. */
    const Holdout holdouts[] = {
        {"cv", "cross-validating", of_folds, job->model->fold_index, &result->cv, NULL},
        {"test", "testing", parts[PART_TEST], NULL, &result->test, NULL},
        {"val", "validating", parts[PART_VAL], NULL, &result->val, known}};
    Findings findings[COUNT_OF(holdouts)] = {{.answers.question.model = job->model}};
    PredictedPart predicted[COUNT_OF(holdouts)];
    int count = 0;
    for (const Holdout *holdout = holdouts; holdout < holdouts + COUNT_OF(holdouts); holdout++) {
        if (holdout->samples.count == 0)
            continue;
        TRY(score_holdout(job, holdout, count == 0, &findings[count], &result->explanations));
        const Answers *answers = &findings[count].answers;
        /* With folds, the validation images have their rows already. */
        if (holdout->scores != &result->val || of_folds.count == 0)
            predicted[count++] =
                (PredictedPart){holdout->name, answers_with_labels(answers), answers->folds};
    }
    Path path;
    TRY(path_format(&path, "%s/" PREDICTIONS_FILE, run->folder.path));
    if (count > 0)
        TRY(predictions_write(predicted, count, path.text));
    result->seconds = trainer_seconds(&run->trainer);
    return run_report_write(run, job->dataset, &findings[0], &job->truth, result);
}

static pith_status run_scores_write(const Run *run, const Dataset *dataset,
                                    pith_train_result *result) {
    Scoring job = {run, .dataset = dataset};
    return end(&job, score_and_write(&job, result));
}

static pith_status copy_class_names(const Model *model, pith_train_result *result) {
    result->class_names = calloc((size_t)model->classes + 1, sizeof *result->class_names);
    for (int i = 0; i < model->classes; i++)
        if (!result->class_names || !(result->class_names[i] = strdup(model->class_names[i])))
            return FAIL_NO_MEMORY();
    return PITH_OK;
}

pith_status run_finish(Run *run, const Dataset *dataset, pith_train_result *result) {
    const RunState *state = &run->trainer.state;
    const pith_epoch *best = trainer_best(&run->trainer);
    result->epochs = MAX(state->epoch - 1, 0);
    result->best_epoch = best ? best->epoch : state->epoch;
    result->finished = state->finished;
    result->has_model = true;
    TRY(copy_class_names(&run->model, result));
    network_free(&run->trainer.network);
    model_free(&run->model);
    TRY(folder_lock_check(&run->folder.lock));
    TRY(run_scores_write(run, dataset, result));
    return run_folder_publish(&run->folder);
}

const pith_scores *pith_train_scores(const pith_train_result *result) {
    return result->cv.images ? &result->cv : result->test.images ? &result->test : &result->val;
}
