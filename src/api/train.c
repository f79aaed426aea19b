/* A whole run: check everything that can be checked, train, then score and report the best epoch
 * as it was saved. */
#include "pith/train.h"

#include <stdlib.h>
#include <unistd.h>

#include "api/open.h"
#include "api/run_folder.h"
#include "api/run_report.h"
#include "base/file.h"
#include "base/monitor.h"
#include "data/split_file.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "train/inference.h"
#include "train/recipe.h"
#include "train/trainer.h"

/* Decoding costs a CPU's step little, and memory matters; a GPU would wait for it. */
static const size_t cpu_cache_bytes = (size_t)64 << 20, gpu_cache_bytes = (size_t)4 << 30;

typedef struct {
    Settings settings;
    pith_runtime runtime;
    RunFolder folder;
    Backend *backend;
    Model model;
    Dataset dataset;
    Trainer trainer;
    Network best;
    Arena arena;
} Run;

static pith_status choose_settings(Run *run) {
    pith_train_options *options = &run->settings.options;
    if (!options->data || !options->out)
        return FAIL(PITH_BAD_OPTION, "a run needs its data and a folder to write to");
    if (access(options->data, R_OK) != 0) /* before a download that would be in vain */
        return fail_errno(options->data, "open");
    TRY(run_folder_claim(options, &run->folder));
    if (run->folder.has_settings)
        TRY(settings_resume(&run->arena, options->out, &run->settings));
    else if (options->resume)
        monitor_notice(&run->runtime.monitor, "%s: no run to resume; starting one", options->out);
    run->runtime.seed = run->settings.seed;
    Path earlier;
    TRY(path_format(&earlier, "%s/" SETTINGS_FILE, options->model.from ? options->model.from : ""));
    return recipe_choose_model(options, options->model.from && is_file(earlier.text));
}

/* A run that has saved a model needs no checkpoint to go on: its state has the weights. */
static pith_status open_network_to_train(Run *run, bool *is_new) {
    pith_train_options *options = &run->settings.options;
    Path config;
    TRY(path_format(&config, "%s/config.json", options->out));
    *is_new = !run->folder.has_state || !is_file(config.text);
    if (*is_new)
        TRY(open_model(&options->model, &run->runtime, &run->model));
    else
        TRY(model_load(options->out, 0, 0, &run->runtime.monitor, &run->model));
    run->model.fit.mode = FIT_SQUASH; /* a lesion near the edge must not be cropped away */
    run->model.fit.crop_share = 1;
    return recipe_choose_training(options, &run->model);
}

static pith_status open_data(Run *run) {
    const pith_train_options *options = &run->settings.options;
    DatasetOptions wanted = {
        options->data,
        options->val,
        options->test,
        options->limit,
        run->settings.seed,
        run->backend->shares_host_memory ? cpu_cache_bytes : gpu_cache_bytes,
        .monitor = &run->runtime.monitor,
    };
    pith_status status = PITH_OK;
    if (run->folder.has_state)
        status = split_file_read_used(options->out, false, &wanted.used_earlier);
    else if (options->model.from)
        status = split_file_read_used(options->model.from, true, &wanted.used_earlier);
    if (status == PITH_OK)
        status = dataset_open(&wanted, &run->dataset);
    json_decref(wanted.used_earlier);
    TRY(status);
    if (options->patience && run->dataset.parts[PART_VAL].count == 0)
        return FAIL(PITH_BAD_OPTION, "--patience needs validation images; give --val");
    return run->folder.has_state ? split_file_verify(options->out, &run->dataset) : PITH_OK;
}

/* Nothing in the folder changes until all is known to be in order. */
static pith_status prepare(Run *run, double began) {
    bool is_new;
    TRY(choose_settings(run));
    TRY(open_device(&run->runtime, &run->backend));
    TRY(backend_check_trains(run->backend));
    TRY(open_network_to_train(run, &is_new));
    TRY(open_data(run));
    if (is_new)
        TRY(model_replace_head(&run->model, run->dataset.class_names, run->dataset.classes));
    TrainerParts parts = {&run->settings, &run->runtime.monitor, &run->dataset,
                          run->backend,   &run->model,           began};
    TRY(trainer_create(&parts, &run->trainer));
    if (run->folder.has_state) {
        TRY(trainer_resume(&run->trainer));
        if (run->trainer.state.finished)
            monitor_notice(&run->runtime.monitor,
                           "%s: this run is finished; to train on, start another --from it",
                           run->folder.path);
        return PITH_OK;
    }
    if (!run->folder.has_settings)
        TRY(run_folder_clear(&run->folder));
    TRY(settings_write(run->folder.path, &run->settings));
    return split_file_write(run->folder.path, &run->dataset);
}

static pith_status copy_class_names(const Model *model, pith_train_result *result) {
    result->class_names = calloc((size_t)model->classes + 1, sizeof *result->class_names);
    for (int i = 0; i < model->classes; i++)
        if (!result->class_names || !(result->class_names[i] = strdup(model->class_names[i])))
            return FAIL(PITH_NO_MEMORY, "out of memory");
    return PITH_OK;
}

static pith_status score_and_report(Run *run, pith_train_result *result) {
    const RunState *state = &run->trainer.state;
    const pith_monitor *monitor = &run->runtime.monitor;
    network_free(&run->trainer.network);
    model_free(&run->model);
    TRY(model_load(run->folder.path, 0, 0, monitor, &run->model));
    NetworkOptions options = {run->backend->most_images, .explains = true};
    TRY(network_create(run->backend, &run->model, &options, &run->best));

    const pith_epoch *best = trainer_best(&run->trainer);
    result->epochs = MAX(state->epoch - 1, 0);
    result->best_epoch = best ? best->epoch : state->epoch;
    result->finished = state->finished;
    result->connection_ratio = run->best.mask.connection_ratio;
    TRY(score_samples(&run->best, run->dataset.parts[PART_VAL],
                      (Stage){monitor, .name = "validating"}, &result->val));
    TRY(score_samples(&run->best, run->dataset.parts[PART_TEST],
                      (Stage){monitor, .name = "testing"}, &result->test));
    TRY(copy_class_names(&run->model, result));
    result->seconds = trainer_seconds(&run->trainer);
    return run_report_write(&run->best, &run->settings, &run->dataset, state, result);
}

pith_status pith_train(const pith_train_options *options, const pith_runtime *runtime,
                       pith_train_result *result) {
    *result = (pith_train_result){0};
    Run run = {.settings = {*options, runtime->seed}, .runtime = *runtime};
    pith_status status = prepare(&run, seconds_now());
    if (status == PITH_OK)
        status = trainer_run(&run.trainer);
    if (status == PITH_OK)
        status = score_and_report(&run, result);
    if (status != PITH_OK)
        pith_train_result_free(result);

    network_free(&run.best);
    trainer_free(&run.trainer);
    dataset_close(&run.dataset);
    model_free(&run.model);
    backend_close(run.backend);
    run_folder_release(&run.folder);
    arena_free(&run.arena);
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
