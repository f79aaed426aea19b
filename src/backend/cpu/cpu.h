/* The fast CPU back end. */
#ifndef PITH_BACKEND_CPU_CPU_H
#define PITH_BACKEND_CPU_CPU_H

#include "backend/backend.h"

/* The kernels are written once and compiled for each variant: an instruction set and a precision.
 * They are numbered best first. */
int cpu_variant_count(void);

/* For the team of threads that the caller has now. PITH_UNSUPPORTED if this CPU cannot run it. */
pith_status cpu_open_variant(int variant, Backend **backend);

/* The best variant that has this precision in hardware. */
pith_status cpu_open(pith_precision precision, Backend **backend);

#endif
