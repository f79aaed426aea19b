/* A back end's memory that knows how to give itself back. */
#ifndef PITH_BACKEND_BUFFER_H
#define PITH_BACKEND_BUFFER_H

#include "backend/backend.h"

enum { DEVICE_ALIGNMENT = 256 };

/* `Buffer buffer = {0};` is empty, and safe to free. */
typedef struct {
    Backend *backend;
    MemoryKind kind;
    void *memory;
    size_t bytes;
} Buffer;

static inline pith_status buffer_create(Backend *backend, MemoryKind kind, size_t bytes,
                                        Buffer *buffer) {
    void *memory;
    TRY(backend->allocate(backend, kind, bytes, &memory));
    *buffer = (Buffer){backend, kind, memory, bytes};
    return PITH_OK;
}

static inline void buffer_free(Buffer *buffer) {
    if (buffer->memory)
        buffer->backend->release(buffer->backend, buffer->kind, buffer->memory, buffer->bytes);
    *buffer = (Buffer){0};
}

#endif
