#include "program/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { ALIGN_FLOATS = 64 };

pith_status weights_declare(Weights *weights, Weight weight) {
    if (weights->count == weights->capacity) {
        int capacity = 2 * weights->capacity + 64;
        Weight *list = realloc(weights->list, (size_t)capacity * sizeof *list);
        if (!list)
            return FAIL_NO_MEMORY();
        weights->list = list;
        weights->capacity = capacity;
    }
    weight.count = 1;
    for (int axis = 0; axis < weight.rank; axis++)
        weight.count *= (size_t)weight.shape[axis];
    weight.offset = weights->floats;
    weights->floats += ROUND_UP(weight.count, ALIGN_FLOATS);
    weights->list[weights->count++] = weight;
    return PITH_OK;
}

pith_status weights_allocate(Weights *weights) {
    TRY_SET(weights->values, pages_allocate(weights->floats * sizeof(float)));
    return PITH_OK;
}

void weights_keep_matrices_in(Weights *weights, MatrixStore *store) {
    weights->store = store;
    pages_keep_small(weights->values, weights->floats * sizeof(float));
}

pith_status weights_read_stored(const Weights *weights) {
    for (const Weight *weight = weights->list; weight < weights->list + weights->count; weight++)
        if (weight_is_stored(weights, weight))
            TRY(weights->store->read(weights->store, weight, weight_values(weights, weight)));
    return PITH_OK;
}

const Weight *weights_find(const Weights *weights, const char *name) {
    for (int i = 0; i < weights->count; i++)
        if (strcmp(weights->list[i].name, name) == 0)
            return &weights->list[i];
    return NULL;
}

int64_t weights_total(const Weights *weights) {
    int64_t total = 0;
    for (int i = 0; i < weights->count; i++)
        total += (int64_t)weights->list[i].count;
    return total;
}

void weights_free(Weights *weights) {
    if (weights->store)
        weights->store->close(weights->store);
    pages_free(weights->values, weights->floats * sizeof(float));
    free(weights->list);
    *weights = (Weights){0};
}
