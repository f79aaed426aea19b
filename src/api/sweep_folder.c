/* What a sweep keeps in its folder: its plan, the locks, and the sweep that it replaces. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "api/sweep.h"
#include "base/cluster.h"

#define LOCKS_FILE "locks"
#define TRIAL_PATTERN "round[0-9]-setting[0-9]*-seed[0-9]*"
#define OWN_FILES(ending) PLAN_FILE ending "|" REPORT_FILE ending "|" RUNS_FILE ending

/* With --overwrite, the earlier sweep's files wait here until the new one has its best model. While
 * this folder exists, the model in BEST_FOLDER is the earlier one's. */
#define EARLIER_FOLDER "earlier.partial"

enum { FORMAT_VERSION = 1 };

static json_t *plan_json(const Sweep *sweep) {
    json_t *variants = json_array();
    for (int variant = 0; variant < sweep->options->variant_count; variant++)
        variants = json_push(variants, settings_to_json(&sweep->variants[variant]));
    return json_pack("{si sI si si si sb sb so}", "format_version", FORMAT_VERSION, "data",
                     (json_int_t)(dataset_hash(&sweep->dataset) >> 11), "grid",
                     sweep->options->grid, "seeds", sweep->seeds, "rounds", sweep->round_count,
                     "test-all", sweep->options->test_all, "test-curves",
                     sweep->options->test_curves, "options", variants);
}

static pith_status compare_plans(const char *out, json_t *plan, const json_t *stored) {
    const char *name;
    json_t *value;
    json_object_foreach(plan, name, value) {
        if (!json_equal(value, json_object_get(stored, name)))
            return FAIL(PITH_BAD_INPUT,
                        "%s: it holds a sweep with other %s; give the same command to go on with "
                        "it, --overwrite to replace it, or another --out",
                        out, name);
    }
    return PITH_OK;
}

static pith_status check_plan(const Sweep *sweep, const char *path) {
    json_t *stored, *plan;
    TRY(json_read(path, &stored));
    plan = plan_json(sweep);
    pith_status status = plan ? compare_plans(sweep->options->out, plan, stored) : FAIL_NO_MEMORY();
    json_decref(plan);
    json_decref(stored);
    return status;
}

/* A sweep's locks guard its runs, so a run's own lock can only be one that a kill has left. */
pith_status sweep_remove_run(const char *path) {
    remove_if_link(path);
    TRY(run_files_remove(path));
    TRY(files_remove(path, LOCK_FILE));
    rmdir(path);
    return PITH_OK;
}

static bool lock_byte(const Sweep *sweep, int command, short type, int id) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = id, .l_len = 1};
    /* Some network file systems have no locks; --shard keeps processes apart there. */
    return fcntl(sweep->locks, command, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool sweep_lock(const Sweep *sweep, int id) {
    return lock_byte(sweep, F_OFD_SETLK, F_WRLCK, id);
}

void sweep_unlock(const Sweep *sweep, int id) {
    lock_byte(sweep, F_OFD_SETLK, F_UNLCK, id);
}

/* Moves a file into `folder` or, if that is NULL, removes it. An unfinished run is removed. */
static pith_status put_away(const void *folder, const char *path, const char *name) {
    if (is_folder(path))
        return sweep_remove_run(path);
    if (!folder)
        return file_remove(path);
    Path target;
    TRY(path_format(&target, "%s/%s", (const char *)folder, name));
    return rename(path, target.text) == 0 ? PITH_OK : fail_errno(path, "move");
}

/* The plan goes last. Once it has gone, what is here is a replacement that is being given up. */
static pith_status set_aside(const char *out, const char *runs) {
    Path earlier, best;
    TRY(path_format(&earlier, "%s/" EARLIER_FOLDER, out));
    TRY(path_format(&best, "%s/" BEST_FOLDER, out));
    remove_if_link(earlier.text);
    TRY(folder_create(earlier.text));
    const char *to = folder_holds(earlier.text, PLAN_FILE) ? NULL : earlier.text;
    TRY(run_folder_drop_replacement(best.text));
    TRY(folder_visit(runs, TRIAL_PATTERN, put_away, to));
    TRY(folder_visit(out, REPORT_FILE "|" RUNS_FILE, put_away, to));
    return to ? folder_visit(out, PLAN_FILE, put_away, to) : PITH_OK;
}

bool sweep_replaces_best(const Sweep *sweep) {
    return folder_holds(sweep->options->out, EARLIER_FOLDER);
}

static pith_status remove_if_run(const void *context, const char *path, const char *name) {
    return is_folder(path) ? sweep_remove_run(path) : PITH_OK;
}

pith_status sweep_tidy(const Sweep *sweep) {
    Path runs, earlier;
    TRY(path_format(&runs, "%s/" RUNS_FOLDER, sweep->options->out));
    TRY(path_format(&earlier, "%s/" EARLIER_FOLDER, sweep->options->out));
    TRY(folder_visit(runs.text, TRIAL_PATTERN, remove_if_run, NULL));
    remove_if_link(earlier.text);
    TRY(files_remove(earlier.text, TRIAL_PATTERN "|" OWN_FILES("")));
    rmdir(earlier.text);
    return PITH_OK;
}

/* Another process may be starting too: its plan comes before any of its other files. */
static pith_status check_is_free(const char *out, const char *plan) {
    const char *const names[] = {REPORT_FILE, RUNS_FILE, BEST_FOLDER};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Path path;
        TRY(path_format(&path, "%s/%s", out, names[i]));
        if (access(path.text, F_OK) == 0 && !is_file(plan))
            return FAIL(PITH_BAD_INPUT,
                        "%s: the sweep would replace it; give --overwrite, or another --out",
                        path.text);
    }
    return PITH_OK;
}

static pith_status check_folder(const Sweep *sweep, const char *plan) {
    if (sweep->options->overwrite)
        return PITH_OK;
    return is_file(plan) ? check_plan(sweep, plan) : check_is_free(sweep->options->out, plan);
}

/* One process at a time is here, so of two sweeps that start together the second finds the first.
 */
static pith_status enter(const Sweep *sweep, const char *plan, const char *runs) {
    const char *out = sweep->options->out;
    const bool replaces = sweep->options->overwrite;
    TRY(check_folder(sweep, plan));
    if (sweep_lock(sweep, PRESENCE_LOCK)) { /* alone, so what is half written was left by a kill */
        TRY(files_remove(out, OWN_FILES(PARTIAL_FILE_PATTERN)));
        TRY(run_files_remove_partial_figures(out));
        TRY(files_remove(runs, TRIAL_PATTERN PARTIAL_FILE_PATTERN));
    } else if (replaces) {
        return FAIL(PITH_IO_ERROR,
                    "%s: another process is at work in it; leave out --overwrite to join it", out);
    }
    if (replaces)
        TRY(set_aside(out, runs));
    return replaces || !is_file(plan) ? json_write(plan, plan_json(sweep)) : PITH_OK;
}

pith_status sweep_claim_folder(Sweep *sweep) {
    Path plan, runs, locks;
    TRY(path_format(&plan, "%s/" PLAN_FILE, sweep->options->out));
    TRY(path_format(&runs, "%s/" RUNS_FOLDER, sweep->options->out));
    TRY(path_format(&locks, "%s/" LOCKS_FILE, runs.text));
    TRY(check_folder(sweep, plan.text));
    if (sweep->options->dry_run)
        return PITH_OK;
    TRY(folder_create(runs.text));
    sweep->locks = open(locks.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (sweep->locks < 0)
        return fail_errno(locks.text, "write");
    if (cluster_rank(sweep->cluster) == 0) { /* which stands for the others */
        lock_byte(sweep, F_OFD_SETLKW, F_WRLCK, ENTRY_LOCK);
        TRY(enter(sweep, plan.text, runs.text));
        lock_byte(sweep, F_OFD_SETLK, F_RDLCK, PRESENCE_LOCK);
        sweep_unlock(sweep, ENTRY_LOCK);
    }
    return cluster_meet(sweep->cluster);
}
