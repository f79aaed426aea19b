#include "api/handle.h"
#include "base/numbers.h"
#include "base/threads.h"

typedef struct {
    const pith_model *model;
    const pith_image *images;
} Fitting;

static pith_status fit_one(void *context, int index) {
    const Fitting *fitting = context;
    const pith_model *model = fitting->model;
    const pith_image *given = &fitting->images[index];
    const Image image = {given->height, given->width, (uint8_t *)given->pixels};
    const size_t offset = (size_t)index * network_image_bytes(&model->network);
    return image_fit(&image, &model->model.fit, (uint8_t *)model->pixels.memory + offset);
}

pith_status pith_predict_images(pith_model *model, const pith_image *images, size_t count,
                                float *logits, float *features) {
    if (logits)
        TRY(handle_require_head(model));
    for (size_t i = 0; i < count; i++)
        if (!images[i].pixels || images[i].height < 1 || images[i].width < 1)
            return FAIL(PITH_BAD_OPTION, "image %zu has no pixels", i);
    TRY(handle_prepare(model, false));
    for (size_t done = 0; done < count; done += (size_t)model->batch) {
        int some = (int)MIN((size_t)model->batch, count - done);
        Predictions all = {logits, .features = features};
        TRY(threads_try_each(some, fit_one, &(Fitting){model, images + done}));
        TRY(network_predict(&model->network, model->pixels.memory, some,
                            predictions_from(&model->model, all, done)));
    }
    return PITH_OK;
}
