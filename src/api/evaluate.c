#include "api/evaluate.h"

#include "api/run_files.h"
#include "data/split_file.h"
#include "report/predictions.h"

pith_status evaluation_open(pith_model *model, const pith_eval_options *options,
                            Evaluation *evaluation) {
    *evaluation = (Evaluation){model, .options = options};
    Dataset *dataset = &evaluation->dataset;
    const pith_monitor *monitor = &model->runtime.monitor;
    TRY(handle_require_head(model));
    TRY(handle_prepare(model, false));
    if (options->predictions && run_files_include(options->predictions))
        return FAIL(PITH_BAD_OPTION,
                    "%s: the predictions would replace a run's own record; give another name",
                    options->predictions);
    if (options->predictions)
        TRY(predictions_may_write(options->predictions));
    DatasetOptions wanted = {options->data, .monitor = monitor, .reading = options->reading,
                             .fit = &model->model.fit, .augment = PITH_AUGMENT_NONE};
    TRY(dataset_open_for_eval(&wanted, model->model.class_names, model->model.classes, dataset));
    if (!options->all && model->folder)
        TRY(split_file_leave_out(model->folder, model->fold_index, dataset, monitor));
    Answered unanswered = {dataset->parts[PART_TEST], NULL, dataset->classes, dataset->class_names};
    return outcomes_of(&dataset->arena, &unanswered, options->scoring, &(Outcomes){0});
}

static pith_status score(Arena *arena, Evaluation *evaluation, pith_scores *scores) {
    const pith_eval_options *options = evaluation->options;
    const Samples samples = evaluation->dataset.parts[PART_TEST];
    const Question question = {evaluation->model, .fold_index = evaluation->model->fold_index};
    Answers answers;
    pith_progress progress = {"testing", "images", .total = samples.count};
    TRY(answers_get(arena, &question, samples, &progress, &answers));
    PredictedPart part = {"test", answers_with_labels(&answers), answers.folds};
    if (options->predictions)
        TRY(predictions_write(&part, 1, options->predictions));
    return score_answered(arena, &part.answered, options->scoring, &(Outcomes){0}, scores);
}

pith_status evaluation_score(Evaluation *evaluation, pith_scores *scores) {
    Arena arena = {0};
    pith_status status = score(&arena, evaluation, scores);
    arena_free(&arena);
    return status;
}

void evaluation_close(Evaluation *evaluation) {
    dataset_close(&evaluation->dataset);
}

pith_status pith_evaluate(pith_model *model, const pith_eval_options *options,
                          pith_scores *scores) {
    *scores = (pith_scores){0};
    Evaluation evaluation;
    pith_status status = evaluation_open(model, options, &evaluation);
    if (status == PITH_OK)
        status = evaluation_score(&evaluation, scores);
    evaluation_close(&evaluation);
    return status;
}
