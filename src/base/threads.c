#include "base/threads.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

/* The `index`th number on a file's first line; 0 if the file is missing or says "max". */
static double read_number(const char *root, const char *group, const char *name, int index) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char line[64];
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    double number = 0;
    for (int i = 0; at && i <= index; i++)
        number = strtod(at, &at);
    return number;
}

static int own_quota(const char *root, const char *group) {
    double quota = read_number(root, group, "cpu.max", 0);
    double period = read_number(root, group, "cpu.max", 1);
    if (quota <= 0) { /* version 1 */
        quota = read_number(root, group, "cpu.cfs_quota_us", 0);
        period = read_number(root, group, "cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? (int)fmin(ceil(quota / period), MAX_THREADS) : 0;
}

static int tighter(int a, int b) {
    return a && b ? MIN(a, b) : a + b;
}

int threads_cgroup_quota(const char *root, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", group);
    int quota = own_quota(root, folder);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        quota = tighter(quota, own_quota(root, folder));
    }
    return quota;
}

/* Lines of /proc/self/cgroup are "id:controllers:path"; version 2's has no controllers. */
static int process_quota(void) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return 0;
    int quota = 0;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0)
            quota = tighter(quota, threads_cgroup_quota("/sys/fs/cgroup", group));
        else if (group && (strstr(line, ":cpu,") || strstr(line, ":cpu:")))
            quota = tighter(quota, threads_cgroup_quota("/sys/fs/cgroup/cpu", group));
    }
    fclose(file);
    return quota;
}

static _Thread_local int team_size;

pith_status threads_use(int threads) {
    if (threads < 0 || threads > MAX_THREADS)
        return FAIL(PITH_BAD_OPTION, "--threads %d: give 1 to %d", threads, MAX_THREADS);
    team_size = threads ? threads : MIN(tighter(omp_get_num_procs(), process_quota()), MAX_THREADS);
    return PITH_OK;
}

int threads_count(void) {
    if (team_size == 0)
        threads_use(0);
    return team_size;
}

typedef struct {
    pith_status (*task)(void *context, int index);
    void *context;
    struct {
        pthread_mutex_t lock;
        int index;
        pith_status status;
        char message[ERROR_BYTES];
    } first; /* failure */
} Tries;

static void try_one(const void *context, int index, int thread) {
    Tries *tries = (Tries *)context;
    const pith_status status = tries->task(tries->context, index);
    if (status == PITH_OK)
        return;
    pthread_mutex_lock(&tries->first.lock);
    if (index < tries->first.index) {
        tries->first.index = index;
        tries->first.status = status;
        snprintf(tries->first.message, ERROR_BYTES, "%s", pith_error_message());
    }
    pthread_mutex_unlock(&tries->first.lock);
}

pith_status threads_try_each(int count, pith_status (*task)(void *context, int index),
                             void *context) {
    Tries tries = {task, context, {PTHREAD_MUTEX_INITIALIZER, .index = count}};
    threads_for(count, try_one, &tries);
    return tries.first.status == PITH_OK ? PITH_OK
                                         : FAIL(tries.first.status, "%s", tries.first.message);
}
