#include <stdlib.h>

#include "model/checkpoint.h"
#include "model/config.h"
#include "model/tensor_names.h"

static pith_status out_of_memory(const char *folder) {
    return FAIL_NO_MEMORY_FOR(folder);
}

static pith_status write_weights(Arena *arena, const Model *model, const json_t *metadata,
                                 const char *path) {
    const Weights *weights = &model->weights;
    const Naming timm = {FAMILY_TIMM, "", model->shape.pooling == POOLING_MEAN};
    StoredTensor *tensors;
    TensorNames *names;
    TRY_NEW(arena, tensors, weights->count);
    TRY_NEW(arena, names, weights->count);
    for (int i = 0; i < weights->count; i++) {
        const Weight *weight = &weights->list[i];
        names[i] = naming_tensors(&timm, weight);
        tensors[i] = (StoredTensor){.name = names[i].names[0],
                                    .rank = weight->rank,
                                    .data = weight_values(weights, weight)};
        for (int axis = 0; axis < weight->rank; axis++)
            tensors[i].shape[axis] = weight->shape[axis];
    }
    return safetensors_write(path, tensors, (size_t)weights->count, metadata);
}

static pith_status write_files(const Model *model, json_t *config, const char *copy,
                               const char *folder) {
    Path weights_path, config_path;
    TRY(path_format(&weights_path, "%s/" WEIGHTS_FILE, folder));
    TRY(path_format(&config_path, "%s/" CONFIG_FILE, folder));
    if (json_object_set_new(config, CONFIG_STAMP_KEY, json_string(config_stamp(copy).text)) != 0)
        return out_of_memory(folder);
    json_t *metadata = json_pack("{s:s, s:s}", "format", "pt", CONFIG_COPY_KEY, copy);
    if (!metadata)
        return out_of_memory(folder);
    Arena arena = {0};
    const pith_status status = write_weights(&arena, model, metadata, weights_path.text);
    arena_free(&arena);
    json_decref(metadata);
    TRY(status);
    TRY(json_write(config_path.text, json_incref(config)));
    return folder_sync(folder);
}

pith_status model_save(const Model *model, const char *folder) {
    TRY(folder_create(folder));
    json_t *config = config_from_model(model);
    char *copy = json_print(config, JSON_COMPACT);
    const pith_status status =
        copy ? write_files(model, config, copy, folder) : out_of_memory(folder);
    free(copy);
    json_decref(config);
    return status;
}
