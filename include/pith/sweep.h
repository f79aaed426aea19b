/* Many training runs on one split of the data, to choose a setting (CP-ViT, section 4.2). */
#ifndef PITH_SWEEP_H
#define PITH_SWEEP_H

#include "pith/train.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One way to train. All must name the same data and split; `out` and the callbacks are not used. */
typedef struct {
    const char *name; /* such as "lr=1e-4"; it may be empty */
    pith_train_options options;
} pith_variant;

typedef struct {
    int settings, rounds;
    int runs, runs_left; /* with halving, of all rounds; what is left is for all processes */
    int64_t epochs_left; /* with those that train the winner again */
    double seconds_left; /* on this machine alone, from a few timed steps; NaN if unknown */
    int64_t train_images, val_images, test_images;
} pith_sweep_plan;

typedef struct {
    const char *setting;
    int nodes, core; /* of its graph; 0 without one */
    uint64_t seed;
    int round;         /* from 1 */
    bool earlier;      /* it was found finished */
    const char *error; /* why it failed, or NULL */

    const pith_epoch *history, *best; /* `best` is NULL after a failure, and in a dry run */
    int history_count;
    double test_accuracy; /* NaN without `test_all` */
    double connection_ratio, seconds;
} pith_sweep_run;

typedef struct {
    const pith_variant *variants;
    int variant_count;
    int grid; /* wires each variant densely, and by every graph in steps of so many nodes; 0: not */
    int seeds; /* runs of each setting, from the runtime's seed up, each with its own graph; 0: 1 */

    /* First trains every setting briefly with one seed, then the best third for three times as
     * long, and so on. Only the last round has every seed and all of the epochs. */
    bool halving;
    bool test_all; /* score every run of the last round on the test images; they choose nothing */
    bool test_curves; /* and each of their epochs, for the report's curves */

    const char *out;
    bool overwrite;    /* start again; without it, the sweep in `out` goes on */
    bool dry_run;      /* only plan, and write nothing */
    int shard, shards; /* take only this share, from 0, of the runs; 0 shards: any that is free */
    double time_limit; /* stop after this many seconds, ready to go on; 0: none */

    const char *command; /* to show in the report; may be NULL */
    /* Both get the monitor's `user`, and pointers that are valid during the call. */
    void (*on_plan)(void *user, const pith_sweep_plan *plan);
    void (*on_run)(void *user, const pith_sweep_run *run);
} pith_sweep_options;

/* A figure that does not exist is NaN. Accuracies are on the validation images, but for the test's.
 */
typedef struct {
    const char *name;
    int nodes, core;
    int variant;
    int baseline; /* the setting that it is held against: the dense one, or else the first */
    int runs;     /* that finished in the last round */
    double accuracy, deviation;
    double first_round_accuracy; /* with halving, the one figure that all settings have */
    double test_accuracy, test_deviation;
    double connection_ratio;

    double gain; /* over the baseline, paired by seed */
    pith_interval gain_ci;
    double margin;   /* the gain that chance gives any of the settings in one sweep of twenty */
    bool sweet_spot; /* its gain is above that */
} pith_sweep_setting;

typedef struct {
    pith_sweep_plan plan; /* `runs_left` is as the call ended */
    pith_sweep_setting *settings;
    int *ranking; /* the settings, by falling accuracy */
    int failed;   /* runs */

    /* Once all have run, the setting with the best mean. Its best run is trained again into
     * `out`/best, and scored on the test images. -1 until then, or if another process does that. */
    int winner;
    uint64_t winner_seed;
    pith_train_result best;
    double seconds;
    void *memory;
} pith_sweep_result;

/* The runtime's seed splits the data, once for all runs. Each finished run is recorded in `out`, so
 * the same call goes on after a kill. Several processes, or the ranks of a cluster, share the runs.
 */
PITH_API pith_status pith_sweep(const pith_sweep_options *options, const pith_runtime *runtime,
                                pith_sweep_result *result);
PITH_API void pith_sweep_result_free(pith_sweep_result *result);

#ifdef __cplusplus
}
#endif
#endif
