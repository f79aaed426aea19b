/* What the library and its CUDA module know of each other. */
#ifndef PITH_BACKEND_CUDA_MODULE_H
#define PITH_BACKEND_CUDA_MODULE_H

#include "backend/backend.h"

#define CUDA_MODULE_FILE "libpith-cuda.so"

/* The module links nothing of the library's, so it is handed the little that it calls. */
typedef struct {
    void (*error_set)(const char *format, ...) PRINTF_LIKE(1);
    void (*run_passes)(Backend *backend, const Op *ops, int count, int images);
    int (*rank)(const pith_cluster *cluster);
    int (*size)(const pith_cluster *cluster);
    pith_status (*broadcast)(pith_cluster *cluster, void *bytes, size_t count);
    int rank_on_host;
} CudaHost;

typedef struct {
    const char *version; /* the two share structs, so they must be of one version */
    pith_status (*open)(pith_precision precision, CudaHost host, Backend **backend);
} CudaModule;

/* The one symbol that the module exports. */
PITH_API extern const CudaModule pith_cuda_module;

#endif
