/* How many threads decode, compute and update. Their loops are a crew's, never OpenMP's, which
 * hang in a forked child and end the process when a thread cannot start. */
#ifndef PITH_BASE_THREADS_H
#define PITH_BASE_THREADS_H

#include "base/crew.h"
#include "base/error.h"

enum { MAX_THREADS = 1024 };

/* Sizes the calling thread's team. 0 means the CPUs that affinity and cgroups allow. */
pith_status threads_use(int threads);
int threads_count(void);

/* Runs the tasks 0 to count - 1 on the team. */
static inline void threads_for(int count, Task task, const void *context) {
    crew_for(threads_count(), count, task, context);
}

/* The same for tasks that may fail. Returns the failure of the first that failed, with its
 * message carried to this thread. */
pith_status threads_try_each(int count, pith_status (*task)(void *context, int index),
                             void *context);

/* The CPUs that the quotas of the cgroup `group`, and of those above it, allow; 0 without a quota.
 * `root` is where the cgroup file system is mounted. */
int threads_cgroup_quota(const char *root, const char *group);

#endif
