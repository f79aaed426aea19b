/* Copying a checkpoint's tensors into a model. Each weight must be there in its exact shape, and
 * each tensor must be accounted for: one left over means that this is some other network. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/resample.h"
#include "model/tensor_names.h"

#define MISMATCH "; the weights and config.json must come from the same network"

typedef struct {
    MatrixStore store;
    Arena arena;
    Safetensors file;
    Layout layout;
    Naming naming;
    bool *used; /* for each of the file's tensors */
} Reader;

typedef struct {
    char text[24 * STORED_MAX_RANK];
} ShapeText;

static ShapeText shape_text(const StoredTensor *tensor) {
    ShapeText shape = {""};
    char *end = shape.text;
    for (int axis = 0; axis < tensor->rank; axis++)
        end += sprintf(end, "%s%lld", axis ? ", " : "", (long long)tensor->shape[axis]);
    return shape;
}

/* Finds a tensor with the weight's shape, but for `extent` along `axis`. */
static pith_status find(Reader *reader, const char *name, const Weight *weight, int axis,
                        int64_t extent, const StoredTensor **found) {
    const StoredTensor *tensor = *found = safetensors_find(&reader->file, name);
    if (!tensor)
        return FAIL(PITH_BAD_INPUT, "%s: tensor %s is missing" MISMATCH, reader->file.path, name);
    StoredTensor wanted = {.rank = weight->rank};
    for (int i = 0; i < weight->rank; i++)
        wanted.shape[i] = i == axis ? extent : weight->shape[i];
    if (tensor->rank != wanted.rank ||
        memcmp(tensor->shape, wanted.shape, sizeof wanted.shape) != 0)
        return FAIL(PITH_BAD_INPUT, "%s: tensor %s has the shape [%s], not [%s]" MISMATCH,
                    reader->file.path, name, shape_text(tensor).text, shape_text(&wanted).text);
    reader->used[tensor - reader->file.tensors] = true;
    return PITH_OK;
}

static pith_status read_finite(const Reader *reader, const StoredTensor *tensor, float *values) {
    TRY(safetensors_read(&reader->file, tensor, values));
    int bad = 0;
#pragma omp simd reduction(| : bad)
    for (size_t i = 0; i < tensor->count; i++)
        bad |= !(fabsf(values[i]) <= FLT_MAX);
    if (bad)
        return FAIL(PITH_BAD_INPUT,
                    "%s: tensor %s holds NaN or infinity; use an earlier checkpoint",
                    reader->file.path, tensor->name);
    return PITH_OK;
}

static pith_status read_positions(Reader *reader, const Model *model, const Weight *weight) {
    const int width = model->shape.width, leading = !reader->layout.no_class_position;
    Grid from = {.rows = reader->layout.height / model->shape.patch,
                 .columns = reader->layout.width / model->shape.patch};
    const StoredTensor *tensor;
    const TensorNames parts = naming_tensors(&reader->naming, weight);
    TRY(find(reader, parts.names[0], weight, 1, (int64_t)from.rows * from.columns + leading,
             &tensor));
    float *stored, *values = weight_values(&model->weights, weight);
    TRY_NEW(&reader->arena, stored, tensor->count);
    TRY(read_finite(reader, tensor, stored));
    memcpy(values, stored, (size_t)(leading * width) * sizeof *values);
    from.values = stored + leading * width;
    const Grid to = {model_grid_rows(model), model_grid_columns(model), values + width};
    return grid_resample(from, to, width, model->shape.antialiased_positions);
}

/* Without `values`, it only checks that the tensors are there. */
static pith_status read_parts(Reader *reader, const Weight *weight, float *values) {
    const TensorNames parts = naming_tensors(&reader->naming, weight);
    for (int part = 0; part < parts.count; part++) {
        const StoredTensor *tensor;
        TRY(find(reader, parts.names[part], weight, 0, weight->shape[0] / parts.count, &tensor));
        if (values)
            TRY(read_finite(reader, tensor, values + (size_t)part * tensor->count));
    }
    return PITH_OK;
}

static pith_status read_weight(Reader *reader, const Model *model, const Weight *weight) {
    const Weights *weights = &model->weights;
    if (reader->layout.no_qkv_bias && strstr(weight->name, "qkv.bias"))
        return PITH_OK; /* it stays zero */
    if (strcmp(weight->name, "pos_embed") == 0)
        return read_positions(reader, model, weight);
    return read_parts(reader, weight,
                      weight_is_stored(weights, weight) ? NULL : weight_values(weights, weight));
}

static pith_status read_all(Reader *reader, const Model *model) {
    const Safetensors *file = &reader->file;
    TRY_NEW(&reader->arena, reader->used, file->count);
    for (int i = 0; i < model->weights.count; i++)
        TRY(read_weight(reader, model, &model->weights.list[i]));
    for (size_t i = 0; i < file->count; i++)
        if (!reader->used[i] && !naming_is_spare(&reader->naming, file->tensors[i].name,
                                                 reader->layout.unknown_pooling))
            return FAIL(PITH_BAD_INPUT, "%s: tensor %s has no place in the model" MISMATCH,
                        file->path, file->tensors[i].name);
    return PITH_OK;
}

static pith_status read_stored(MatrixStore *store, const Weight *matrix, float *values) {
    return read_parts((Reader *)store, matrix, values);
}

static void close_reader(MatrixStore *store) {
    Reader *reader = (Reader *)store;
    safetensors_close(&reader->file);
    arena_free(&reader->arena);
    free(reader);
}

pith_status source_read_weights(Safetensors *file, const Layout *layout, bool leave_matrices,
                                Model *model) {
    Reader *reader = malloc(sizeof *reader);
    if (!reader)
        return FAIL_NO_MEMORY();
    *reader = (Reader){{read_stored, close_reader},
                       .file = *file,
                       .layout = *layout,
                       .naming = naming_of(file, layout->family)};
    *file = (Safetensors){0};
    if (leave_matrices)
        weights_keep_matrices_in(&model->weights, &reader->store);
    const pith_status status = read_all(reader, model);
    if (!leave_matrices)
        close_reader(&reader->store);
    return status;
}
