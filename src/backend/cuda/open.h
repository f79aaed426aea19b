/* The CUDA back end is a module, so that a run on the CPU neither loads nor needs its libraries. */
#ifndef PITH_BACKEND_CUDA_OPEN_H
#define PITH_BACKEND_CUDA_OPEN_H

#include "backend/backend.h"

/* PITH_UNSUPPORTED without the module, a driver or a GPU that it was built for. */
pith_status cuda_open(pith_precision precision, Backend **backend);

#endif
