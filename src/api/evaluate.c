#include "api/handle.h"
#include "data/split_file.h"
#include "train/inference.h"

static pith_status score_unseen(pith_model *model, Dataset *dataset, bool all,
                                pith_scores *scores) {
    const pith_monitor *monitor = &model->runtime.monitor;
    if (!all && model->folder)
        TRY(split_file_leave_out(model->folder, dataset, monitor));
    return score_samples(&model->network, dataset->parts[PART_TEST],
                         (Stage){monitor, .name = "testing"}, scores);
}

pith_status pith_evaluate(pith_model *model, const char *data, bool all, pith_scores *scores) {
    *scores = (pith_scores){0};
    TRY(handle_require_head(model));
    TRY(handle_prepare(model, false));
    DatasetOptions options = {data, .monitor = &model->runtime.monitor};
    Dataset dataset;
    TRY(dataset_open_for_eval(&options, model->model.class_names, model->model.classes, &dataset));
    pith_status status = score_unseen(model, &dataset, all, scores);
    dataset_close(&dataset);
    return status;
}
