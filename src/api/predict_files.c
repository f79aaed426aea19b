/* Answers for image files, with or without the patches behind them. */
#include <math.h>

#include "api/answer.h"
#include "api/handle.h"
#include "api/overlay_files.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "data/files.h"
#include "data/loader.h"

typedef struct {
    pith_model *model;
    bool explains;
    const char *out; /* for overlays, or NULL */
    pith_answer_callback callback;
    void *user;

    Answers answers;
    LoadError *errors;
    OverlayFiles overlays;
    Arena arena;
} Job;

static pith_status give_answer(Job *job, const char *file, int image) {
    pith_answer answer = {.error = job->errors[image].text};
    if (!answer.error[0]) {
        answer = answers_at(&job->answers, image);
        if (!isfinite(answer.probabilities[answer.ranking[0]]))
            return FAIL(PITH_DIVERGED,
                        "%s: the model's answer is not a number, so its weights are "
                        "damaged",
                        file);
    }
    answer.file = file;
    if (job->out && !answer.error)
        TRY(overlay_files_add(&job->overlays, &job->model->model, &answer));
    job->callback(job->user, &answer);
    return PITH_OK;
}

static pith_status answer_files(Job *job, const char *const *paths, size_t count) {
    pith_model *model = job->model;
    const pith_monitor *monitor = &model->runtime.monitor;
    FileList files;
    TRY(handle_require_head(model));
    TRY(handle_prepare(model, job->explains));
    TRY(files_expand(&job->arena, paths, count, monitor, &files));
    TRY(answers_create(&job->arena, &model->network, model->batch, job->explains, &job->answers));
    TRY_NEW(&job->arena, job->errors, model->batch);
    if (job->out)
        TRY(overlay_files_begin(job->out, &job->overlays));

    pith_progress progress = {job->explains ? "explaining" : "predicting", "images",
                              .total = (int64_t)files.count};
    while (progress.done < progress.total) {
        const char *const *next = files.paths + progress.done;
        int some = (int)MIN(model->batch, progress.total - progress.done);
        TRY(monitor_progress(monitor, progress));
        load_files(&model->model.fit, next, some, model->pixels.memory, job->errors);
        TRY(network_predict(&model->network, model->pixels.memory, some, job->answers.predictions));
        for (int i = 0; i < some; i++)
            TRY(give_answer(job, next[i], i));
        progress.done += some;
    }
    return monitor_progress(monitor, progress);
}

static pith_status run_job(Job job, const char *const *paths, size_t count) {
    pith_status status = answer_files(&job, paths, count);
    overlay_files_end(&job.overlays);
    arena_free(&job.arena);
    return status;
}

pith_status pith_predict_files(pith_model *model, const char *const *paths, size_t count,
                               pith_answer_callback callback, void *user) {
    return run_job((Job){model, false, NULL, callback, .user = user}, paths, count);
}

pith_status pith_explain_files(pith_model *model, const char *const *paths, size_t count,
                               const char *out, pith_answer_callback callback, void *user) {
    return run_job((Job){model, true, out, callback, .user = user}, paths, count);
}
