#include "api/answer.h"

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/rank.h"
#include "base/threads.h"
#include "data/fold_index.h"
#include "model/folding.h"
#include "train/faithfulness.h"
#include "train/inference.h"
#include "train/softmax.h"

/* A model without a periphery is shown with its most important quarter as the core. */
enum { DENSE_CORE_SHARE = 4 };

static pith_status allocate(Arena *arena, int count, Answers *answers) {
    const Model *model = &answers->question.model->model;
    size_t classes = (size_t)model->classes;
    answers->samples.count = count;
    TRY_NEW(arena, answers->samples.items, count);
    TRY_NEW(arena, answers->row_of, count);
    TRY_NEW(arena, answers->folds, count);
    TRY_NEW(arena, answers->predictions.logits, (size_t)count * classes);
    TRY_NEW(arena, answers->probabilities, classes);
    TRY_NEW(arena, answers->ranking, classes);
    if (answers->question.unchecked)
        TRY_NEW(arena, answers->errors, count);
    if (!answers->question.explains)
        return PITH_OK;
    size_t patches = (size_t)count * (size_t)model_patches(model);
    TRY_NEW(arena, answers->predictions.importance, patches);
    TRY_NEW(arena, answers->patch_rankings, patches);
    TRY_NEW(arena, answers->verdicts, count);
    if (is_folded(model))
        TRY_NEW(arena, answers->predictions.coreness, patches);
    return PITH_OK;
}

typedef struct {
    const json_t *index;
    Samples samples;
    float *minus_folds;
    LoadError *errors; /* for unchecked samples, in their own order */
} Sorting;

static void find_fold(const void *context, int index, int thread) {
    const Sorting *sorting = context;
    const Sample *sample = &sorting->samples.items[index];
    uint64_t hash = sample->hash;
    if (sorting->errors) {
        Image image;
        if (sample_read(sample, &image) != PITH_OK) {
            snprintf(sorting->errors[index].text, ERROR_BYTES, "%s", pith_error_message());
            return;
        }
        hash = image_hash(&image);
        image_free(&image);
    }
    sorting->minus_folds[index] = (float)-fold_of(sorting->index, hash);
}

/* A file that cannot be read now keeps its error. Were it tried again, and read, the answer could
 * come from a model that was trained on it. */
static pith_status order_by_fold(Arena *arena, Samples samples, Answers *answers) {
    const json_t *index = answers->question.fold_index;
    float *minus_folds;
    int *order;
    LoadError *errors = NULL;
    TRY_NEW(arena, minus_folds, samples.count);
    TRY_NEW(arena, order, samples.count);
    if (index && answers->errors)
        TRY_NEW(arena, errors, samples.count);
    if (index)
        threads_for(samples.count, find_fold, &(Sorting){index, samples, minus_folds, errors});
    rank_descending(minus_folds, samples.count, order);
    for (int row = 0; row < samples.count; row++) {
        answers->samples.items[row] = samples.items[order[row]];
        answers->folds[row] = (int)-minus_folds[order[row]];
        answers->row_of[order[row]] = row;
        if (errors && errors[order[row]].text[0])
            answers->errors[row] = errors[order[row]];
    }
    return PITH_OK;
}

/* Rows that one model answers. */
typedef struct {
    pith_model *model;
    int first, count;
} Slice;

static pith_status answer_batch(const Answers *answers, Slice batch, Seat *seat) {
    pith_model *model = batch.model;
    const Sample *samples = answers->samples.items + batch.first;
    uint8_t *pixels = seat->pixels.memory;
    if (answers->errors)
        load_unchecked(&model->model.fit, samples, batch.count, pixels,
                       answers->errors + batch.first);
    else
        TRY(load_samples(&(LoadOptions){model->model.fit, .augment = PITH_AUGMENT_NONE}, samples,
                         NULL, batch.count, pixels));
    for (int i = batch.first; answers->errors && i < batch.first + batch.count; i++)
        frame_report(&model->runtime.monitor, answers->samples.items[i].path,
                     answers->errors[i].frame);
    Predictions out = predictions_from(&model->model, answers->predictions, (size_t)batch.first);
    TRY(network_predict(&seat->network, pixels, batch.count, out));
    return answers->question.removes ? faithfulness_measure(&seat->network, pixels, batch.count,
                                                            out, answers->verdicts + batch.first)
                                     : PITH_OK;
}

static pith_status answer_in_seat(Answers *answers, Slice slice, Seat *seat,
                                  pith_progress *progress) {
    pith_model *model = slice.model;
    const pith_monitor *monitor = progress ? &model->runtime.monitor : NULL;
    pith_progress unseen = {0};
    progress = progress ? progress : &unseen;
    int patches = model_patches(&model->model), core = seat->network.mask.core_patches;
    answers->core_count = core > 0 && core < patches ? core : CEIL_DIV(patches, DENSE_CORE_SHARE);
    if (!answers->errors && !answers->question.removes)
        return infer_samples(
            &seat->network, (Samples){answers->samples.items + slice.first, slice.count},
            (Stage){monitor, .name = progress->stage},
            predictions_from(&model->model, answers->predictions, (size_t)slice.first));
    for (int done = 0; done < slice.count; done += seat->batch) {
        int count = MIN(seat->batch, slice.count - done);
        TRY(monitor_progress(monitor, *progress));
        TRY(answer_batch(answers, (Slice){model, slice.first + done, count}, seat));
        progress->done += count;
    }
    return monitor_progress(monitor, *progress);
}

static pith_status answer_slice(Answers *answers, Slice slice, pith_progress *progress) {
    Seat *seat;
    TRY(seat_take(slice.model->seats, &slice.model->model, answers->question.explains, &seat));
    const pith_status status = answer_in_seat(answers, slice, seat, progress);
    seat_return(slice.model->seats, seat);
    return status;
}

static bool is_alike(const Model *a, const Model *b) {
    return a->classes == b->classes && a->fit.height == b->fit.height &&
           a->fit.width == b->fit.width && a->shape.patch == b->shape.patch;
}

static pith_status answer_by_fold(Answers *answers, Slice slice, pith_progress *progress) {
    const pith_model *whole = answers->question.model;
    Path folder;
    TRY(fold_folder(whole->folder, answers->folds[slice.first], &folder));
    if (!is_folder(folder.text))
        return FAIL(PITH_BAD_INPUT,
                    "%s: the one model that has not seen %s is missing; restore it, or remove "
                    "%s/" FOLDS_FOLDER,
                    folder.text, sample_name(&answers->samples.items[slice.first]).text,
                    whole->folder);
    pith_model_options options = whole->source;
    options.from = folder.text;
    TRY(pith_model_open(&options, &whole->runtime, whole->seats->batch, &slice.model));
    pith_status status = is_alike(&slice.model->model, &whole->model)
                             ? answer_slice(answers, slice, progress)
                             : FAIL(PITH_BAD_INPUT, "%s: it is of another run than %s; restore it",
                                    folder.text, whole->folder);
    pith_model_close(slice.model);
    return status;
}

static void rank_patches(const Answers *answers, int row) {
    size_t patches = (size_t)model_patches(&answers->question.model->model);
    float *importance = answers->predictions.importance + (size_t)row * patches;
    double total = 0;
    for (size_t i = 0; i < patches; i++)
        total += importance[i];
    for (size_t i = 0; i < patches; i++)
        importance[i] = (float)(total > 0 ? importance[i] / total : 1 / (double)patches);
    rank_descending(importance, (int)patches, answers->patch_rankings + (size_t)row * patches);
}

static pith_status finish_row(const Answers *answers, int row) {
    int classes = answers->question.model->model.classes;
    if (!isfinite(softmax(answers->predictions.logits + (size_t)row * classes, classes, NULL)))
        return FAIL(PITH_DIVERGED,
                    "%s: the model's answer is not a number, so its weights are damaged",
                    sample_name(&answers->samples.items[row]).text);
    if (answers->question.explains)
        rank_patches(answers, row);
    return PITH_OK;
}

pith_status answers_get(Arena *arena, const Question *question, Samples samples,
                        pith_progress *progress, Answers *answers) {
    *answers = (Answers){.question = *question};
    TRY(allocate(arena, samples.count, answers));
    TRY(order_by_fold(arena, samples, answers));
    bool is_known = question->logits && !question->explains && !question->fold_index;
    if (is_known)
        memcpy(answers->predictions.logits, question->logits,
               (size_t)samples.count * (size_t)question->model->model.classes * sizeof(float));
    for (int first = 0, end = 0; first < samples.count && !is_known; first = end) {
        while (end < samples.count && answers->folds[end] == answers->folds[first])
            end++;
        Slice slice = {question->model, first, end - first};
        TRY((answers->folds[first] ? answer_by_fold : answer_slice)(answers, slice, progress));
    }
    for (int row = 0; row < samples.count; row++)
        if (answers_has(answers, row))
            TRY(finish_row(answers, row));
    return PITH_OK;
}

pith_answer answers_at(const Answers *answers, int row) {
    const Model *model = &answers->question.model->model;
    pith_answer answer = {.file = answers->samples.items[row].path};
    if (!answers_has(answers, row)) {
        answer.error = answers->errors[row].text;
        return answer;
    }
    Predictions own = predictions_from(model, answers->predictions, (size_t)row);
    softmax(own.logits, model->classes, answers->probabilities);
    rank_descending(own.logits, model->classes, answers->ranking);
    answer.logits = own.logits;
    answer.probabilities = answers->probabilities;
    answer.ranking = answers->ranking;
    answer.fold = answers->folds[row];
    if (answers->question.explains) {
        const Verdict *verdict = &answers->verdicts[row];
        answer.importance = own.importance;
        answer.coreness = own.coreness;
        answer.core = answers->patch_rankings + (size_t)row * (size_t)model_patches(model);
        answer.core_count = answers->core_count;
        answer.localisation = verdict->has_truth ? &verdict->model : NULL;
    }
    return answer;
}

Answered answers_with_labels(const Answers *answers) {
    const Model *model = &answers->question.model->model;
    return (Answered){answers->samples, answers->predictions.logits, model->classes,
                      model->class_names};
}
