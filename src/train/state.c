#include "train/state.h"

#include <stdlib.h>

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

static pith_status write_tensors(Arena *arena, const char *path, const Network *network,
                                 const json_t *metadata) {
    const Parameters *parameters = &network->parameters;
    float *moments;
    TRY_SET(moments, host_moments(arena, parameters));
    TRY(parameters_download(parameters));
    TRY(parameters->backend->download(parameters->backend, moments, parameters->moments.memory,
                                      parameters->moments.bytes));
    int64_t floats = (int64_t)parameters->weights->floats;
    const StoredTensor tensors[] = {
        {"weights", 1, {floats}, .data = parameters->weights->values},
        {"moments", 2, {2, floats}, .data = moments},
    };
    return safetensors_write(path, tensors, 2, metadata);
}

pith_status state_write(const char *folder, const RunState *state, const Network *network) {
    Path path;
    TRY(path_format(&path, "%s/" STATE_FILE, folder));
    json_t *record = state_to_json(state, model_patches(network->model));
    char *text = json_dumps(record, JSON_COMPACT);
    json_t *metadata = json_pack("{ss ss}", "format_version", FORMAT_VERSION, "state", text);
    json_decref(record);
    free(text);
    if (!metadata)
        return FAIL(PITH_NO_MEMORY, "out of memory");
    Arena arena = {0};
    pith_status status = state->finished ? safetensors_write(path.text, NULL, 0, metadata)
                                         : write_tensors(&arena, path.text, network, metadata);
    arena_free(&arena);
    json_decref(metadata);
    return status;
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
    *state = (RunState){
        .history = state->history, .history_room = state->history_room, .order = state->order};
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

static pith_status read_tensors(Safetensors *file, Parameters *parameters) {
    const StoredTensor *weights = safetensors_find(file, "weights");
    const StoredTensor *moments = safetensors_find(file, "moments");
    if (!weights || !moments || weights->count != parameters->weights->floats ||
        moments->count * sizeof(float) != parameters->moments.bytes)
        return fail_damaged(file->path);
    float *copy;
    TRY_SET(copy, host_moments(&file->arena, parameters));
    TRY(safetensors_read(file, weights, parameters->weights->values));
    TRY(safetensors_read(file, moments, copy));
    parameters_upload(parameters);
    parameters->backend->upload(parameters->backend, parameters->moments.memory, copy,
                                parameters->moments.bytes);
    return PITH_OK;
}

static pith_status read_file(Safetensors *file, RunState *state, Network *network) {
    if (strcmp(json_text_at(file->metadata, "format_version", ""), FORMAT_VERSION) != 0)
        return FAIL(PITH_UNSUPPORTED, "%s: not a state that this version of Pith can resume",
                    file->path);
    int patches = model_patches(network->model);
    json_t *record = json_loads(json_text_at(file->metadata, "state", ""), 0, NULL);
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
