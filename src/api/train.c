/* A whole run: check everything that can be checked, train, then score and report the best epoch
 * as it was saved. */
#include "pith/train.h"

#include <stdlib.h>

#include "api/cross_validation.h"
#include "api/open.h"
#include "api/run_scores.h"

typedef struct {
    Run run;
    Backend *backend;
    Dataset dataset;
} Job;

static pith_status copy_class_names(const Model *model, pith_train_result *result) {
    result->class_names = calloc((size_t)model->classes + 1, sizeof *result->class_names);
    for (int i = 0; i < model->classes; i++)
        if (!result->class_names || !(result->class_names[i] = strdup(model->class_names[i])))
            return FAIL(PITH_NO_MEMORY, "out of memory");
    return PITH_OK;
}

static pith_status score_and_report(Job *job, pith_train_result *result) {
    Run *run = &job->run;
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
    TRY(run_scores_write(run, &job->dataset, result));
    return run_folder_publish(&run->folder);
}

static pith_status train(Job *job, const pith_train_options *options, const pith_runtime *runtime,
                         pith_train_result *result) {
    TRY(open_device(runtime, &job->backend));
    TRY(run_open(options, runtime, &job->run));
    TRY(run_open_data(&job->run, job->backend, &job->dataset));
    TRY(run_scores_check(&job->run, &job->dataset));
    bool goes_on = true;
    TRY(job->run.settings.options.folds
            ? cross_validate(&job->run, job->backend, &job->dataset, &goes_on)
            : run_prepare(&job->run, job->backend, &job->dataset));
    if (!goes_on)
        return PITH_OK;
    TRY(trainer_run(&job->run.trainer));
    return cluster_rank(runtime->cluster) == 0 ? score_and_report(job, result) : PITH_OK;
}

pith_status pith_train(const pith_train_options *options, const pith_runtime *runtime,
                       pith_train_result *result) {
    *result = (pith_train_result){0};
    Job job = {0};
    pith_status status = cluster_agree(runtime->cluster, train(&job, options, runtime, result));
    if (status != PITH_OK)
        pith_train_result_free(result);
    run_close(&job.run);
    dataset_close(&job.dataset);
    backend_close(job.backend);
    return status;
}

void pith_train_result_free(pith_train_result *result) {
    pith_scores_free(&result->val);
    pith_scores_free(&result->test);
    pith_scores_free(&result->cv);
    for (char **name = result->class_names; name && *name; name++)
        free(*name);
    free(result->class_names);
    *result = (pith_train_result){0};
}
