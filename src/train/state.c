#include "train/state.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "io/safetensors.h"

#define FORMAT_VERSION "1"

#define EPOCH(member, type)                                                                        \
    { #member, type, .offset = offsetof(pith_epoch, member) }
const Field EPOCH_FIELDS[] = {
    EPOCH(epoch, FIELD_INT),
    EPOCH(loss, FIELD_REAL),
    EPOCH(val_accuracy, FIELD_REAL),
    EPOCH(val_loss, FIELD_REAL),
    EPOCH(val_balanced_accuracy, FIELD_REAL),
    EPOCH(learning_rate, FIELD_REAL),
    EPOCH(images_per_s, FIELD_REAL),
    EPOCH(seconds, FIELD_REAL),
    EPOCH(best, FIELD_FLAG),
    EPOCH(temperature, FIELD_REAL),
    EPOCH(test_accuracy, FIELD_OPTIONAL),
    {0},
};

#define STATE(member, type)                                                                        \
    { #member, type, .offset = offsetof(RunState, member) }
static const Field state_fields[] = {
    STATE(epoch, FIELD_INT),
    STATE(step, FIELD_INT),
    STATE(loss_sum, FIELD_REAL),
    STATE(step_seconds, FIELD_REAL),
    STATE(seconds, FIELD_REAL),
    STATE(finished, FIELD_FLAG),
    {0},
};

static json_t *state_to_json(const RunState *state, int patches) {
    json_t *history = json_array(), *order = json_array();
    for (int i = 0; i < state->history_count; i++)
        history = json_push(history, fields_to_json(EPOCH_FIELDS, &state->history[i]));
    for (int i = 0; state->order && i < patches; i++)
        order = json_push(order, json_integer(state->order[i]));
    return json_pack("{so so so}", "position", fields_to_json(state_fields, state), "history",
                     history, "order", order);
}

/* The moments where the host can reach them: in place, or in a copy in `arena`. */
static float *host_moments(Arena *arena, const Parameters *parameters) {
    const Buffer *moments = &parameters->moments;
    return parameters->backend->shares_host_memory ? moments->memory
                                                   : arena_allocate(arena, moments->bytes, 1);
}

/* Each weight is stored under its name, and its moments under these prefixes, so the file does not
 * depend on how they lie in memory. */
static const char *const PREFIXES[] = {"", "first_moment.", "second_moment."};
#define LOGITS_TENSOR "best_validation_logits"

typedef struct {
    StoredTensor *list;
    size_t count;
} Tensors;

static pith_status list_tensors(Arena *arena, const Weights *weights, float *moments,
                                Tensors *tensors) {
    const float *starts[] = {weights->values, moments, moments + weights->floats};
    for (size_t part = 0; part < COUNT_OF(PREFIXES); part++)
        for (const Weight *weight = weights->list; weight < weights->list + weights->count;
             weight++) {
            StoredTensor *tensor = &tensors->list[tensors->count++];
            *tensor = (StoredTensor){.rank = weight->rank,
                                     .data = starts[part] + weight->offset,
                                     .count = weight->count};
            for (int axis = 0; axis < weight->rank; axis++)
                tensor->shape[axis] = weight->shape[axis];
            TRY_SET(tensor->name, arena_format(arena, "%s%s", PREFIXES[part], weight->name));
        }
    return PITH_OK;
}

static pith_status write_tensors(Arena *arena, const char *path, const RunState *state,
                                 const Parameters *parameters, const json_t *metadata) {
    Tensors tensors = {0};
    TRY_NEW(arena, tensors.list, COUNT_OF(PREFIXES) * (size_t)parameters->weights->count + 1);
    if (state->has_best_logits)
        tensors.list[tensors.count++] = (StoredTensor){
            LOGITS_TENSOR, 1, {(int64_t)state->logit_count}, .data = state->best_logits};
    if (!state->finished) {
        float *moments;
        TRY_SET(moments, host_moments(arena, parameters));
        TRY(parameters_download(parameters));
        TRY(parameters->backend->download(parameters->backend, moments, parameters->moments.memory,
                                          parameters->moments.bytes));
        TRY(list_tensors(arena, parameters->weights, moments, &tensors));
    }
    return safetensors_write(path, tensors.list, tensors.count, metadata);
}

pith_status state_write(const char *folder, const RunState *state, const Network *network) {
    Path path;
    TRY(path_format(&path, "%s/" STATE_FILE, folder));
    json_t *record = state_to_json(state, model_patches(network->model));
    char *text = json_print(record, JSON_COMPACT);
    json_t *metadata = json_pack("{ss ss}", "format_version", FORMAT_VERSION, "state", text);
    json_decref(record);
    free(text);
    if (!metadata)
        return FAIL_NO_MEMORY();
    Arena arena = {0};
    pith_status status = write_tensors(&arena, path.text, state, &network->parameters, metadata);
    arena_free(&arena);
    json_decref(metadata);
    return status == PITH_OK ? folder_sync(folder) : status;
}

static pith_status fail_damaged(const char *path) {
    return FAIL(PITH_BAD_INPUT, "%s: not this run's state; start again with --overwrite", path);
}

static pith_status read_order(Arena *arena, const char *path, const json_t *list, int patches,
                              int *order) {
    bool *taken;
    TRY_NEW(arena, taken, patches);
    for (int i = 0; i < patches; i++) {
        json_int_t patch = json_integer_value(json_array_get(list, (size_t)i));
        if (patch < 0 || patch >= patches || taken[patch])
            return fail_damaged(path);
        taken[patch] = true;
        order[i] = (int)patch;
    }
    return PITH_OK;
}

static pith_status read_record(Safetensors *file, const json_t *record, int patches,
                               RunState *state) {
    const json_t *history = json_object_get(record, "history");
    state->epoch = 0; /* the record leaves out what is 0, and the rest of a new state is */
    TRY(fields_from_json(&file->arena, state_fields, json_object_get(record, "position"),
                         file->path, state));
    if (json_array_size(history) > (size_t)state->epoch || state->epoch > state->history_room ||
        (state->epoch == state->history_room && !state->finished))
        return fail_damaged(file->path);
    for (; (size_t)state->history_count < json_array_size(history); state->history_count++)
        TRY(fields_from_json(&file->arena, EPOCH_FIELDS,
                             json_array_get(history, (size_t)state->history_count), file->path,
                             &state->history[state->history_count]));
    if (!state->order)
        return PITH_OK;
    return read_order(&file->arena, file->path, json_object_get(record, "order"), patches,
                      state->order);
}

static pith_status read_tensor(const Safetensors *file, const char *name, size_t count,
                               float *values) {
    const StoredTensor *tensor = safetensors_find(file, name);
    return tensor && tensor->count == count ? safetensors_read(file, tensor, values)
                                            : fail_damaged(file->path);
}

static pith_status read_tensors(Safetensors *file, Parameters *parameters) {
    Tensors tensors = {0};
    float *moments;
    TRY_SET(moments, host_moments(&file->arena, parameters));
    TRY_NEW(&file->arena, tensors.list, COUNT_OF(PREFIXES) * (size_t)parameters->weights->count);
    TRY(list_tensors(&file->arena, parameters->weights, moments, &tensors));
    for (const StoredTensor *wanted = tensors.list; wanted < tensors.list + tensors.count; wanted++)
        TRY(read_tensor(file, wanted->name, wanted->count, (float *)wanted->data));
    parameters_upload(parameters);
    parameters->backend->upload(parameters->backend, parameters->moments.memory, moments,
                                parameters->moments.bytes);
    return PITH_OK;
}

static pith_status read_file(Safetensors *file, RunState *state, Network *network) {
    const char *version = json_text_at(file->metadata, "format_version", NULL);
    if (!version)
        return fail_damaged(file->path);
    if (strcmp(version, FORMAT_VERSION) != 0)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its format_version is %.20s, and this Pith reads " FORMAT_VERSION
                    "; use a newer Pith",
                    file->path, version);
    state->has_best_logits = safetensors_find(file, LOGITS_TENSOR) != NULL;
    if (state->has_best_logits)
        TRY(read_tensor(file, LOGITS_TENSOR, state->logit_count, state->best_logits));
    int patches = model_patches(network->model);
    const char *text = json_text_at(file->metadata, "state", "");
    json_t *record;
    TRY(json_parse(text, strlen(text), 0, &record, NULL));
    pith_status status = read_record(file, record, patches, state);
    json_decref(record);
    if (status != PITH_OK || state->finished)
        return status;
    if (state->order)
        memcpy(network->model->wiring.order, state->order, (size_t)patches * sizeof *state->order);
    return read_tensors(file, &network->parameters);
}

pith_status state_read(const char *folder, RunState *state, Network *network) {
    Path path;
    Safetensors file = {0};
    TRY(path_format(&path, "%s/" STATE_FILE, folder));
    pith_status status = safetensors_open(path.text, &file);
    if (status == PITH_OK)
        status = read_file(&file, state, network);
    safetensors_close(&file);
    return status;
}
