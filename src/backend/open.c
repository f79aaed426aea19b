#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/open.h"

pith_status backend_open(pith_device device, pith_precision precision, Backend **backend) {
    *backend = NULL;
    return device == PITH_DEVICE_CUDA ? cuda_open(precision, backend)
                                      : cpu_open(precision, backend);
}
