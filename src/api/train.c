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
    return cluster_rank(runtime->cluster) == 0 ? run_finish(&job->run, &job->dataset, result)
                                               : PITH_OK;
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
