#include "api/run.h"

#include <unistd.h>

#include "api/open.h"
#include "base/file.h"
#include "base/monitor.h"
#include "data/split_file.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "model/source.h"
#include "train/recipe.h"
#include "train/replicas.h"
#include "train/restart.h"

/* Decoding costs a CPU's step little, and memory matters; a GPU would wait for it. */
static const size_t cpu_cache_bytes = (size_t)24 << 20, gpu_cache_bytes = (size_t)4 << 30;

bool is_own_model(const char *from) {
    return from && folder_holds(from, SETTINGS_FILE);
}

static pith_status check_paths(const pith_train_options *options) {
    if (!options->data || !options->out)
        return FAIL(PITH_BAD_OPTION, "a run needs its data and a folder to write to");
    if (access(options->data, R_OK) != 0) /* before a download that would be in vain */
        return fail_errno(options->data, "open");
    return PITH_OK;
}

static pith_status choose_settings(Run *run) {
    pith_train_options *options = &run->settings.options;
    TRY(check_paths(options));
    TRY(run_folder_claim(options, run->runtime.cluster, &run->folder));
    if (run->folder.has_settings)
        TRY(settings_resume(&run->arena, run->folder.path, &run->settings));
    else if (options->resume)
        monitor_notice(&run->runtime.monitor, "%s: no run to resume; starting one", options->out);
    if (run->folder.replaces)
        monitor_notice(&run->runtime.monitor, "%s: the earlier run stays until this one ends",
                       options->out);
    run->runtime.seed = run->settings.seed;
    return PITH_OK;
}

/* A run that has saved a model needs no checkpoint to go on: its state has the weights. */
static pith_status open_network_to_train(Run *run) {
    pith_train_options *options = &run->settings.options;
    TRY(recipe_choose_model(options, is_own_model(options->model.from)));
    run->is_new = !run->folder.has_state || !folder_holds(run->folder.path, CONFIG_FILE);
    if (run->is_new)
        TRY(open_model(&options->model, &run->runtime, &run->model));
    else
        TRY(model_load(run->folder.path, 0, 0, &run->runtime.monitor, &run->model));
    fit_for_training(&run->model.fit, options->crop);
    return recipe_choose_training(options, &run->model);
}

pith_status run_open(const pith_train_options *options, const pith_runtime *runtime, Run *run) {
    *run = (Run){{*options, runtime->seed}, *runtime, .began = seconds_now()};
    TRY(choose_settings(run));
    return open_network_to_train(run);
}

pith_status run_preview(const pith_train_options *options, const pith_runtime *runtime, Run *run) {
    *run = (Run){.settings = {*options, runtime->seed}, .runtime = *runtime};
    TRY(check_paths(options));
    return open_network_to_train(run);
}

/* On a CPU, a large batch's pixels come out of the same allowance. */
static size_t cache_bytes(const Run *run, const Backend *backend) {
    const Fit *fit = &run->model.fit;
    size_t pixels = (size_t)run->settings.options.batch * image_bytes(fit->height, fit->width);
    return backend->shares_host_memory ? cpu_cache_bytes - MIN(pixels, cpu_cache_bytes)
                                       : gpu_cache_bytes;
}

pith_status run_open_data(const Run *run, const Backend *backend, Dataset *dataset) {
    const pith_train_options *options = &run->settings.options;
    DatasetOptions wanted = dataset_options_of(options, &run->runtime);
    wanted.cache_bytes = cache_bytes(run, backend);
    wanted.fit = &run->model.fit;
    pith_status status = PITH_OK;
    if (run->folder.has_state)
        status = split_file_read_used(run->folder.path, false, &wanted.used_earlier);
    else if (options->model.from)
        status = split_file_read_used(options->model.from, true, &wanted.used_earlier);
    if (status == PITH_OK)
        status = dataset_open(&wanted, dataset);
    json_decref(wanted.used_earlier);
    return status;
}

pith_status run_prepare(Run *run, Backend *backend, const Dataset *dataset) {
    if (run->settings.options.patience && dataset->parts[PART_VAL].count == 0)
        return FAIL(PITH_BAD_OPTION, "--patience needs validation images; give --val");
    if (run->folder.has_state)
        TRY(split_file_verify(run->folder.path, dataset));
    if (run->is_new) {
        TRY(model_replace_head(&run->model, dataset->class_names, dataset->classes));
        restart_draw_first(&run->settings.options, run->settings.seed, &run->model);
    }
    TrainerParts parts = {
        &run->settings, &run->runtime.monitor, dataset,          backend,          &run->model,
        run->began,     run->runtime.cluster,  run->folder.path, &run->folder.lock};
    TRY(trainer_create(&parts, &run->trainer));
    if (run->folder.has_state)
        TRY(trainer_resume(&run->trainer));
    TRY(replicas_check(&run->trainer));
    TRY(cluster_meet(run->runtime.cluster));
    if (cluster_rank(run->runtime.cluster) > 0)
        return PITH_OK;
    if (run->folder.has_state) {
        if (run->trainer.state.finished)
            monitor_notice(&run->runtime.monitor,
                           "%s: this run is finished; to train on, start another --from it",
                           run->folder.out);
        return PITH_OK;
    }
    if (!run->folder.has_settings)
        TRY(run_folder_begin(&run->folder));
    run->folder.has_settings = true;
    TRY(settings_write(run->folder.path, &run->settings));
    TRY(split_file_write(run->folder.path, dataset));
    return folder_sync(run->folder.path);
}

void run_close(Run *run) {
    trainer_free(&run->trainer);
    model_free(&run->model);
    run_folder_release(&run->folder);
    arena_free(&run->arena);
}
