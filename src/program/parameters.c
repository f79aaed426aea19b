#include "program/parameters.h"

#include <math.h>

#include "backend/profile.h"
#include "base/numbers.h"

static Parameter describe(const Backend *backend, const Weight *weight, Gradients gradients) {
    bool is_matrix = weight->role == WEIGHT_MATRIX || weight->role == WEIGHT_FP32_MATRIX;
    bool is_layer = is_matrix || weight->role == WEIGHT_FILTERS;
    int last_axis = weight->shape[weight->rank - 1];
    int rows = is_layer ? weight->shape[0] : (int)(weight->count / (size_t)last_axis);
    return (Parameter){
        .rows = rows,
        .columns = (int)(weight->count / (size_t)rows),
        .rate_scale = 1,
        .decays = is_layer,
        .is_matrix = is_matrix,
        .backward = gradients != GRADIENTS_NONE && weight->layer > 0, /* pixels have no gradient */
        .trained = gradients == GRADIENTS_OF_WEIGHTS,
        /* Rounding the layer that reads the pixels would more than double the logits' error. */
        .quantised = backend->quantises && weight->role == WEIGHT_MATRIX && weight->layer > 0,
        .packed_type = weight->role == WEIGHT_FP32_MATRIX ? TYPE_F32 : backend->activations,
    };
}

static size_t packed_bytes(const Backend *backend, const Parameter *parameter) {
    size_t bytes = parameter->is_matrix ? backend->packed_bytes(backend, parameter) : 0;
    return ROUND_UP(bytes, DEVICE_ALIGNMENT);
}

static pith_status allocate(Parameters *parameters, Gradients gradients) {
    Backend *backend = parameters->backend;
    size_t bytes = parameters->weights->floats * sizeof(float), packed = 0;
    for (int i = 0; i < parameters->weights->count; i++)
        packed += packed_bytes(backend, &parameters->list[i]);
    TRY(buffer_create(backend, MEMORY_DEVICE, MAX(packed, 1), &parameters->packed));
    if (!backend->shares_host_memory)
        TRY(buffer_create(backend, MEMORY_DEVICE, bytes, &parameters->values));
    if (gradients == GRADIENTS_OF_WEIGHTS) {
        TRY(buffer_create(backend, MEMORY_DEVICE, bytes, &parameters->grads));
        TRY(buffer_create(backend, MEMORY_DEVICE, 2 * bytes, &parameters->moments));
        TRY(buffer_create(backend, MEMORY_DEVICE, sizeof(float), &parameters->norm));
    }
    return PITH_OK;
}

static float *device_values(const Parameters *parameters) {
    return parameters->values.memory ? parameters->values.memory : parameters->weights->values;
}

static pith_status pack_through(Parameters *parameters, float *values) {
    const Weights *weights = parameters->weights;
    for (int i = 0; i < weights->count; i++) {
        Parameter parameter = parameters->list[i];
        if (weight_is_stored(weights, &weights->list[i])) {
            TRY(weights->store->read(weights->store, &weights->list[i], values));
            parameter.value = values;
            parameters->list[i].value = NULL;
        }
        if (parameter.is_matrix)
            parameters->backend->pack(parameters->backend, &parameter, 1);
    }
    return PITH_OK;
}

/* Each stored matrix passes through one small buffer, which stays in the cache. */
static pith_status pack_stored(Parameters *parameters) {
    size_t largest = 0;
    for (int i = 0; i < parameters->weights->count; i++)
        largest = MAX(largest, parameters->weights->list[i].count);
    float *values;
    TRY_SET(values, pages_allocate(largest * sizeof *values));
    pith_status status = pack_through(parameters, values);
    pages_free(values, largest * sizeof *values);
    return status;
}

static bool needs_only_packed(const Parameters *parameters) {
    const Backend *backend = parameters->backend;
    const Weights *weights = parameters->weights;
    bool suffices = backend->shares_host_memory && !parameters->grads.memory;
    for (int i = 0; i < weights->count; i++)
        if (weight_is_stored(weights, &weights->list[i]))
            suffices &= packed_bytes(backend, &parameters->list[i]) > 0;
    return suffices;
}

static void link_matrices(Parameter *list, int count) {
    Parameter *earlier = NULL;
    for (Parameter *matrix = list; matrix < list + count; matrix++) {
        if (!matrix->is_matrix)
            continue;
        if (earlier)
            earlier->later = matrix;
        matrix->earlier = earlier;
        earlier = matrix;
    }
}

pith_status parameters_create(Backend *backend, const Weights *weights, Gradients gradients,
                              Parameters *parameters) {
    *parameters = (Parameters){.backend = backend, .weights = weights};
    if (gradients == GRADIENTS_OF_WEIGHTS)
        TRY(backend_check_trains(backend));
    TRY_NEW(&parameters->arena, parameters->list, weights->count);
    for (int i = 0; i < weights->count; i++)
        parameters->list[i] = describe(backend, &weights->list[i], gradients);
    link_matrices(parameters->list, weights->count);
    TRY(allocate(parameters, gradients));

    char *packed = parameters->packed.memory;
    for (int i = 0; i < weights->count; i++) {
        Parameter *parameter = &parameters->list[i];
        size_t offset = weights->list[i].offset;
        parameter->value = device_values(parameters) + offset;
        parameter->packed = parameter->is_matrix ? packed : NULL;
        packed += packed_bytes(backend, parameter);
        if (gradients == GRADIENTS_OF_WEIGHTS) {
            parameter->grad = (float *)parameters->grads.memory + offset;
            parameter->first_moment = (float *)parameters->moments.memory + offset;
            parameter->second_moment = parameter->first_moment + weights->floats;
        }
    }
    if (weights->store && needs_only_packed(parameters))
        return pack_stored(parameters);
    TRY(weights_read_stored(weights));
    parameters_upload(parameters);
    return PITH_OK;
}

void parameters_free(Parameters *parameters) {
    buffer_free(&parameters->values);
    buffer_free(&parameters->grads);
    buffer_free(&parameters->moments);
    buffer_free(&parameters->packed);
    buffer_free(&parameters->norm);
    arena_free(&parameters->arena);
    *parameters = (Parameters){0};
}

Parameter *parameters_find(const Parameters *parameters, const char *name) {
    const Weight *weight = weights_find(parameters->weights, name);
    return weight ? &parameters->list[weight - parameters->weights->list] : NULL;
}

void parameters_upload(Parameters *parameters) {
    Backend *backend = parameters->backend;
    const Weights *weights = parameters->weights;
    backend->upload(backend, device_values(parameters), weights->values,
                    weights->floats * sizeof(float));
    backend->pack(backend, parameters->list, weights->count);
}

pith_status parameters_download(const Parameters *parameters) {
    const Weights *weights = parameters->weights;
    return parameters->backend->download(parameters->backend, weights->values,
                                         device_values(parameters),
                                         weights->floats * sizeof(float));
}

void parameters_decay_layers(Parameters *parameters, double decay) {
    const Weights *weights = parameters->weights;
    int last = 0;
    for (int i = 0; i < weights->count; i++)
        last = MAX(last, weights->list[i].layer);
    for (int i = 0; i < weights->count; i++)
        parameters->list[i].rate_scale = (float)pow(decay, last - weights->list[i].layer);
}

void parameters_step(Parameters *parameters, const OptimiserStep *step) {
    profile_start(parameters->backend);
    parameters->backend->optimise(parameters->backend, parameters->list, parameters->weights->count,
                                  step, parameters->norm.memory);
    profile_stop_update(parameters->backend);
}

pith_status parameters_gradient_norm(const Parameters *parameters, float *norm) {
    return parameters->backend->download(parameters->backend, norm, parameters->norm.memory,
                                         sizeof *norm);
}
