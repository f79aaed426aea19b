#include "api/examine.h"

#include "base/threads.h"
#include "report/overlay.h"

typedef struct {
    const Answers *answers;
    const Truth *truth;
    const Drawing *drawing;
} Examination;

static pith_status examine_image(Arena *scratch, const Examination *job, int row,
                                 const Image *image) {
    const Answers *answers = job->answers;
    const Model *model = &answers->question.model->model;
    Predictions own = predictions_from(model, answers->predictions, (size_t)row);
    PatchMap map = {fit_box(&model->fit, image),
                    model_grid_rows(model),
                    model_grid_columns(model),
                    answers->patch_rankings + (size_t)row * (size_t)model_patches(model),
                    answers->core_count,
                    own.importance,
                    own.coreness};
    Region region;
    TRY(truth_region(scratch, job->truth, answers->samples.items[row].path, image, &region));
    TRY(explanation_localise(&map, &region, &answers->verdicts[row]));
    if (!job->drawing)
        return PITH_OK;
    Image picture;
    TRY(overlay_draw(image, &map, &region, job->drawing->side, &picture));
    pith_status status = job->drawing->keep(job->drawing->user, row, &picture);
    image_free(&picture);
    return status;
}

static pith_status examine_row(void *examination, int row) {
    const Examination *job = examination;
    if (!answers_has(job->answers, row))
        return PITH_OK;
    Image image;
    TRY(sample_read(&job->answers->samples.items[row], &image));
    Arena scratch = {0};
    pith_status status = examine_image(&scratch, job, row, &image);
    arena_free(&scratch);
    image_free(&image);
    return status;
}

pith_status examine_answers(const Answers *answers, const Truth *truth, const Drawing *drawing) {
    if (!drawing && !truth->marks)
        return PITH_OK;
    return threads_try_each(answers->samples.count, examine_row,
                            &(Examination){answers, truth, drawing});
}
