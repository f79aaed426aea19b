/* `print_features MODEL FILE...` prints a line of features for each image. */
#include <stdio.h>

#include "model/model.h"
#include "pith/pith.h"

static pith_status print_features(pith_model *model, const char *path) {
    static float features[MAX_WIDTH];
    Image image;
    TRY(image_read(path, &image));
    pith_image view = {image.pixels, image.height, .width = image.width};
    pith_status status = pith_predict_images(model, &view, 1, NULL, features);
    image_free(&image);
    for (int i = 0; i < pith_model_describe(model).features; i++)
        printf("%.9g ", features[i]);
    putchar('\n');
    return status;
}

int main(int count, char **arguments) {
    pith_model *model;
    pith_status status =
        pith_model_open(&(pith_model_options){.from = arguments[1]},
                        &(pith_runtime){.precision = PITH_PRECISION_FP32}, 0, &model);
    for (int i = 2; status == PITH_OK && i < count; i++)
        status = print_features(model, arguments[i]);
    if (status != PITH_OK)
        fprintf(stderr, "print_features: %s\n", pith_error_message());
    pith_model_close(model);
    return status != PITH_OK;
}
