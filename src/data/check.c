#include "data/check.h"

#include <stdio.h>

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "data/working_copy.h"

enum { IMAGES_PER_THREAD = 32 }; /* between two reports of progress */

typedef struct {
    pith_status status;
    Frame frame;
    char message[ERROR_BYTES];
} Outcome;

typedef struct {
    const DatasetOptions *options;
    const pith_monitor *problems;
    ImageCache *cache;
    pith_progress progress;
    Outcome *outcomes; /* of one round */
    int round_size;
    int broken, with_frames;
    Outcome first_broken;
} Check;

static pith_status check_sample(const Fit *fit, pith_augment augment, Sample *sample,
                                Frame *frame) {
    Image image;
    TRY(sample_read_frame(sample, &image, frame));
    sample->height = image.height;
    sample->width = image.width;
    sample->hash = image_hash(&image);
    const pith_status status =
        fit && sample->cached ? working_copies_keep(sample, &image, fit, augment) : PITH_OK;
    image_free(&image);
    return status;
}

/* Appends a sample that could be read to `sound`, which may be where it came from. */
static pith_status note_outcome(Check *check, const Outcome *outcome, Sample sample,
                                Samples *sound) {
    if (outcome->status == PITH_NO_MEMORY)
        return FAIL(PITH_NO_MEMORY, "%s", outcome->message);
    if (outcome->status != PITH_OK) {
        if (check->broken++ == 0)
            check->first_broken = *outcome;
        monitor_notice(check->problems, "%s", outcome->message);
        return PITH_OK;
    }
    if (outcome->frame.count > 1 && check->with_frames++ < MOST_NAMED)
        frame_report(check->options->monitor, sample.path, outcome->frame);
    if (sample.cached)
        sample.cached->patient = outcome->frame.patient;
    sound->items[sound->count++] = sample;
    return PITH_OK;
}

typedef struct {
    const Check *check;
    Sample *samples;
    pith_augment augment;
} Round;

static void check_one(const void *context, int index, int thread) {
    const Round *round = context;
    Outcome *outcome = &round->check->outcomes[index];
    outcome->status = check_sample(round->check->options->fit, round->augment,
                                   &round->samples[index], &outcome->frame);
    if (outcome->status != PITH_OK)
        snprintf(outcome->message, sizeof outcome->message, "%s", pith_error_message());
}

static pith_status check_round(Check *check, Samples round, pith_augment augment, Samples *sound) {
    for (Sample *sample = round.items; sample < round.items + round.count; sample++)
        if (!sample->pixels)
            TRY(image_cache_add(check->cache, &sample->cached));
    threads_for(round.count, check_one, &(Round){check, round.items, augment});
    for (int i = 0; i < round.count; i++)
        TRY(note_outcome(check, &check->outcomes[i], round.items[i], sound));
    check->progress.done += round.count;
    return monitor_progress(check->options->monitor, check->progress);
}

/* Training images come first, and so have the first claim on the cache. */
static pith_status check_parts(Check *check, Samples *parts) {
    for (Part part = 0; part < PART_COUNT; part++) {
        const Samples all = parts[part];
        const pith_augment augment =
            part == PART_TRAIN ? check->options->augment : PITH_AUGMENT_NONE;
        parts[part].count = 0;
        for (int first = 0; first < all.count; first += check->round_size) {
            const Samples round = {all.items + first, MIN(check->round_size, all.count - first)};
            TRY(check_round(check, round, augment, &parts[part]));
        }
        samples_sort(&parts[part]);
    }
    if (check->with_frames > MOST_NAMED)
        monitor_notice(check->options->monitor, "%d files in all hold several frames",
                       check->with_frames);
    if (check->broken && !check->options->problems)
        return FAIL(PITH_BAD_INPUT, "%d of %lld images cannot be read; the first is %s",
                    check->broken, (long long)check->progress.total, check->first_broken.message);
    return PITH_OK;
}

pith_status check_images(const DatasetOptions *options, Dataset *dataset) {
    TRY(image_cache_create(options->cache_bytes, &dataset->cache));
    Check check = {.options = options,
                   .problems = problems_monitor(options),
                   .cache = dataset->cache,
                   .progress = {"checking", "images", .total = dataset_images(dataset)},
                   .round_size = IMAGES_PER_THREAD * threads_count()};
    Arena scratch = {0};
    TRY_NEW(&scratch, check.outcomes, check.round_size);
    pith_status status = check_parts(&check, dataset->parts);
    arena_free(&scratch);
    return status;
}
