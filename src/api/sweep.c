/* A whole sweep: plan, take the runs that are free, round by round, then choose, test and report.
 */
#include "api/sweep.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/cluster.h"
#include "base/monitor.h"
#include "report/sweep_report.h"

static pith_status check_options(Sweep *sweep) {
    const pith_sweep_options *options = sweep->options;
    if (options->variant_count < 1 || !options->out || options->grid < 0 || options->seeds < 0)
        return FAIL(PITH_BAD_OPTION, "a sweep needs a variant and a folder, and no negative count");
    if (options->shards < 0 || options->shard < 0 || options->shard >= MAX(options->shards, 1))
        return FAIL(PITH_BAD_OPTION, "--shard %d/%d: give I/N with I from 0 to N - 1",
                    options->shard, options->shards);
    if (options->shards > 1 && options->overwrite)
        return FAIL(PITH_BAD_OPTION,
                    "--overwrite would remove the other shards' runs; remove %s first",
                    options->out);
    int ranks = cluster_size(sweep->cluster), shards = MAX(options->shards, 1);
    sweep->seeds = MAX(options->seeds, 1);
    sweep->shards = ranks * shards;
    sweep->shard = options->shard + shards * cluster_rank(sweep->cluster);
    return PITH_OK;
}

static bool is_out_of_time(const Sweep *sweep) {
    return sweep->options->time_limit > 0 &&
           seconds_now() >= sweep->began + sweep->options->time_limit;
}

static pith_status read_round(Sweep *sweep, Round *round, int *left) {
    *left = 0;
    for (int i = 0; i < round->count; i++) {
        TRY(trial_read(sweep, &round->trials[i]));
        *left += !round->trials[i].done;
    }
    return PITH_OK;
}

static pith_status read_earlier_runs(Sweep *sweep) {
    for (int round = 0, left = 0; round < sweep->round_count && left == 0; round++) {
        if (round > 0)
            TRY(sweep_begin_round(sweep, round));
        TRY(read_round(sweep, &sweep->rounds[round], &left));
        for (int i = 0; i < sweep->rounds[round].count; i++)
            sweep->rounds[round].trials[i].record.earlier = sweep->rounds[round].trials[i].done;
    }
    return PITH_OK;
}

static void tell(const Sweep *sweep, Trial *trial) {
    if (!trial->told && sweep->options->on_run)
        sweep->options->on_run(sweep->runtime.monitor.user, &trial->record);
    trial->told = true;
}

/* Of this process or, since one rank speaks for all, of its cluster. */
static void tell_of_share(const Sweep *sweep, Round *round, bool undone_too) {
    for (int i = sweep->options->shard; round->trials && i < round->count;
         i += MAX(sweep->options->shards, 1))
        if (undone_too || round->trials[i].record.earlier ||
            (sweep->cluster && round->trials[i].done))
            tell(sweep, &round->trials[i]);
}

static pith_status run_if_free(Sweep *sweep, const Round *round, int index) {
    Trial *trial = &round->trials[index];
    if (trial->done || !sweep_lock(sweep, round->first_id + index))
        return PITH_OK;
    pith_status status = trial_read(sweep, trial); /* another process may have finished it */
    if (status == PITH_OK && !trial->done) {
        status = trial_run(sweep, trial, round->share);
        if (trial->done)
            tell(sweep, trial);
    }
    sweep_unlock(sweep, round->first_id + index);
    return status;
}

/* The next round depends on all of this one, so other processes are waited for; but not after the
 * last. */
static pith_status run_round(Sweep *sweep, Round *round, bool *incomplete) {
    for (int left;; sleep(1)) {
        for (int i = sweep->shard; i < round->count && !is_out_of_time(sweep); i += sweep->shards)
            TRY(run_if_free(sweep, round, i));
        TRY(cluster_meet(sweep->cluster));
        TRY(read_round(sweep, round, &left));
        tell_of_share(sweep, round, false);
        bool stops = left == 0 || round == last_round(sweep) || is_out_of_time(sweep);
        *incomplete = left > 0;
        TRY(cluster_any(sweep->cluster, &stops));
        if (stops)
            return cluster_any(sweep->cluster, incomplete);
        TRY(monitor_progress(&sweep->runtime.monitor,
                             (pith_progress){"waiting for other processes", "runs",
                                             round->count - left, .total = round->count}));
    }
}

static pith_status write_report(Sweep *sweep, pith_sweep_result *result) {
    pith_sweep_run *runs;
    int *setting_of, count = 0;
    TRY_NEW(&sweep->arena, runs, result->plan.runs);
    TRY_NEW(&sweep->arena, setting_of, result->plan.runs);
    for (const Round *round = sweep->rounds; round <= last_round(sweep) && round->trials; round++) {
        for (const Trial *trial = round->trials; trial < round->trials + round->count; trial++) {
            if (trial->done) {
                setting_of[count] = trial->setting;
                runs[count++] = trial->record;
                result->failed += trial->record.error != NULL;
            }
        }
    }
    SweepReport report = {sweep->options, result, runs, setting_of, count};
    Path page, table;
    TRY(path_format(&page, "%s/" REPORT_FILE, sweep->options->out));
    TRY(path_format(&table, "%s/" RUNS_FILE, sweep->options->out));
    TRY(sweep_report_write_runs(&report, table.text));
    return sweep_report_write(&report, page.text);
}

static pith_status conclude(Sweep *sweep, pith_sweep_result *result) {
    TRY(sweep_cost(sweep, false, &result->plan));
    TRY(sweep_summarise(sweep, &result->ranking));
    if (result->plan.runs_left == 0) {
        if (!sweep_lock(sweep, WINNER_LOCK))
            return PITH_OK;
        const Trial *winner = sweep_winner(sweep);
        if (!winner)
            return FAIL(PITH_BAD_INPUT, "every run failed; the first, as %s",
                        last_round(sweep)->trials->record.error);
        TRY(trial_keep(sweep, winner, &result->best));
        if (result->best.finished)
            TRY(sweep_tidy(sweep));
        result->winner = result->best.finished ? winner->setting : -1;
        result->winner_seed = winner->record.seed;
    }
    return write_report(sweep, result);
}

static pith_status run_sweep(Sweep *sweep, pith_sweep_result *result) {
    const pith_sweep_options *options = sweep->options;
    TRY(check_options(sweep));
    TRY(sweep_plan(sweep));
    result->settings = sweep->settings;
    TRY(sweep_claim_folder(sweep));
    TRY(read_earlier_runs(sweep));
    TRY(sweep_cost(sweep, true, &result->plan));
    if (options->on_plan)
        options->on_plan(sweep->runtime.monitor.user, &result->plan);
    for (Round *round = sweep->rounds; round <= last_round(sweep); round++)
        tell_of_share(sweep, round, options->dry_run);
    if (options->dry_run)
        return sweep_summarise(sweep, &result->ranking);
    bool incomplete = false;
    for (int round = 0; round < sweep->round_count && !incomplete; round++) {
        if (!sweep->rounds[round].trials)
            TRY(sweep_begin_round(sweep, round));
        TRY(run_round(sweep, &sweep->rounds[round], &incomplete));
    }
    return cluster_rank(sweep->cluster) == 0 ? conclude(sweep, result) : PITH_OK;
}

pith_status pith_sweep(const pith_sweep_options *options, const pith_runtime *runtime,
                       pith_sweep_result *result) {
    *result = (pith_sweep_result){.winner = -1, .memory = calloc(1, sizeof(Arena))};
    Sweep sweep = {options,          *runtime,
                   runtime->cluster, .began = seconds_now(),
                   .locks = -1,      .kept = result->memory};
    sweep.runtime.cluster = NULL;
    pith_status status = sweep.kept ? run_sweep(&sweep, result) : FAIL_NO_MEMORY();
    status = cluster_agree(runtime->cluster, status);
    result->seconds = seconds_now() - sweep.began;
    if (status != PITH_OK)
        pith_sweep_result_free(result);
    if (sweep.locks >= 0)
        close(sweep.locks);
    dataset_close(&sweep.dataset);
    backend_close(sweep.backend);
    arena_free(&sweep.arena);
    return status;
}

void pith_sweep_result_free(pith_sweep_result *result) {
    pith_train_result_free(&result->best);
    if (result->memory)
        arena_free(result->memory);
    free(result->memory);
    *result = (pith_sweep_result){.winner = -1};
}
