#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/open.h"

pith_status backend_open(pith_device device, pith_precision precision, Backend **backend) {
    *backend = NULL;
    if (device == PITH_DEVICE_CUDA && precision == PITH_PRECISION_INT8)
        return FAIL(PITH_UNSUPPORTED, "--precision int8 is for the CPU; on a GPU, use bf16");
    return device == PITH_DEVICE_CUDA ? cuda_open(precision, backend)
                                      : cpu_open(precision, backend);
}
