#include "pith/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "api/open.h"
#include "backend/profile.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/rank.h"
#include "base/threads.h"
#include "model/architecture.h"

enum { BATCH = 32, STEPS = 7, CLASSES = 100, MAX_STEPS = 1000000 };

/* One step warms the caches; a GPU needs longer to raise its clock. */
static const double warm_up_seconds = 0.5;

typedef struct {
    Backend *backend;
    Model model;
    Network network;
    Buffer pixels;
    int images;  /* of a step, on all ranks */
    Batch batch; /* this rank's portion */
    float *logits;
    int steps; /* to time */
    int64_t taken;
    Profile profile;
    Arena arena;
} Bench;

/* A head of zeros would make every gradient behind it zero, which some hardware runs faster. */
static pith_status add_random_head(Model *model, int classes, Random *random) {
    TRY(model_replace_head(model, NULL, classes));
    const Weight *head = weights_find(&model->weights, "head.weight");
    for (size_t i = 0; i < head->count; i++)
        weight_values(&model->weights, head)[i] = 0.02F * (float)random_normal(random);
    return PITH_OK;
}

static pith_status generate_batch(Bench *bench, int count, Random *random) {
    size_t bytes = (size_t)count * network_image_bytes(&bench->network);
    TRY(buffer_create(bench->backend, MEMORY_DEVICE, bytes, &bench->pixels));
    uint8_t *pixels = bench->pixels.memory;
    if (!bench->backend->shares_host_memory)
        TRY_NEW(&bench->arena, pixels, bytes);
    for (size_t i = 0; i < bytes; i++)
        pixels[i] = (uint8_t)random_bits(random);
    bench->backend->upload(bench->backend, bench->pixels.memory, pixels, bytes);
    int32_t *labels;
    float *loss_weights, *losses;
    uint32_t *keys;
    TRY_NEW(&bench->arena, keys, count);
    TRY_NEW(&bench->arena, labels, count);
    TRY_NEW(&bench->arena, loss_weights, count);
    TRY_NEW(&bench->arena, losses, count);
    TRY_NEW(&bench->arena, bench->logits, (size_t)count * (size_t)bench->model.classes);
    for (int i = 0; i < count; i++) {
        labels[i] = (int32_t)random_below(random, (uint64_t)bench->model.classes);
        keys[i] = (uint32_t)i;
        loss_weights[i] = 1 / (float)bench->images;
    }
    bench->batch = (Batch){count, bench->pixels.memory, labels, loss_weights, losses, keys};
    return PITH_OK;
}

static pith_status prepare(Bench *bench, const pith_bench_options *options,
                           const pith_runtime *runtime) {
    bench->steps = options->steps ? options->steps : STEPS;
    if (bench->steps < 1 || bench->steps > MAX_STEPS)
        return FAIL(PITH_BAD_OPTION, "--steps %d: give 1 to %d", bench->steps, MAX_STEPS);
    pith_model_options model = options->model;
    if (!model.from && !model.arch)
        model.arch = "vit-s16";
    TRY(open_device(runtime, &bench->backend));
    TRY(open_model(&model, runtime, &bench->model));
    Random random = random_stream(runtime->seed, "bench", 0, 0);
    if (options->classes || !bench->model.classes)
        TRY(add_random_head(&bench->model, options->classes ? options->classes : CLASSES, &random));
    bench->images = options->batch ? options->batch : BATCH;
    if (bench->images < cluster_size(runtime->cluster) && runtime->cluster)
        return FAIL(PITH_BAD_OPTION, "--batch %d: give at least an image for each rank",
                    bench->images);
    NetworkOptions network = {cluster_portion(runtime->cluster, bench->images).count,
                              .trains = options->train, .smoothing = 0.1F,
                              .cluster = runtime->cluster};
    TRY(network_create(bench->backend, &bench->model, &network, &bench->network));
    return generate_batch(bench, network.batch, &random);
}

static pith_status take_step(Bench *bench, bool train) {
    bench->taken++;
    if (!train)
        return network_predict(&bench->network, bench->batch.pixels, bench->batch.count,
                               (Predictions){.logits = bench->logits});
    OptimiserStep step = adamw_step(1e-4, 0.01, 1, bench->taken);
    TRY(network_begin_step(&bench->network, &bench->batch, &step, NULL, (pith_progress){0}));
    return network_end_step(&bench->network);
}

static pith_status time_steps(Bench *bench, bool train, const pith_monitor *monitor,
                              float *seconds) {
    pith_progress progress = {bench->backend->profile ? "profiling" : "timing", "images",
                              .total = (int64_t)bench->steps * bench->images};
    TRY(monitor_progress(monitor, progress));
    for (int i = 0; i < bench->steps; i++) {
        double start = seconds_now();
        TRY(take_step(bench, train));
        TRY(cluster_meet(bench->network.cluster));
        seconds[i] = (float)(seconds_now() - start);
        progress.done += bench->images;
        TRY(monitor_progress(monitor, progress));
    }
    return PITH_OK;
}

static pith_status median_step(Bench *bench, bool train, const pith_monitor *monitor,
                               double *median) {
    int steps = bench->steps, *order;
    float *seconds;
    TRY_NEW(&bench->arena, seconds, steps);
    TRY_NEW(&bench->arena, order, steps);
    double start = seconds_now();
    for (bool is_warm = false; !is_warm;) {
        TRY(take_step(bench, train));
        is_warm = seconds_now() - start >= warm_up_seconds;
        TRY(cluster_any(bench->network.cluster, &is_warm));
    }
    TRY(time_steps(bench, train, monitor, seconds));
    rank_descending(seconds, steps, order);
    *median = (seconds[order[steps / 2]] + seconds[order[(steps - 1) / 2]]) / 2;
    return PITH_OK;
}

/* Apart from the timed steps, since waiting after each operation slows a GPU. */
static pith_status profile_steps(Bench *bench, bool train, const pith_monitor *monitor,
                                 pith_profile *result) {
    Backend *backend = bench->backend;
    float *seconds;
    TRY_NEW(&bench->arena, seconds, bench->steps);
    backend->profile = &bench->profile;
    TRY(time_steps(bench, train, monitor, seconds));
    TRY(bench->profile.status);
    backend->profile = NULL;
    profile_finish(&bench->profile, bench->steps);
    *result = (pith_profile){bench->profile.rows, bench->profile.count, .ceiling = NAN};
    if (backend->ceiling)
        result->ceiling = backend->ceiling(backend, precision_of(backend, &bench->model));
    bench->profile.rows = NULL;
    for (int i = 0; i < bench->steps; i++)
        result->seconds += (double)seconds[i] / bench->steps;
    return PITH_OK;
}

/* getrusage starts from the parent's size, so it serves only where /proc has no figure. */
static double peak_memory_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double peak = (double)usage.ru_maxrss;
#ifdef __APPLE__
    peak /= 1024; /* it counts bytes */
#endif
    FILE *status = fopen("/proc/self/status", "re");
    for (char line[128]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            peak = strtod(line + strlen("VmHWM:"), NULL);
    if (status)
        fclose(status);
    return peak;
}

static pith_status measure(Bench *bench, const pith_bench_options *options,
                           const pith_runtime *runtime, pith_bench_result *result) {
    double seconds;
    TRY(prepare(bench, options, runtime));
    TRY(median_step(bench, options->train, &runtime->monitor, &seconds));
    *result = (pith_bench_result){
        .images_per_s = bench->images / seconds,
        .peak_memory_mb = peak_memory_kib() * 1024 / 1e6,
        .connection_ratio = bench->network.mask.connection_ratio,
        .multiply_adds = program_multiply_adds(&bench->network.predict.program),
        .batch = bench->images,
        .threads = threads_count(),
        .precision = precision_of(bench->backend, &bench->model),
    };
    snprintf(result->kernels, sizeof result->kernels, "%s", bench->backend->name);
    if (options->profile)
        TRY(profile_steps(bench, options->train, &runtime->monitor, &result->profile));
    return PITH_OK;
}

pith_status pith_bench(const pith_bench_options *options, const pith_runtime *runtime,
                       pith_bench_result *result) {
    Bench bench = {0};
    *result = (pith_bench_result){0};
    pith_status status = cluster_agree(runtime->cluster, measure(&bench, options, runtime, result));
    if (status != PITH_OK)
        pith_bench_result_free(result);
    free(bench.profile.rows);
    buffer_free(&bench.pixels);
    network_free(&bench.network);
    model_free(&bench.model);
    backend_close(bench.backend);
    arena_free(&bench.arena);
    return status;
}

void pith_bench_result_free(pith_bench_result *result) {
    free(result->profile.rows);
    *result = (pith_bench_result){0};
}
