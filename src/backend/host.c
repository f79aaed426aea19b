#include "backend/host.h"

#include <stdlib.h>

#include "base/arena.h"
#include "ops/reference.h"

static pith_status allocate(Backend *backend, MemoryKind kind, size_t bytes, void **memory) {
    TRY_SET(*memory, pages_allocate(bytes));
    return PITH_OK;
}

static void release(Backend *backend, MemoryKind kind, void *memory, size_t bytes) {
    pages_free(memory, bytes);
}

static void upload(Backend *backend, void *device, const void *host, size_t bytes) {
    if (device != host)
        memcpy(device, host, bytes);
}

static pith_status download(Backend *backend, void *host, const void *device, size_t bytes) {
    upload(backend, host, device, bytes);
    return PITH_OK;
}

/* The reference reads a matrix's values as they are. */
static size_t packed_bytes(const Backend *backend, const Parameter *matrix) {
    return 0;
}

static void pack(Backend *backend, const Parameter *parameters, int count) {}

static void optimise(Backend *backend, const Parameter *parameters, int count,
                     const OptimiserStep *step, float *norm) {
    *norm = reference_optimise(parameters, count, step);
}

static void run(Backend *backend, const Op *ops, int count, int images, void **recording) {
    backend_run_passes(backend, ops, count, images);
}

static void close_backend(Backend *backend) {
    free(backend);
}

Backend host_backend(ElementType activations) {
    return (Backend){
        .name = "reference",
        .activations = activations,
        .shares_host_memory = true,
        .workspace_budget = (size_t)128 << 20,
        .most_images = 8,
        .allocate = allocate,
        .release = release,
        .upload = upload,
        .download = download,
        .packed_bytes = packed_bytes,
        .pack = pack,
        .optimise = optimise,
        .run = run,
        .close = close_backend,
    };
}

pith_status backend_open_reference(ElementType activations, Backend **backend) {
    if (!(*backend = malloc(sizeof **backend)))
        return FAIL_NO_MEMORY();
    **backend = host_backend(activations);
    return PITH_OK;
}
