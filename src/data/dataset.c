/* The order of work: list, apply the limit, decode, and only then split, by content. */
#include "data/dataset.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "data/check.h"
#include "data/gather.h"
#include "data/split.h"
#include "data/used.h"

#define DEFAULT_VAL_SHARE 0.15
enum { DEFAULT_VAL_MOST = 2000 }; /* resolves about a point of accuracy; more only costs time */

static const char *const OPTION_NAMES[PART_COUNT] = {[PART_VAL] = "--val", [PART_TEST] = "--test"};

static const pith_holdout *holdout_of(const DatasetOptions *options, Part part) {
    return part == PART_VAL ? &options->val : &options->test;
}

static pith_status check_options(const DatasetOptions *options) {
    if (!options->path)
        return FAIL(PITH_BAD_OPTION, "no data set was named; give a folder of class folders");
    if (options->limit < 0)
        return FAIL(PITH_BAD_OPTION, "--limit %lld: give a number of images, or 0 for all",
                    (long long)options->limit);
    const pith_data_options *reading = &options->reading;
    const bool names_groups = reading->group_column && strcmp(reading->group_column, "none") != 0;
    const char *of_tables = reading->images         ? "--images"
                            : reading->file_column  ? "--file-column"
                            : reading->label_column ? "--label-column"
                            : names_groups          ? "--group-column"
                                                    : NULL;
    if (of_tables && is_folder(options->path) && !options->val.path && !options->test.path)
        return FAIL(PITH_BAD_OPTION,
                    "%s is for a table, and %s is a folder; give the table as DATA", of_tables,
                    options->path);
    return PITH_OK;
}

/* Lists the part if it lies on disk; else says how much of it to split off. */
static pith_status plan_part(Walk *walk, const DatasetOptions *options, const Source *own,
                             Part part, Dataset *dataset, Quota *quota) {
    const pith_holdout *holdout = holdout_of(options, part);
    *quota = (Quota){.most = options->limit ? options->limit : INT64_MAX};
    if (holdout->fraction.given) {
        quota->share = holdout->fraction.value;
        if (holdout->path || !(quota->share >= 0 && quota->share < 1))
            return FAIL(PITH_BAD_OPTION,
                        "%s %g: give either a path or a fraction from 0 to below 1",
                        OPTION_NAMES[part], quota->share);
        return PITH_OK;
    }
    Source source = *own;
    if (holdout->path)
        TRY(source_open(walk, holdout->path, &options->reading, &source));
    if (holdout->path || own->parts[part])
        return gather_held_out(walk, &source, part, "the training images", dataset);
    if (part == PART_VAL)
        *quota = (Quota){DEFAULT_VAL_SHARE, MIN(quota->most, DEFAULT_VAL_MOST)};
    return PITH_OK;
}

/* Turns shares into counts, and keeps of the training images only what the parts will need. */
static pith_status apply_limit(const DatasetOptions *options, const Quota *quotas, int *counts,
                               Dataset *dataset) {
    Samples *train = &dataset->parts[PART_TRAIN];
    const double train_share = 1 - quotas[PART_VAL].share - quotas[PART_TEST].share;
    if (train_share < 1e-9)
        return FAIL(PITH_BAD_OPTION, "--val %g and --test %g leave nothing to train on; lower them",
                    quotas[PART_VAL].share, quotas[PART_TEST].share);
    if (options->limit && options->limit < dataset->classes)
        return FAIL(PITH_BAD_OPTION, "--limit %lld: give at least %d, an image for each class",
                    (long long)options->limit, dataset->classes);
    int64_t needed = options->limit ? MIN(options->limit, train->count) : train->count;
    const double pool = fmin(train->count, (double)needed / train_share);
    for (Part part = PART_VAL; part < PART_COUNT; part++) {
        counts[part] = quota_count(quotas[part], pool);
        needed += counts[part];
        TRY(split_limit(&dataset->parts[part], dataset->classes, options->limit, options->seed));
    }
    return split_limit(train, dataset->classes, needed, options->seed);
}

/* The test images go first, so that they are the same whatever --val is. */
static pith_status split(const DatasetOptions *options, const int *counts, Dataset *dataset) {
    for (Part part = PART_TEST; part > PART_TRAIN; part--) {
        if (counts[part] == 0)
            continue;
        TRY(split_off(dataset, part, counts[part], options->seed));
        TRY(split_limit(&dataset->parts[part], dataset->classes, options->limit, options->seed));
        if (dataset->parts[part].count == 0)
            monitor_notice(problems_monitor(options),
                           "%s: too few different%s %s to split any off for %s", options->path,
                           dataset->used_earlier ? " and unused" : "",
                           dataset->grouped_by ? "groups" : "images",
                           part == PART_VAL ? "validation" : "a test");
    }
    return split_limit(&dataset->parts[PART_TRAIN], dataset->classes, options->limit,
                       options->seed);
}

static pith_status open_for_training(Walk *walk, const DatasetOptions *options, Dataset *dataset) {
    Source source;
    Quota quotas[PART_COUNT];
    int counts[PART_COUNT], used;
    TRY(check_options(options));
    TRY(source_open(walk, options->path, &options->reading, &source));
    TRY(gather_training(walk, &source, dataset));
    for (Part part = PART_VAL; part < PART_COUNT; part++)
        TRY(plan_part(walk, options, &source, part, dataset, &quotas[part]));
    walk_report_masks(walk, options->monitor);
    dataset->val_quota = quotas[PART_VAL];
    TRY(apply_limit(options, quotas, counts, dataset));
    TRY(check_images(options, dataset));
    TRY(check_patients(options, dataset));
    TRY(check_copies(dataset, walk->monitor));
    TRY(used_leave_out(dataset->used_earlier, NULL, dataset, &used));
    if (used > 0)
        monitor_notice(options->monitor,
                       "left out %d test images, which the starting model was trained or chosen on",
                       used);
    const char *known =
        used_leave_out_namesakes(dataset->used_earlier, NULL, &dataset->parts[PART_TEST]);
    if (known)
        monitor_notice(options->monitor,
                       "left out the test images of patients that the starting model was trained "
                       "or chosen on, such as '%s'; if those are other people, rename them",
                       known);
    return split(options, counts, dataset);
}

static pith_status open_for_eval(Walk *walk, const DatasetOptions *options, Dataset *dataset) {
    Source source;
    TRY(check_options(options));
    TRY(source_open(walk, options->path, &options->reading, &source));
    TRY(gather_held_out(walk, &source, PART_TEST, "the model", dataset));
    walk_report_masks(walk, options->monitor);
    TRY(split_limit(&dataset->parts[PART_TEST], dataset->classes, options->limit, options->seed));
    TRY(check_images(options, dataset));
    TRY(check_patients(options, dataset));
    return check_copies(dataset, walk->monitor);
}

static pith_status open_with(pith_status (*open)(Walk *, const DatasetOptions *, Dataset *),
                             const DatasetOptions *options, Dataset *dataset) {
    Walk walk = {&dataset->arena, problems_monitor(options),
                 .forgiving = options->problems != NULL};
    const pith_status status = open(&walk, options, dataset);
    walk_end(&walk);
    if (status != PITH_OK)
        dataset_close(dataset);
    return status;
}

DatasetOptions dataset_options_of(const pith_train_options *options, const pith_runtime *runtime) {
    return (DatasetOptions){.path = options->data,
                            .val = options->val,
                            .test = options->test,
                            .limit = options->limit,
                            .seed = runtime->seed,
                            .monitor = &runtime->monitor,
                            .reading = options->reading,
                            .augment = options->head_only ? PITH_AUGMENT_NONE : options->augment};
}

pith_status dataset_open(const DatasetOptions *options, Dataset *dataset) {
    *dataset = (Dataset){.used_earlier = json_incref(options->used_earlier)};
    return open_with(open_for_training, options, dataset);
}

pith_status dataset_open_for_eval(const DatasetOptions *options, const char *const *class_names,
                                  int classes, Dataset *dataset) {
    *dataset = (Dataset){.classes = classes, .class_names = class_names};
    return open_with(open_for_eval, options, dataset);
}

uint64_t dataset_hash(const Dataset *dataset) {
    uint64_t hash = 0;
    for (Part part = 0; part < PART_COUNT; part++) {
        for (int i = 0; i < dataset->parts[part].count; i++) {
            const Sample *sample = &dataset->parts[part].items[i];
            const uint64_t words[] = {hash, sample->hash, (uint64_t)sample->label, part};
            hash = XXH3_64bits(words, sizeof words);
        }
    }
    return hash;
}

void dataset_close(Dataset *dataset) {
    image_cache_free(dataset->cache);
    json_decref(dataset->used_earlier);
    arena_free(&dataset->arena);
    *dataset = (Dataset){0};
}
