#include "api/cross_validation.h"

#include <float.h>

#include "base/monitor.h"
#include "data/fold_index.h"

static pith_status index_folds(const Run *run, const Dataset *dataset, json_t *index) {
    int folds = run->settings.options.folds, fold = 0;
    do { /* the first also checks their number */
        Dataset view;
        TRY(dataset_fold(dataset, fold, folds, run->settings.seed, &view));
        pith_status status = fold_index_add(index, view.parts[PART_TEST], ++fold);
        dataset_close(&view);
        TRY(status);
    } while (fold < folds);
    return PITH_OK;
}

static void announce(const Run *run, int fold) {
    const pith_train_options *options = &run->settings.options;
    if (options->on_fold)
        options->on_fold(run->runtime.monitor.user, fold, options->folds);
}

static pith_status train_on(const Run *run, Backend *backend, const Dataset *view,
                            const char *folder, bool *finished) {
    pith_train_options options = run->settings.options;
    options.out = folder;
    options.folds = 0;
    options.resume = true;
    options.overwrite = false;
    if (options.time_limit > 0)
        options.time_limit = fmax(run->began + options.time_limit - seconds_now(), DBL_MIN);
    pith_runtime runtime = run->runtime;
    runtime.monitor.notice = NULL; /* the run itself has given them */

    Run fold = {0};
    pith_status status = run_open(&options, &runtime, &fold);
    if (status == PITH_OK)
        status = run_prepare(&fold, backend, view);
    if (status == PITH_OK)
        status = trainer_run(&fold.trainer);
    *finished = fold.trainer.state.finished;
    run_close(&fold);
    return status;
}

static pith_status train_fold(const Run *run, Backend *backend, const Dataset *dataset, int fold,
                              bool *finished) {
    Path folder;
    Dataset view;
    TRY(fold_folder(run->folder.path, fold, &folder));
    TRY(dataset_fold(dataset, fold - 1, run->settings.options.folds, run->settings.seed, &view));
    announce(run, fold);
    pith_status status = train_on(run, backend, &view, folder.text, finished);
    dataset_close(&view);
    return status;
}

static pith_status train_folds(Run *run, Backend *backend, const Dataset *dataset, json_t *index,
                               bool *finished) {
    TRY(index_folds(run, dataset, index));
    TRY(run_prepare(run, backend, dataset));
    trainer_free(&run->trainer); /* it has shown that all is in order; the folds need its memory */
    if (cluster_rank(run->runtime.cluster) == 0)
        TRY(fold_index_write(run->folder.path, index));
    for (int fold = 1; fold <= run->settings.options.folds && *finished; fold++)
        TRY(train_fold(run, backend, dataset, fold, finished));
    return PITH_OK;
}

pith_status cross_validate(Run *run, Backend *backend, const Dataset *dataset, bool *finished) {
    *finished = true;
    if (!run->folder.has_state) {
        json_t *index = json_object();
        pith_status status = train_folds(run, backend, dataset, index, finished);
        json_decref(index);
        if (status != PITH_OK || !*finished)
            return status;
    }
    announce(run, 0);
    return run_prepare(run, backend, dataset);
}
