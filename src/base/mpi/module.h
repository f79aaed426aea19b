/* What the library knows of its MPI module. A failure of MPI itself, such as a lost rank, ends the
 * whole job: MPI offers no way on from there. */
#ifndef PITH_BASE_MPI_MODULE_H
#define PITH_BASE_MPI_MODULE_H

#include "base/cluster.h"

#define MPI_MODULE_FILE "libpith-mpi.so"

typedef struct {
    int rank, size;
    int rank_on_host;
    int sharers; /* the ranks that may run on the same CPUs as this one, with itself */
} Place;

typedef struct {
    const char *version;
    Place (*open)(void);
    void (*close)(void);
    void (*least)(int *values, int count);
    void (*sum_doubles)(double *values, size_t count);
    void (*sum_floats)(float *values, size_t count);
    void (*broadcast)(void *bytes, size_t count, int from);
    void (*start_sum)(float *values, int count);
    void (*advance_sums)(void);
    void (*finish_sums)(void);
} MpiModule;

/* The one symbol that the module exports. */
PITH_API extern const MpiModule pith_mpi_module;

#endif
