/* One run of a sweep. Only its history is kept: a run is a function of its settings and seed, so
 * the winner can be trained again, and a thousand models need not wait on the disk for that. */
#include <math.h>

#include "api/run_scores.h"
#include "api/sweep.h"
#include "base/monitor.h"

typedef enum { KEEP_HISTORY, KEEP_MODEL, REPLACE_MODEL } Keeping;

static pith_status train(Sweep *sweep, const Trial *trial, double share, const char *folder,
                         Keeping keeping, Run *run) {
    pith_train_options options = sweep_run_options(sweep, trial->setting, share);
    pith_runtime runtime = sweep->runtime;
    double limit = sweep->options->time_limit;
    runtime.seed = trial->record.seed;
    options.out = folder;
    options.resume =
        keeping == REPLACE_MODEL ? run_folder_has_replacement(folder) : is_own_model(folder);
    options.overwrite = keeping == REPLACE_MODEL && !options.resume;
    if (options.resume) /* its notices were given when it began */
        runtime.monitor.notice = NULL;
    options.time_limit = limit > 0 ? fmax(sweep->began + limit - seconds_now(), 1e-3) : 0;
    TRY(run_open(&options, &runtime, run));
    TRY(run_prepare(run, sweep->backend, &sweep->dataset));
    run->trainer.is_trial = keeping == KEEP_HISTORY;
    run->trainer.tests_epochs = sweep->options->test_curves && share == 1;
    return trainer_run(&run->trainer);
}

static pith_status record_success(Sweep *sweep, const Trial *trial, bool tests, Run *run) {
    pith_sweep_run record = trial->record;
    record.history = run->trainer.state.history;
    record.history_count = run->trainer.state.history_count;
    record.connection_ratio = run->trainer.network.mask.connection_ratio;
    record.seconds = trainer_seconds(&run->trainer);
    if (tests) {
        pith_train_result result = {0};
        pith_status status = run_finish(run, &sweep->dataset, &result);
        record.test_accuracy = result.test.accuracy;
        pith_train_result_free(&result);
        TRY(status);
    }
    return trial_write(sweep, trial, &record);
}

pith_status trial_run(Sweep *sweep, Trial *trial, double share) {
    bool tests =
        sweep->options->test_all && share == 1 && sweep->dataset.parts[PART_TEST].count > 0;
    Path folder;
    TRY(trial_path(sweep, trial, "", &folder));
    Run run = {0};
    pith_status status =
        train(sweep, trial, share, folder.text, tests ? KEEP_MODEL : KEEP_HISTORY, &run);
    if (status == PITH_DIVERGED || status == PITH_BAD_OPTION) {
        pith_sweep_run record = trial->record;
        record.error = pith_error_message();
        status = trial_write(sweep, trial, &record);
    } else if (status == PITH_OK && run.trainer.state.finished) {
        status = record_success(sweep, trial, tests, &run);
    }
    run_close(&run);
    TRY(status);
    TRY(trial_read(sweep, trial));
    return trial->done ? sweep_remove_run(folder.text) : PITH_OK;
}

pith_status trial_keep(Sweep *sweep, const Trial *trial, pith_train_result *result) {
    Path folder;
    TRY(path_format(&folder, "%s/" BEST_FOLDER, sweep->options->out));
    Run run = {0};
    pith_status status = train(sweep, trial, 1, folder.text,
                               sweep_replaces_best(sweep) ? REPLACE_MODEL : KEEP_MODEL, &run);
    if (status == PITH_OK && run.trainer.state.finished)
        status = run_finish(&run, &sweep->dataset, result);
    run_close(&run);
    return status;
}
