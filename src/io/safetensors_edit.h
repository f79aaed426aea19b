/* Copying a safetensors file with new values in some of its tensors. */
#ifndef PITH_IO_SAFETENSORS_EDIT_H
#define PITH_IO_SAFETENSORS_EDIT_H

#include "io/safetensors.h"

/* Points `*values` at `tensor->count` new values for an F32, F16 or BF16 tensor, or leaves it NULL
 * to keep the old ones. `arena` is freed once they are written. */
typedef pith_status (*TensorEditor)(void *context, const StoredTensor *tensor, Arena *arena,
                                    float **values);

/* The header is copied as it is, so values are rounded to their tensor's type. Tensors are offered
 * in the order of their bytes. The file appears whole or not at all. */
pith_status safetensors_edit(const Safetensors *file, const char *path, TensorEditor edit,
                             void *context);

#endif
