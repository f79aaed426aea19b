#include "base/cluster.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mpi/module.h"
#include "base/numbers.h"
#include "base/private_files.h"
#include "base/threads.h"

struct pith_cluster {
    const MpiModule *mpi;
    Place place;
    bool has_heard; /* of a failure in this job, whose rank is done with the job's closing call */
    bool is_broken; /* a rank has left */
};

/* MPI starts once in a process's life. */
static pith_cluster joined;

/* As Open MPI's launcher, Slurm's and MPICH's tell it. */
static long launched_ranks(void) {
    const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMI_SIZE"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = getenv(names[i]);
        if (text)
            return strtol(text, NULL, 10);
    }
    return 1;
}

static pith_status load_module(long ranks) {
    /* Open MPI's own plug-ins look for its symbols in the global scope. */
    const void *table;
    if (private_module_load(MPI_MODULE_FILE, RTLD_GLOBAL, "pith_mpi_module", &table) != PITH_OK)
        return FAIL(PITH_UNSUPPORTED, "started as %ld ranks: %s; install Open MPI and build again",
                    ranks, pith_error_message());
    joined.mpi = table;
    return PITH_OK;
}

pith_status pith_cluster_join(pith_runtime *runtime) {
    long ranks = launched_ranks();
    if (ranks < 2)
        return PITH_OK;
    if (joined.mpi)
        return FAIL(PITH_BAD_OPTION, "pith_cluster_join: a process can join only once");
    TRY(threads_use(0));
    TRY(load_module(ranks));
    joined.place = joined.mpi->open();
    if (joined.place.size != ranks) {
        joined.mpi->close();
        return FAIL(PITH_UNSUPPORTED,
                    "started as %ld ranks, which cannot find each other; start them with Open "
                    "MPI's mpirun, or with srun --mpi=pmix",
                    ranks);
    }
    runtime->cluster = &joined;
    if (runtime->threads == 0)
        runtime->threads = MAX(threads_count() / joined.place.sharers, 1);
    return PITH_OK;
}

int pith_cluster_rank(const pith_cluster *cluster) {
    return cluster ? cluster->place.rank : 0;
}

int pith_cluster_size(const pith_cluster *cluster) {
    return cluster ? cluster->place.size : 1;
}

int cluster_rank_on_host(void) {
    return joined.place.rank_on_host;
}

Portion cluster_portion(const pith_cluster *cluster, int count) {
    int rank = cluster_rank(cluster), size = cluster_size(cluster);
    int each = count / size, longer = count % size;
    return (Portion){rank * each + MIN(rank, longer), each + (rank < longer)};
}

static pith_status hear_failure(const pith_cluster *cluster, int from, pith_status status) {
    struct {
        pith_status status;
        char message[ERROR_BYTES];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", pith_error_message());
    cluster->mpi->broadcast(&failure, sizeof failure, from);
    return from == 0 ? FAIL(failure.status, "%s", failure.message)
                     : FAIL(failure.status, "rank %d: %s", from, failure.message);
}

/* The one exchange that begins every call, so that any call can meet any other. */
static pith_status exchange(pith_cluster *cluster, pith_status status, bool stays) {
    enum { FIRST_FAILED, ALL_STAY, ITEMS };
    int size = cluster->place.size;
    int items[ITEMS] = {status == PITH_OK ? size : cluster->place.rank, stays};
    if (!cluster->is_broken)
        cluster->mpi->least(items, ITEMS);
    cluster->is_broken |= !items[ALL_STAY];
    if (!cluster->is_broken)
        return items[FIRST_FAILED] < size ? hear_failure(cluster, items[FIRST_FAILED], status)
                                          : PITH_OK;
    return status != PITH_OK ? status : FAIL(PITH_IO_ERROR, "another rank has left the job");
}

void pith_cluster_leave(pith_runtime *runtime) {
    if (!runtime->cluster)
        return;
    exchange(runtime->cluster, PITH_CANCELLED, false); /* which keeps the caller's message */
    runtime->cluster->mpi->close();
    runtime->cluster = NULL;
}

pith_status cluster_agree(pith_cluster *cluster, pith_status status) {
    if (!cluster)
        return status;
    if (!cluster->has_heard)
        return exchange(cluster, status, true);
    cluster->has_heard = false;
    return status;
}

pith_status cluster_meet(pith_cluster *cluster) {
    if (!cluster)
        return PITH_OK;
    pith_status status = exchange(cluster, PITH_OK, true);
    cluster->has_heard = status != PITH_OK;
    return status;
}

pith_status cluster_sum(pith_cluster *cluster, double *values, size_t count) {
    TRY(cluster_meet(cluster));
    if (cluster)
        cluster->mpi->sum_doubles(values, count);
    return PITH_OK;
}

pith_status cluster_sum_floats(pith_cluster *cluster, float *values, size_t count) {
    TRY(cluster_meet(cluster));
    if (cluster)
        cluster->mpi->sum_floats(values, count);
    return PITH_OK;
}

pith_status cluster_any(pith_cluster *cluster, bool *flag) {
    double raised = *flag;
    TRY(cluster_sum(cluster, &raised, 1));
    *flag = raised > 0;
    return PITH_OK;
}

pith_status cluster_broadcast(pith_cluster *cluster, void *bytes, size_t count) {
    TRY(cluster_meet(cluster));
    if (cluster)
        cluster->mpi->broadcast(bytes, count, 0);
    return PITH_OK;
}

void cluster_start_sum(pith_cluster *cluster, float *values, int count) {
    cluster->mpi->start_sum(values, count);
}

void cluster_advance_sums(pith_cluster *cluster) {
    cluster->mpi->advance_sums();
}

void cluster_finish_sums(pith_cluster *cluster) {
    cluster->mpi->finish_sums();
}
