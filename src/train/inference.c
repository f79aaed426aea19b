#include "train/inference.h"

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/rank.h"
#include "data/feed.h"

/* The shared map is a mean, so a sample serves: an eighth of the images, within these bounds. */
enum { FEWEST_TO_RANK = 32, MOST_TO_RANK = 1024, RANKED_SHARE = 8 };

int inference_batch(const Network *network) {
    int group = network->predict.program.images;
    return group * CEIL_DIV(16, group);
}

/* A walk over samples[order[i]], a batch at a time. Each rank takes a portion. */
typedef struct {
    Network *network;
    Samples samples;
    const int *order; /* NULL: as they come */
    int count;
    Predictions out;
    float *total_importance; /* if set, this is summed in place of predicting */
    int32_t *labels;         /* for that sum, in the order of the walk */
} Walk;

static pith_status run_batch(const Walk *walk, const uint8_t *pixels, int done, int count) {
    const Model *model = walk->network->model;
    if (walk->total_importance)
        return network_add_importance(walk->network, pixels, walk->labels + done, count,
                                      walk->total_importance);
    return network_predict(walk->network, pixels, count,
                           predictions_from(model, walk->out, (size_t)done));
}

static pith_status run_batches(const Walk *walk, Stage stage, Portion own, int batch, Feed *feed) {
    LoadOptions plain = {walk->network->model->fit, .augment = PITH_AUGMENT_NONE};
    for (int done = 0; done < own.count; done += batch) {
        int count = MIN(batch, own.count - done), at = own.first + done;
        int64_t done_by_all = (int64_t)done * walk->count / own.count;
        TRY(monitor_progress(stage.monitor, stage_progress(stage, done_by_all, walk->count)));
        TRY(feed_load(feed, &plain, walk->samples.items + (walk->order ? 0 : at),
                      walk->order ? walk->order + at : NULL, count));
        TRY(run_batch(walk, feed_take(feed), at, count));
    }
    return monitor_progress(stage.monitor, stage_progress(stage, walk->count, walk->count));
}

static pith_status run_walk(const Walk *walk, Stage stage) {
    Network *network = walk->network;
    Portion own = cluster_portion(network->cluster, walk->count);
    if (own.count == 0)
        return PITH_OK;
    int batch = MIN(inference_batch(network), own.count);
    Feed feed;
    pith_status status = feed_create(network->parameters.backend, &network->model->fit,
                                     walk->samples, batch, false, &feed);
    if (status == PITH_OK)
        status = run_batches(walk, stage, own, batch, &feed);
    feed_free(&feed);
    return status;
}

/* From `rows` up to `end`, there are as many for each of `count` images. Each rank has filled its
 * portion, and gets the others'. */
static pith_status gather_rows(pith_cluster *cluster, float *rows, const float *end, int count) {
    if (!cluster || rows == end)
        return PITH_OK;
    Portion own = cluster_portion(cluster, count);
    size_t width = (size_t)(end - rows) / (size_t)count;
    float *after = rows + (size_t)(own.first + own.count) * width;
    memset(rows, 0, (size_t)own.first * width * sizeof *rows);
    memset(after, 0, (size_t)(end - after) * sizeof *rows);
    return cluster_sum_floats(cluster, rows, (size_t)(end - rows));
}

pith_status infer_samples(Network *network, Samples samples, Stage stage, Predictions out) {
    TRY(run_walk(&(Walk){network, samples, .count = samples.count, .out = out}, stage));
    Predictions end = predictions_from(network->model, out, (size_t)samples.count);
    TRY(gather_rows(network->cluster, out.logits, end.logits, samples.count));
    TRY(gather_rows(network->cluster, out.features, end.features, samples.count));
    return gather_rows(network->cluster, out.importance, end.importance, samples.count);
}

static pith_status redistribute(Arena *arena, Network *network, Samples train, uint64_t seed,
                                Stage stage) {
    int *order, patches = model_patches(network->model);
    int wanted = MIN(MAX(train.count / RANKED_SHARE, FEWEST_TO_RANK), MOST_TO_RANK);
    TRY_NEW(arena, order, train.count);
    Random random = random_stream(seed, "images to rank", (uint64_t)stage.epoch, 0);
    random_permutation(&random, order, (size_t)train.count);

    Walk walk = {network, train, order, .count = MIN(wanted, train.count)};
    TRY_NEW(arena, walk.total_importance, patches);
    TRY_NEW(arena, walk.labels, walk.count);
    for (int i = 0; i < walk.count; i++)
        walk.labels[i] = train.items[order[i]].label;
    TRY(run_walk(&walk, stage));
    TRY(cluster_sum_floats(network->cluster, walk.total_importance, (size_t)patches));
    rank_descending(walk.total_importance, patches, network->model->wiring.order);
    return PITH_OK;
}

pith_status redistribute_patches(Network *network, Samples train, uint64_t seed, Stage stage) {
    Arena arena = {0};
    pith_status status = redistribute(&arena, network, train, seed, stage);
    arena_free(&arena);
    return status;
}
