/* The safetensors format: the length of a header, the header in JSON, then the tensors' bytes. */
#ifndef PITH_IO_SAFETENSORS_H
#define PITH_IO_SAFETENSORS_H

#include "base/arena.h"
#include "base/file.h"
#include "io/json.h"

enum { STORED_MAX_RANK = 8, SAFETENSORS_MAX_HEADER = 100000000 };

/* A tensor as a file holds it. To write one, give `name`, `rank`, `shape` and fp32 `data`. */
typedef struct {
    const char *name;
    int rank;
    int64_t shape[STORED_MAX_RANK];
    const void *data; /* in a file, at any alignment */
    const char *type; /* the format's name for it, such as "F32" */
    size_t count, bytes;
} StoredTensor;

/* `Safetensors file = {0};` is safe to close. */
typedef struct {
    Arena arena;
    const char *path;
    MappedFile mapped;
    int descriptor; /* open while it is mapped */
    json_t *header;
    const json_t *metadata; /* an object of strings, or NULL */
    StoredTensor *tensors;  /* sorted by name */
    size_t count;
} Safetensors;

/* Maps the file and checks its header. It reads none of the tensors. */
pith_status safetensors_open(const char *path, Safetensors *file);
void safetensors_close(Safetensors *file);

/* NULL if there is none of that name. */
const StoredTensor *safetensors_find(const Safetensors *file, const char *name);

/* Writes `tensor->count` values from an F32, F16 or BF16 tensor; another type is an error. It
 * reads past the mapping, which would cost a fault a page and hold the file beside its copy. */
pith_status safetensors_read(const Safetensors *file, const StoredTensor *tensor, float *values);

/* Writes F32 tensors in the order given; the same arguments give the same bytes. `metadata` is an
 * object of strings, or NULL. The file appears whole or not at all. */
pith_status safetensors_write(const char *path, const StoredTensor *tensors, size_t count,
                              const json_t *metadata);

#endif
