#include "api/handle.h"
#include "base/numbers.h"

static pith_status fit_images(pith_model *model, const pith_image *images, int count) {
    size_t bytes = network_image_bytes(&model->network);
    bool fitted = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : fitted)
    for (int i = 0; i < count; i++) {
        const Image image = {images[i].height, images[i].width, (uint8_t *)images[i].pixels};
        uint8_t *pixels = (uint8_t *)model->pixels.memory + (size_t)i * bytes;
        fitted = fitted && image_fit(&image, &model->model.fit, pixels) == PITH_OK;
    }
    return fitted ? PITH_OK : FAIL(PITH_NO_MEMORY, "out of memory while resizing");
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
        TRY(fit_images(model, images + done, some));
        TRY(network_predict(&model->network, model->pixels.memory, some,
                            predictions_from(&model->model, all, done)));
    }
    return PITH_OK;
}
