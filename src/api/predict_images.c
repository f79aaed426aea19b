/* Answers for pixels in memory. They go the way of files, so the same picture gets the same. */
#include <limits.h>
#include <string.h>

#include "api/answer_each.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "data/loader.h"

static pith_status check_image(const pith_image *image, size_t index) {
    if (!image->pixels || image->height < 1 || image->width < 1)
        return FAIL(PITH_BAD_OPTION, "image %zu has no pixels", index);
    if (image->channels < 0 || image->channels > 4)
        return FAIL(PITH_BAD_OPTION, "image %zu has %d channels; give 1 to 4", index,
                    image->channels);
    if (MAX(image->height, image->width) > MAX_IMAGE_SIDE ||
        (int64_t)image->height * image->width > MAX_IMAGE_PIXELS)
        return FAIL(PITH_BAD_INPUT, "image %zu is %d by %d; give at most %d a side and %d pixels",
                    index, image->height, image->width, MAX_IMAGE_SIDE, MAX_IMAGE_PIXELS);
    return PITH_OK;
}

static pith_status list_images(Arena *arena, const pith_image *images, size_t count,
                               Samples *samples) {
    if (count > INT_MAX)
        return FAIL(PITH_BAD_OPTION, "give at most %d images at once", INT_MAX);
    samples->count = (int)count;
    TRY_NEW(arena, samples->items, count);
    for (size_t i = 0; i < count; i++) {
        const pith_image *image = &images[i];
        TRY(check_image(image, i));
        samples->items[i] = (Sample){"image",
                                     .height = image->height,
                                     .width = image->width,
                                     .pixels = image->pixels,
                                     .channels = image->channels ? image->channels : 3,
                                     .is_wide = image->is_16_bit,
                                     .index = (int)i};
    }
    return PITH_OK;
}

static pith_status answer_images(pith_model *model, const pith_image *images, size_t count,
                                 Asker asker) {
    Arena arena = {0};
    Samples samples;
    pith_status status = list_images(&arena, images, count, &samples);
    if (status == PITH_OK)
        status = answer_each(model, samples, asker);
    arena_free(&arena);
    return status;
}

pith_status pith_answer_images(pith_model *model, const pith_image *images, size_t count,
                               pith_answer_callback callback, void *user) {
    return answer_images(model, images, count, (Asker){callback, .user = user});
}

pith_status pith_explain_images(pith_model *model, const pith_image *images, size_t count,
                                const pith_explain_options *options, pith_answer_callback callback,
                                void *user, pith_explanation_scores *scores) {
    if (options->checks.truth)
        return FAIL(PITH_BAD_OPTION, "--truth is matched to images by name; give files");
    return answer_images(model, images, count, (Asker){callback, user, options, scores});
}

typedef struct {
    float *next;
    size_t classes;
    pith_status status;
} Rows;

static void append_logits(void *user, const pith_answer *answer) {
    Rows *rows = user;
    if (answer->error) /* pixels are always readable, given the memory */
        rows->status = FAIL(PITH_NO_MEMORY, "%s", answer->error);
    else
        memcpy(rows->next, answer->logits, rows->classes * sizeof(float));
    rows->next += rows->classes;
}

static pith_status run_in_seat(Seat *seat, const pith_monitor *monitor, Samples samples,
                               Predictions out) {
    const Model *model = seat->network.model;
    const LoadOptions plain = {model->fit, .augment = PITH_AUGMENT_NONE};
    for (int done = 0, count; done < samples.count; done += count) {
        count = MIN(seat->batch, samples.count - done);
        TRY(monitor_progress(
            monitor, (pith_progress){"predicting", "images", done, .total = samples.count}));
        TRY(load_samples(&plain, samples.items + done, NULL, count, seat->pixels.memory));
        TRY(network_predict(&seat->network, seat->pixels.memory, count,
                            predictions_from(model, out, (size_t)done)));
    }
    return PITH_OK;
}

static pith_status run_model_itself(pith_model *model, Samples samples, Predictions out) {
    Seat *seat;
    TRY(handle_prepare(model, false));
    TRY(seat_take(model->seats, &model->model, false, &seat));
    const pith_status status = run_in_seat(seat, &model->runtime.monitor, samples, out);
    seat_return(model->seats, seat);
    return status;
}

/* Each fold has features of its own kind, which could not be compared with another's. */
static pith_status predict(pith_model *model, Samples samples, Predictions out) {
    if (out.logits)
        TRY(handle_require_head(model));
    if (!out.logits || !model->fold_index)
        return run_model_itself(model, samples, out);
    Rows rows = {out.logits, (size_t)model->model.classes, PITH_OK};
    TRY(answer_each(model, samples, (Asker){append_logits, .user = &rows}));
    TRY(rows.status);
    return out.features ? run_model_itself(model, samples, (Predictions){.features = out.features})
                        : PITH_OK;
}

pith_status pith_predict_images(pith_model *model, const pith_image *images, size_t count,
                                float *logits, float *features) {
    Arena arena = {0};
    Samples samples;
    pith_status status = list_images(&arena, images, count, &samples);
    if (status == PITH_OK)
        status = predict(model, samples, (Predictions){logits, .features = features});
    arena_free(&arena);
    return status;
}
