#include "program/reducer.h"

#include "base/numbers.h"

/* About a block of ViT-S: large enough that a message's latency does not count. */
enum { BUCKET_FLOATS = 1 << 21 };

typedef struct {
    pith_cluster *cluster;
    const Program *program;
    float *grads;
    size_t bucket;
    size_t unsent; /* the floats before the buckets that have set off */
} Reducer;

static size_t next_bucket(const Reducer *reducer) {
    return MIN(reducer->bucket, reducer->unsent);
}

/* Sends the buckets that lie wholly at or above `finished`. */
static void send_buckets(Reducer *reducer, size_t finished) {
    Backend *backend = reducer->program->backend;
    while (reducer->unsent > 0 && reducer->unsent - next_bucket(reducer) >= finished) {
        size_t count = next_bucket(reducer);
        reducer->unsent -= count;
        if (backend->start_sum)
            backend->start_sum(backend, reducer->grads + reducer->unsent, count);
        else
            cluster_start_sum(reducer->cluster, reducer->grads + reducer->unsent, (int)count);
    }
}

static void after_backward(void *user, const Op *latest) {
    Reducer *reducer = user;
    size_t finished = 0;
    for (const Op *op = reducer->program->ops; op < latest; op++)
        for (int slot = 0; slot < OP_PARAMETERS; slot++) {
            const Parameter *p = op->parameters[slot];
            if (p && p->grad)
                finished = MAX(finished, (size_t)(p->grad - reducer->grads) + parameter_count(p));
        }
    send_buckets(reducer, finished);
    cluster_advance_sums(reducer->cluster);
}

pith_status reducer_prepare(pith_cluster *cluster, Backend *backend) {
    return cluster && backend->link ? backend->link(backend, cluster) : PITH_OK;
}

pith_status reducer_run(pith_cluster *cluster, const Parameters *parameters, Program *program,
                        int images) {
    Backend *backend = program->backend;
    size_t floats = parameters->weights->floats;
    size_t buckets = MIN(CEIL_DIV(floats, BUCKET_FLOATS), MOST_STARTED_SUMS);
    Reducer reducer = {cluster, program, parameters->grads.memory, CEIL_DIV(floats, buckets),
                       floats};
    TRY(cluster_meet(cluster));
    backend->listener = (Listener){after_backward, &reducer};
    if (images > 0)
        program_run(program, images);
    backend->listener = (Listener){0};
    send_buckets(&reducer, 0);
    if (backend->finish_sums)
        backend->finish_sums(backend);
    else
        cluster_finish_sums(cluster);
    return PITH_OK;
}
