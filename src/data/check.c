#include "data/check.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/monitor.h"
#include "base/numbers.h"

enum {
    IMAGES_PER_THREAD = 32, /* between two reports of progress */
    VERY_LARGE_PIXELS = 2 * 1000 * 1000,
    LEAST_SHRUNK_SIDE = 320, /* a light crop of that still covers 224 pixels */
};

typedef struct {
    pith_status status;
    char message[ERROR_BYTES];
} Outcome;

typedef struct {
    const pith_monitor *monitor;
    pith_progress progress;
    atomic_size_t spare_bytes;
    Outcome *outcomes; /* of one round */
    int round_size;
    int broken;
    Outcome first_broken;
} Check;

static int choose_shrink(const Sample *sample) {
    if ((int64_t)sample->height * sample->width <= VERY_LARGE_PIXELS ||
        !image_can_shrink(sample->path))
        return 1;
    int shrink = 8;
    while (shrink > 1 && MIN(sample->height, sample->width) < shrink * LEAST_SHRUNK_SIDE)
        shrink /= 2;
    return shrink;
}

static bool reserve(Check *check, size_t bytes) {
    size_t spare = atomic_load(&check->spare_bytes);
    while (spare >= bytes)
        if (atomic_compare_exchange_weak(&check->spare_bytes, &spare, spare - bytes))
            return true;
    return false;
}

static pith_status check_sample(Check *check, Sample *sample) {
    Image image;
    TRY(sample_read(sample, &image));
    sample->height = image.height;
    sample->width = image.width;
    sample->hash = XXH3_64bits_withSeed(image.pixels, image_bytes(image.height, image.width),
                                        (uint64_t)image.height << 32 | (uint64_t)image.width);
    const int shrink = sample->shrink = choose_shrink(sample);
    size_t bytes = image_bytes(CEIL_DIV(image.height, shrink), CEIL_DIV(image.width, shrink));
    bool keep = !sample->pixels && reserve(check, bytes);
    if (keep && shrink == 1) {
        sample->kept = image;
        return PITH_OK;
    }
    image_free(&image);
    return keep ? image_read_shrunk(sample->path, shrink, &sample->kept) : PITH_OK;
}

static pith_status check_round(Check *check, Sample *samples, int count) {
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++) {
        Outcome *outcome = &check->outcomes[i];
        outcome->status = check_sample(check, &samples[i]);
        if (outcome->status != PITH_OK)
            snprintf(outcome->message, sizeof outcome->message, "%s", pith_error_message());
    }
    for (const Outcome *outcome = check->outcomes; outcome < check->outcomes + count; outcome++) {
        if (outcome->status == PITH_NO_MEMORY)
            return FAIL(PITH_NO_MEMORY, "%s", outcome->message);
        if (outcome->status == PITH_OK)
            continue;
        if (check->broken++ == 0)
            check->first_broken = *outcome;
        monitor_notice(check->monitor, "%s", outcome->message);
    }
    check->progress.done += count;
    return monitor_progress(check->monitor, check->progress);
}

/* Training images come first, and so have the first claim on the budget. */
static pith_status check_parts(Check *check, Samples *parts) {
    for (Part part = 0; part < PART_COUNT; part++) {
        Samples *samples = &parts[part];
        for (int first = 0; first < samples->count; first += check->round_size)
            TRY(check_round(check, samples->items + first,
                            MIN(check->round_size, samples->count - first)));
        samples_sort(samples);
    }
    if (check->broken)
        return FAIL(PITH_BAD_INPUT, "%d of %lld images cannot be read; the first is %s",
                    check->broken, (long long)check->progress.total, check->first_broken.message);
    return PITH_OK;
}

pith_status check_images(const DatasetOptions *options, Dataset *dataset) {
    Check check = {.monitor = options->monitor,
                   .progress = {.stage = "checking", .unit = "images"},
                   .spare_bytes = options->cache_bytes,
                   .round_size = IMAGES_PER_THREAD * omp_get_max_threads()};
    for (Part part = 0; part < PART_COUNT; part++)
        check.progress.total += dataset->parts[part].count;
    Arena scratch = {0};
    TRY_NEW(&scratch, check.outcomes, check.round_size);
    pith_status status = check_parts(&check, dataset->parts);
    arena_free(&scratch);
    return status;
}
