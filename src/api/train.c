/* A whole run: check everything that can be checked, train, then score and report the best epoch
 * as it was saved. */
#include "pith/train.h"

#include <stdlib.h>

#include "api/open.h"
#include "api/run.h"
#include "api/run_report.h"
#include "model/checkpoint.h"
#include "train/inference.h"

typedef struct {
    Run run;
    Backend *backend;
    Dataset dataset;
    Network best;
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
    const pith_monitor *monitor = &run->runtime.monitor;
    network_free(&run->trainer.network);
    model_free(&run->model);
    TRY(model_load(run->folder.path, 0, 0, monitor, &run->model));
    NetworkOptions options = {MIN(run->settings.options.batch, job->backend->most_images),
                              .explains = true};
    TRY(network_create(job->backend, &run->model, &options, &job->best));

    const pith_epoch *best = trainer_best(&run->trainer);
    result->epochs = MAX(state->epoch - 1, 0);
    result->best_epoch = best ? best->epoch : state->epoch;
    result->finished = state->finished;
    result->connection_ratio = job->best.mask.connection_ratio;
    TRY(score_samples(&job->best, job->dataset.parts[PART_VAL],
                      (Stage){monitor, .name = "validating"}, &result->val));
    TRY(score_samples(&job->best, job->dataset.parts[PART_TEST],
                      (Stage){monitor, .name = "testing"}, &result->test));
    TRY(copy_class_names(&run->model, result));
    result->seconds = trainer_seconds(&run->trainer);
    return run_report_write(&job->best, &run->settings, &job->dataset, state, result);
}

static pith_status train(Job *job, const pith_train_options *options, const pith_runtime *runtime,
                         pith_train_result *result) {
    TRY(open_device(runtime, &job->backend));
    TRY(run_open(options, runtime, &job->run));
    TRY(run_open_data(&job->run, job->backend, &job->dataset));
    TRY(run_prepare(&job->run, job->backend, &job->dataset));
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
    network_free(&job.best);
    run_close(&job.run);
    dataset_close(&job.dataset);
    backend_close(job.backend);
    return status;
}

void pith_train_result_free(pith_train_result *result) {
    pith_scores_free(&result->val);
    pith_scores_free(&result->test);
    for (char **name = result->class_names; name && *name; name++)
        free(*name);
    free(result->class_names);
    *result = (pith_train_result){0};
}
