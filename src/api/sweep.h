/* The parts of a sweep. Its whole state is a file for each finished run, so any process can work
 * out what is left, and which settings go on to the next round. */
#ifndef PITH_API_SWEEP_H
#define PITH_API_SWEEP_H

#include "api/run.h"
#include "base/file.h"
#include "pith/sweep.h"

#define PLAN_FILE "sweep.json"
#define RUNS_FOLDER "runs"
#define BEST_FOLDER "best"
#define RUNS_FILE "runs.csv"

enum { MAX_SWEEP_RUNS = 100000, MOST_ROUNDS = 8, KEPT_ONE_IN = 3 };

/* After those of the runs. Every process at work shares the last. */
enum { WINNER_LOCK = 2 * MAX_SWEEP_RUNS, ENTRY_LOCK, PRESENCE_LOCK };

typedef struct {
    int setting;
    bool done, told; /* the caller has heard of it */
    pith_sweep_run record;
} Trial;

typedef struct {
    int settings; /* that take part; known from the start, as is `count` */
    int count, first_id;
    double share;  /* of the epochs */
    Trial *trials; /* seed by seed; NULL until the round before is complete */
} Round;

typedef struct {
    const pith_sweep_options *options;
    pith_runtime runtime; /* of each run: without the cluster */
    pith_cluster *cluster;
    int seeds, shard, shards;
    double began;

    Backend *backend;
    Dataset dataset;
    Settings *variants; /* with what their recipes decide */
    int patches;

    pith_sweep_setting *settings;
    int count;
    Round rounds[MOST_ROUNDS];
    int round_count;

    int locks; /* a file with a byte to lock for each run, or -1 */
    Arena arena;
    Arena *kept; /* for what the result points to */
} Sweep;

static inline Round *last_round(Sweep *sweep) {
    return &sweep->rounds[sweep->round_count - 1];
}

/* Checks the variants, opens the device and the data, and lays out the settings and the rounds. */
pith_status sweep_plan(Sweep *sweep);

void sweep_lay_out_rounds(Sweep *sweep);

/* What a run of this setting is given, with this share of its epochs. */
pith_train_options sweep_run_options(const Sweep *sweep, int setting, double share);

/* Lists the round's trials, once the one before it is complete. */
pith_status sweep_begin_round(Sweep *sweep, int round);

/* Counts what is left, and with `timed` estimates its time. */
pith_status sweep_cost(Sweep *sweep, bool timed, pith_sweep_plan *plan);

/* Makes `out` this sweep's, or fails if it holds another. A dry run only looks. */
pith_status sweep_claim_folder(Sweep *sweep);

/* Whether the best model that is there belongs to the sweep that this one replaces. */
bool sweep_replaces_best(const Sweep *sweep);

/* Once it has its own: removes that sweep, and the folders of runs that kills have left. */
pith_status sweep_tidy(const Sweep *sweep);

/* Removes a run's own files, and then its folder if that is empty. */
pith_status sweep_remove_run(const char *path);

/* False if another process holds it. Locks go with their process. */
bool sweep_lock(const Sweep *sweep, int id);
void sweep_unlock(const Sweep *sweep, int id);

/* The trial's folder while it trains, with "" as `ending`; its record, with ".json". */
pith_status trial_path(const Sweep *sweep, const Trial *trial, const char *ending, Path *path);

/* Takes the trial's record, if there is one. */
pith_status trial_read(Sweep *sweep, Trial *trial);
pith_status trial_write(const Sweep *sweep, const Trial *trial, const pith_sweep_run *record);

/* Trains and records it, unless the time runs out. A setting that cannot train is a record too. */
pith_status trial_run(Sweep *sweep, Trial *trial, double share);

/* Trains the trial again into the best model's folder, and tests it. */
pith_status trial_keep(Sweep *sweep, const Trial *trial, pith_train_result *result);

/* Fills in the settings' figures from the finished runs. */
pith_status sweep_summarise(Sweep *sweep, int **ranking);

/* Whether `a` did better than `b`: by accuracy, then by loss. A failure is worst. */
bool is_better_run(const pith_sweep_run *a, const pith_sweep_run *b);

/* The best run of the setting with the best mean; NULL if all failed. */
const Trial *sweep_winner(Sweep *sweep);

#endif
