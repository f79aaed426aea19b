/* What the ranks of a job do together. A lone process has a NULL cluster, and these do nothing.
 *
 * A rank that fails simply returns, up to the job's closing `cluster_agree`. Every other call here
 * begins by asking whether one has, and if so fails with its status and message. So no rank waits
 * for one that will not come. */
#ifndef PITH_BASE_CLUSTER_H
#define PITH_BASE_CLUSTER_H

#include <stddef.h>

#include "base/error.h"
#include "pith/cluster.h"

static inline int cluster_rank(const pith_cluster *cluster) {
    return pith_cluster_rank(cluster);
}

static inline int cluster_size(const pith_cluster *cluster) {
    return pith_cluster_size(cluster);
}

/* This process's place among the ranks on its host, which chooses its GPU. */
int cluster_rank_on_host(void);

typedef struct {
    int first, count;
} Portion;

/* This rank's run of `count` items. The runs differ by at most one, and rank 0 has a longest. */
Portion cluster_portion(const pith_cluster *cluster, int count);

/* Closes a job: every rank gets the first failing rank's status and message. */
pith_status cluster_agree(pith_cluster *cluster, pith_status status);

/* Waits for the others, and does nothing but ask. */
pith_status cluster_meet(pith_cluster *cluster);

/* In place. Every rank gets the same bytes. */
pith_status cluster_sum(pith_cluster *cluster, double *values, size_t count);
pith_status cluster_sum_floats(pith_cluster *cluster, float *values, size_t count);
pith_status cluster_any(pith_cluster *cluster, bool *flag);

/* From rank 0. */
pith_status cluster_broadcast(pith_cluster *cluster, void *bytes, size_t count);

/* Sums that go on beside other work, for as long as `cluster_advance_sums` is called now and then.
 * These do not ask: all ranks meet first, and none returns before it has finished the sums. */
enum { MOST_STARTED_SUMS = 64 };
void cluster_start_sum(pith_cluster *cluster, float *values, int count);
void cluster_advance_sums(pith_cluster *cluster);
void cluster_finish_sums(pith_cluster *cluster);

#endif
