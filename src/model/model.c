#include "model/model.h"

void model_free(Model *model) {
    weights_free(&model->weights);
    arena_free(&model->arena);
    *model = (Model){0};
}
