#include "api/answer.h"
#include "data/fold_index.h"
#include "data/split_file.h"
#include "report/predictions.h"

static pith_status score_unseen(const Question *question, const pith_eval_options *options,
                                Dataset *dataset, pith_scores *scores) {
    const pith_model *model = question->model;
    const Samples *samples = &dataset->parts[PART_TEST];
    if (!options->all && model->folder)
        TRY(split_file_leave_out(model->folder, question->fold_index, dataset,
                                 &model->runtime.monitor));
    Outcomes outcomes;
    Answered unanswered = {*samples, NULL, dataset->classes, dataset->class_names};
    TRY(outcomes_of(&dataset->arena, &unanswered, options->scoring, &outcomes));

    Answers answers;
    pith_progress progress = {"testing", "images", .total = samples->count};
    TRY(answers_get(&dataset->arena, question, *samples, &progress, &answers));
    PredictedPart part = {"test", answers_with_labels(&answers), answers.folds};
    if (options->predictions)
        TRY(predictions_write(&part, 1, options->predictions));
    return score_answered(&dataset->arena, &part.answered, options->scoring, &outcomes, scores);
}

pith_status pith_evaluate(pith_model *model, const pith_eval_options *options,
                          pith_scores *scores) {
    *scores = (pith_scores){0};
    TRY(handle_require_head(model));
    TRY(handle_prepare(model, false));
    if (options->predictions)
        TRY(predictions_may_write(options->predictions));
    DatasetOptions wanted = {options->data, .monitor = &model->runtime.monitor,
                             .reading = options->reading, .fit = &model->model.fit,
                             .augment = PITH_AUGMENT_NONE};
    Dataset dataset;
    TRY(dataset_open_for_eval(&wanted, model->model.class_names, model->model.classes, &dataset));
    json_t *fold_index;
    pith_status status = fold_index_read(model->folder, &fold_index);
    if (status == PITH_OK)
        status =
            score_unseen(&(Question){model, .fold_index = fold_index}, options, &dataset, scores);
    json_decref(fold_index);
    dataset_close(&dataset);
    return status;
}
