/* Reading safetensors. Nothing in a header is trusted until it is checked against the file. */
#include "io/safetensors.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/element.h"

_Static_assert(BYTE_ORDER == LITTLE_ENDIAN, "tensors are copied as the format stores them");

#define AGAIN "; download or save it again"

/* Of one element; 0 for a type that is never read, whose size need not be known. */
static size_t type_bytes(const char *type) {
    if (strcmp(type, "F32") == 0)
        return 4;
    return strcmp(type, "F16") == 0 || strcmp(type, "BF16") == 0 ? 2 : 0;
}

static bool read_shape(const json_t *shape, StoredTensor *tensor) {
    if (!json_is_array(shape) || json_array_size(shape) > STORED_MAX_RANK)
        return false;
    tensor->rank = (int)json_array_size(shape);
    tensor->count = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        const json_t *extent = json_array_get(shape, (size_t)axis);
        tensor->shape[axis] = json_integer_value(extent);
        if (!json_is_integer(extent) || tensor->shape[axis] < 0 ||
            __builtin_mul_overflow(tensor->count, tensor->shape[axis], &tensor->count))
            return false;
    }
    return true;
}

/* `data` is the part of the file after the header. */
static pith_status read_entry(const char *path, json_t *entry, MappedFile data,
                              StoredTensor *tensor) {
    json_int_t begin, end;
    tensor->type = json_text_at(entry, "dtype", NULL);
    if (!tensor->type ||
        json_unpack(json_object_get(entry, "data_offsets"), "[II!]", &begin, &end) != 0 ||
        !read_shape(json_object_get(entry, "shape"), tensor) || begin < 0 || end < begin)
        return FAIL(PITH_BAD_INPUT, "%s: the entry of tensor %s is damaged" AGAIN, path,
                    tensor->name);
    if ((uint64_t)end > data.size)
        return FAIL(PITH_BAD_INPUT, "%s: the file is cut short, before the end of tensor %s" AGAIN,
                    path, tensor->name);
    tensor->data = data.bytes + begin;
    tensor->bytes = (size_t)(end - begin);
    const size_t each = type_bytes(tensor->type);
    if (each && (tensor->bytes % each || tensor->bytes / each != tensor->count))
        return FAIL(PITH_BAD_INPUT, "%s: the bytes of tensor %s do not fit its shape" AGAIN, path,
                    tensor->name);
    return PITH_OK;
}

static int by_place(const void *left, const void *right) {
    const StoredTensor *a = left, *b = right;
    if (a->data != b->data)
        return a->data < b->data ? -1 : 1;
    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const StoredTensor *)left)->name, ((const StoredTensor *)right)->name);
}

/* The format has the tensors fill the data exactly. */
static pith_status check_tiling(Safetensors *file, MappedFile data) {
    qsort(file->tensors, file->count, sizeof *file->tensors, by_place);
    size_t filled = 0;
    for (size_t i = 0; i < file->count; filled += file->tensors[i++].bytes)
        if (file->tensors[i].data != data.bytes + filled)
            return FAIL(PITH_BAD_INPUT, "%s: tensor %s overlaps another or follows a gap" AGAIN,
                        file->path, file->tensors[i].name);
    if (filled != data.size)
        return FAIL(PITH_BAD_INPUT, "%s: its last %zu bytes belong to no tensor" AGAIN, file->path,
                    data.size - filled);
    return PITH_OK;
}

static pith_status read_entries(Safetensors *file, MappedFile data) {
    TRY_NEW(&file->arena, file->tensors, json_object_size(file->header));
    const char *name;
    json_t *entry;
    json_object_foreach(file->header, name, entry) {
        if (strcmp(name, "__metadata__") == 0) {
            file->metadata = entry;
            continue;
        }
        StoredTensor *tensor = &file->tensors[file->count++];
        tensor->name = name;
        TRY(read_entry(file->path, entry, data, tensor));
    }
    TRY(check_tiling(file, data));
    qsort(file->tensors, file->count, sizeof *file->tensors, by_name);
    return PITH_OK;
}

static bool begins_with(MappedFile file, const char *text) {
    return file.size >= strlen(text) && memcmp(file.bytes, text, strlen(text)) == 0;
}

/* Names the two files that are most often found under this name by mistake. */
static pith_status fail_other_format(const char *path, MappedFile mapped) {
    if (begins_with(mapped, "version https://git-lfs"))
        return FAIL(PITH_BAD_INPUT, "%s: a Git LFS pointer, not the weights; run `git lfs pull`",
                    path);
    if (begins_with(mapped, "PK\3\4") || begins_with(mapped, "\x80\2"))
        return FAIL(PITH_BAD_INPUT, "%s: a pickle, which Pith never runs; save it as safetensors",
                    path);
    return FAIL(PITH_BAD_INPUT, "%s: not a safetensors file" AGAIN, path);
}

static pith_status read_header(const char *path, Safetensors *file) {
    TRY_SET(file->path, arena_format(&file->arena, "%s", path));
    TRY(file_map_and_open(path, &file->mapped, &file->descriptor));
    const MappedFile mapped = file->mapped;
    uint64_t length;
    if (mapped.size <= sizeof length || mapped.bytes[sizeof length] != '{')
        return fail_other_format(path, mapped);
    memcpy(&length, mapped.bytes, sizeof length);
    if (length > SAFETENSORS_MAX_HEADER)
        return FAIL(PITH_BAD_INPUT, "%s: its header is past the limit of 100 MB" AGAIN, path);
    const size_t start = sizeof length + length;
    if (start > mapped.size)
        return FAIL(PITH_BAD_INPUT, "%s: the file is cut short, within its header" AGAIN, path);
    json_error_t error;
    TRY(json_parse((const char *)mapped.bytes + sizeof length, length, JSON_REJECT_DUPLICATES,
                   &file->header, &error));
    if (!file->header)
        return FAIL(PITH_BAD_INPUT, "%s: its header is damaged (%s)" AGAIN, path, error.text);
    return read_entries(file, (MappedFile){mapped.bytes + start, mapped.size - start});
}

pith_status safetensors_open(const char *path, Safetensors *file) {
    *file = (Safetensors){0};
    pith_status status = read_header(path, file);
    if (status != PITH_OK)
        safetensors_close(file);
    return status;
}

void safetensors_close(Safetensors *file) {
    json_decref(file->header);
    if (file->mapped.bytes)
        close(file->descriptor);
    file_unmap(&file->mapped);
    arena_free(&file->arena);
    *file = (Safetensors){0};
}

const StoredTensor *safetensors_find(const Safetensors *file, const char *name) {
    const StoredTensor key = {.name = name};
    return bsearch(&key, file->tensors, file->count, sizeof key, by_name);
}

/* Moving the bits to a float's places leaves only the exponent's bias to correct. */
static float f16_to_float(uint16_t half) {
    const uint32_t bits = (uint32_t)(half & 0x7FFF) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    value *= 0x1p112F;
    if ((half & 0x7C00) == 0x7C00)
        value = half & 0x3FF ? NAN : INFINITY;
    return half & 0x8000 ? -value : value;
}

pith_status safetensors_read(const Safetensors *file, const StoredTensor *tensor, float *values) {
    const size_t each = type_bytes(tensor->type);
    if (!each)
        return FAIL(PITH_UNSUPPORTED, "%s: tensor %s is %s; save it as F32, F16 or BF16",
                    file->path, tensor->name, tensor->type);
    /* Halves land in the end of `values`, and are widened before they are overwritten. */
    uint8_t *stored = (uint8_t *)(values + tensor->count) - tensor->bytes;
    const size_t offset = (size_t)((const uint8_t *)tensor->data - file->mapped.bytes);
    TRY(file_read_at(file->path, file->descriptor, offset, tensor->bytes, stored));
    const bool bf16 = strcmp(tensor->type, "BF16") == 0;
    for (size_t i = 0; each != sizeof(float) && i < tensor->count; i++) {
        uint16_t half;
        memcpy(&half, stored + i * sizeof half, sizeof half);
        values[i] = bf16 ? bf16_to_float(half) : f16_to_float(half);
    }
    return PITH_OK;
}
