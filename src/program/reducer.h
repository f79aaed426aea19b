/* Summing the ranks' gradients while the backward pass goes on.
 *
 * The gradients lie in the order of the layers, and are cut into buckets from the end. A bucket
 * sets off once no remaining operation adds to it. The cuts depend on the weights alone, so all
 * ranks make the same sums in the same order, even one that has no image in this step. */
#ifndef PITH_PROGRAM_REDUCER_H
#define PITH_PROGRAM_REDUCER_H

#include "base/cluster.h"
#include "program/program.h"

/* Once for a back end that is to train with other ranks. */
pith_status reducer_prepare(pith_cluster *cluster, Backend *backend);

/* As program_run, for the last group of a step's images, which may be empty. The work queued after
 * it sees the gradients of all ranks. */
pith_status reducer_run(pith_cluster *cluster, const Parameters *parameters, Program *program,
                        int images);

#endif
