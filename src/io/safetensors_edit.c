#include "io/safetensors_edit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/element.h"

/* Rounds to nearest, ties to even; too large a value becomes the largest. */
static uint16_t f16_from_float(float value) {
    const float magnitude = fminf(fabsf(value), 65504);
    const int exponent = magnitude < 0x1p-14F ? -14 : ilogbf(magnitude);
    const long steps = lrintf(ldexpf(magnitude, 10 - exponent)); /* with the leading 1, if any */
    return (uint16_t)((signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) + steps);
}

/* In place. */
static void narrow(const StoredTensor *tensor, float *values) {
    const bool bf16 = strcmp(tensor->type, "BF16") == 0;
    for (size_t i = 0; i < tensor->count; i++) {
        const uint16_t half = bf16 ? bf16_from_float(values[i]) : f16_from_float(values[i]);
        memcpy((char *)values + i * sizeof half, &half, sizeof half);
    }
}

static pith_status write_tensor(const StoredTensor *tensor, TensorEditor edit, void *context,
                                FILE *stream) {
    Arena arena = {0};
    float *values = NULL;
    const pith_status status = edit(context, tensor, &arena, &values);
    if (status == PITH_OK && values && strcmp(tensor->type, "F32") != 0)
        narrow(tensor, values);
    if (status == PITH_OK)
        fwrite(values ? values : tensor->data, 1, tensor->bytes, stream);
    arena_free(&arena);
    return status;
}

static int by_address(const void *left, const void *right) {
    const StoredTensor *a = *(const void *const *)left, *b = *(const void *const *)right;
    return (a->data > b->data) - (a->data < b->data);
}

static pith_status write_all(Arena *arena, const Safetensors *file, TensorEditor edit,
                             void *context, FILE *stream) {
    const void **order;
    TRY_NEW(arena, order, file->count);
    size_t header_bytes = file->mapped.size;
    for (size_t i = 0; i < file->count; i++) {
        order[i] = &file->tensors[i];
        header_bytes -= file->tensors[i].bytes;
    }
    qsort(order, file->count, sizeof *order, by_address);
    fwrite(file->mapped.bytes, 1, header_bytes, stream);
    for (size_t i = 0; i < file->count && !ferror(stream); i++)
        TRY(write_tensor(order[i], edit, context, stream));
    return PITH_OK;
}

pith_status safetensors_edit(const Safetensors *file, const char *path, TensorEditor edit,
                             void *context) {
    NewFile copy;
    TRY(file_begin(path, &copy));
    Arena arena = {0};
    const pith_status status = write_all(&arena, file, edit, context, copy.stream);
    arena_free(&arena);
    return file_finish(&copy, status);
}
