#include "api/answer_each.h"

#include "api/examine.h"
#include "api/overlay_files.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "data/split_file.h"
#include "data/used.h"
#include "report/overlay.h"

/* Each window of files loads each fold's model once, and only then gives its answers. */
enum { FILES_AMONG_FOLDS = 1024 };

typedef struct {
    Question question;
    Asker asker;

    json_t *used; /* the images that the model was trained or chosen on, if there is truth */
    _Atomic int scored_though_used;
    Truth truth;
    OverlayFiles overlays;
    Verdict *verdicts; /* of the files that could be read, so far */
    int64_t answered;
    Arena arena;
} Job;

static pith_status write_picture(void *paths, int row, Image *picture) {
    return image_write_png(picture, ((const char **)paths)[row]);
}

/* `paths` gets each row's picture. */
static pith_status examine(Arena *arena, Job *job, const Answers *answers, const char **paths) {
    if (!job->asker.explain->out)
        return examine_answers(answers, &job->truth, NULL);
    for (int i = 0; i < answers->samples.count; i++) {
        int row = answers->row_of[i];
        if (answers_has(answers, row))
            TRY(overlay_files_name(arena, &job->overlays, answers->samples.items[row].path,
                                   &paths[row]));
    }
    return examine_answers(answers, &job->truth,
                           &(Drawing){OVERLAY_SIDE, write_picture, (void *)paths});
}

typedef struct {
    Job *job;
    const Answers *answers;
} Window;

/* An image that a fold answered is new to that fold. */
static pith_status count_if_used(void *context, int row) {
    const Window *window = context;
    const Answers *answers = window->answers;
    if (!answers->verdicts[row].has_truth || answers->folds[row])
        return PITH_OK;
    Image image;
    TRY(sample_read(&answers->samples.items[row], &image));
    window->job->scored_though_used += used_at_all(window->job->used, image_hash(&image));
    image_free(&image);
    return PITH_OK;
}

static pith_status answer_window(Arena *arena, Job *job, Samples window, pith_progress *progress) {
    Answers answers;
    const char **pictures;
    TRY_NEW(arena, pictures, window.count);
    TRY(answers_get(arena, &job->question, window, progress, &answers));
    if (job->question.explains)
        TRY(examine(arena, job, &answers, pictures));
    if (job->used)
        TRY(threads_try_each(window.count, count_if_used, &(Window){job, &answers}));
    for (int i = 0; i < window.count; i++) {
        int row = answers.row_of[i];
        pith_answer answer = answers_at(&answers, row);
        answer.overlay = pictures[row];
        if (job->question.explains && !answer.error)
            job->verdicts[job->answered++] = answers.verdicts[row];
        job->asker.callback(job->asker.user, &answer);
    }
    return PITH_OK;
}

static pith_status prepare_to_explain(Job *job, Samples files) {
    const pith_explain_options *options = job->asker.explain;
    TRY_NEW(&job->arena, job->verdicts, files.count);
    if (options->checks.truth)
        TRY(truth_open(options->checks.truth, files, &job->question.model->runtime.monitor,
                       &job->truth));
    if (options->checks.truth && job->question.model->folder)
        TRY(split_file_read_used(job->question.model->folder, true, &job->used));
    return options->out ? overlay_files_begin(options->out, &job->overlays) : PITH_OK;
}

static pith_status answer_all(Job *job, Samples files) {
    pith_model *model = job->question.model;
    TRY(handle_require_head(model));
    TRY(handle_prepare(model, job->question.explains));
    if (job->question.explains)
        TRY(prepare_to_explain(job, files));

    pith_progress progress = {job->question.explains ? "explaining" : "predicting", "images",
                              .total = files.count};
    int most = model->fold_index ? FILES_AMONG_FOLDS : model->batch;
    for (int done = 0; done < files.count; done += most) {
        Arena scratch = {0};
        Samples window = {files.items + done, MIN(most, files.count - done)};
        pith_status status = answer_window(&scratch, job, window, &progress);
        arena_free(&scratch);
        TRY(status);
    }
    if (job->scored_though_used)
        monitor_notice(&model->runtime.monitor,
                       "the model was trained or chosen on %d of the images with truth, which "
                       "flatters the scores; give others, or train with --cv",
                       job->scored_though_used);
    return PITH_OK;
}

pith_status answer_each(pith_model *model, Samples samples, Asker asker) {
    Job job = {{model, model->fold_index, .unchecked = true}, .asker = asker};
    job.question.explains = asker.explain != NULL;
    job.question.removes = asker.explain && asker.explain->checks.faithfulness;
    pith_status status = answer_all(&job, samples);
    if (status == PITH_OK && asker.scores)
        status = explanation_scores(job.verdicts, job.answered, (Patients){0}, asker.scores);
    overlay_files_end(&job.overlays);
    truth_close(&job.truth);
    json_decref(job.used);
    arena_free(&job.arena);
    return status;
}
