/* Writing safetensors, straight from the caller's arrays. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/safetensors.h"

static size_t stored_bytes(const StoredTensor *tensor) {
    size_t bytes = sizeof(float);
    for (int axis = 0; axis < tensor->rank; axis++)
        bytes *= (size_t)tensor->shape[axis];
    return bytes;
}

static json_t *describe(const StoredTensor *tensor, size_t offset) {
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++)
        shape = json_push(shape, json_integer(tensor->shape[axis]));
    const size_t end = offset + stored_bytes(tensor);
    return json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets",
                     (json_int_t)offset, (json_int_t)end);
}

static char *header_text(const StoredTensor *tensors, size_t count, const json_t *metadata) {
    json_t *header = json_pack("{s:O*}", "__metadata__", metadata);
    size_t offset = 0, added = 0;
    while (added < count &&
           json_object_set_new(header, tensors[added].name, describe(&tensors[added], offset)) == 0)
        offset += stored_bytes(&tensors[added++]);
    char *text = added == count ? json_print(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static pith_status write_file(const char *path, const char *header, const StoredTensor *tensors,
                              size_t count) {
    const uint64_t length = ROUND_UP(strlen(header), sizeof length); /* spaces align the data */
    if (length > SAFETENSORS_MAX_HEADER)
        return FAIL(PITH_UNSUPPORTED, "%s: its header would be past the limit of 100 MB", path);
    NewFile file;
    TRY(file_begin(path, &file));
    fwrite(&length, sizeof length, 1, file.stream);
    fprintf(file.stream, "%-*s", (int)length, header);
    for (size_t i = 0; i < count && !ferror(file.stream); i++)
        fwrite(tensors[i].data, 1, stored_bytes(&tensors[i]), file.stream);
    return file_finish(&file, PITH_OK);
}

pith_status safetensors_write(const char *path, const StoredTensor *tensors, size_t count,
                              const json_t *metadata) {
    char *header = header_text(tensors, count, metadata);
    if (!header)
        return FAIL_NO_MEMORY_FOR(path);
    pith_status status = write_file(path, header, tensors, count);
    free(header);
    return status;
}
