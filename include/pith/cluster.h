/* Several processes on one job, as mpirun or srun start them. */
#ifndef PITH_CLUSTER_H
#define PITH_CLUSTER_H

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* If this process is one of several ranks, loads Open MPI and sets `runtime->cluster`; `threads`,
 * if 0, becomes this rank's share of its CPUs. A lone process is left as it is. Call it once.
 *
 * All ranks must then make the same calls. They return the same status and message on each, and
 * only rank 0 writes files and gets results. */
PITH_API pith_status pith_cluster_join(pith_runtime *runtime);

/* 0 and 1 for NULL. */
PITH_API int pith_cluster_rank(const pith_cluster *cluster);
PITH_API int pith_cluster_size(const pith_cluster *cluster);

/* Waits for the other ranks. A call that one of them is still in fails. */
PITH_API void pith_cluster_leave(pith_runtime *runtime);

#ifdef __cplusplus
}
#endif
#endif
