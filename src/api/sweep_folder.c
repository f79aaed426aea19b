/* What a sweep keeps in its folder: its plan, a record of each run, and the locks. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>
#include <xxhash.h>

#include "api/sweep.h"
#include "base/cluster.h"
#include "train/fields.h"

#define LOCKS_FILE "locks"
#define TRIAL_PATTERN "round[0-9]-setting[0-9]*-seed[0-9]*"

enum { FORMAT_VERSION = 1 };

static const Field record_fields[] = {
    {"error", FIELD_TEXT, .offset = offsetof(pith_sweep_run, error)},
    {"test_accuracy", FIELD_REAL, .offset = offsetof(pith_sweep_run, test_accuracy)},
    {"connection_ratio", FIELD_REAL, .offset = offsetof(pith_sweep_run, connection_ratio)},
    {"seconds", FIELD_REAL, .offset = offsetof(pith_sweep_run, seconds)},
    {0},
};

/* By content, so that the data may lie elsewhere on another machine. */
static json_int_t hash_of_split(const Dataset *dataset) {
    uint64_t hash = 0;
    for (Part part = 0; part < PART_COUNT; part++) {
        for (int i = 0; i < dataset->parts[part].count; i++) {
            const Sample *sample = &dataset->parts[part].items[i];
            const uint64_t words[] = {hash, sample->hash, (uint64_t)sample->label, part};
            hash = XXH3_64bits(words, sizeof words);
        }
    }
    return (json_int_t)(hash >> 11);
}

static json_t *plan_json(const Sweep *sweep) {
    json_t *variants = json_array();
    for (int variant = 0; variant < sweep->options->variant_count; variant++)
        variants = json_push(variants, settings_to_json(&sweep->variants[variant]));
    return json_pack("{si sI si si si sb sb so}", "format_version", FORMAT_VERSION, "data",
                     hash_of_split(&sweep->dataset), "grid", sweep->options->grid, "seeds",
                     sweep->seeds, "rounds", sweep->round_count, "test-all",
                     sweep->options->test_all, "test-curves", sweep->options->test_curves,
                     "options", variants);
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
    pith_status status = plan ? compare_plans(sweep->options->out, plan, stored)
                              : FAIL(PITH_NO_MEMORY, "out of memory");
    json_decref(plan);
    json_decref(stored);
    return status;
}

pith_status sweep_remove_run(const char *path) {
    TRY(run_files_remove(path));
    rmdir(path);
    return PITH_OK;
}

static pith_status remove_trial(const char *runs, const char *name) {
    Path path;
    TRY(path_format(&path, "%s/%s", runs, name));
    if (is_folder(path.text))
        return sweep_remove_run(path.text);
    return unlink(path.text) == 0 ? PITH_OK : fail_errno(path.text, "remove");
}

static bool lock_bytes(const Sweep *sweep, short type, int first, int count) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    /* Some network file systems have no locks; --shard keeps processes apart there. */
    return fcntl(sweep->locks, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool sweep_lock(const Sweep *sweep, int id) {
    return lock_bytes(sweep, F_WRLCK, id, 1);
}

void sweep_unlock(const Sweep *sweep, int id) {
    lock_bytes(sweep, F_UNLCK, id, 1);
}

/* Removes what a sweep wrote, and nothing else. */
static pith_status clear(const Sweep *sweep, const char *runs) {
    if (!lock_bytes(sweep, F_WRLCK, 0, 0))
        return FAIL(PITH_IO_ERROR,
                    "%s: another process is at work in it; leave out --overwrite to join it",
                    sweep->options->out);
    Path best;
    TRY(path_format(&best, "%s/" BEST_FOLDER, sweep->options->out));
    pith_status status = sweep_remove_run(best.text);
    DIR *listing = opendir(runs);
    for (const struct dirent *entry; status == PITH_OK && listing && (entry = readdir(listing));)
        if (fnmatch(TRIAL_PATTERN, entry->d_name, 0) == 0)
            status = remove_trial(runs, entry->d_name);
    if (listing)
        closedir(listing);
    lock_bytes(sweep, F_UNLCK, 0, 0);
    return status;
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

pith_status sweep_claim_folder(Sweep *sweep) {
    const pith_sweep_options *options = sweep->options;
    bool replaces = options->overwrite && cluster_rank(sweep->cluster) == 0;
    Path plan, runs, locks;
    TRY(path_format(&plan, "%s/" PLAN_FILE, options->out));
    TRY(path_format(&runs, "%s/" RUNS_FOLDER, options->out));
    TRY(path_format(&locks, "%s/" LOCKS_FILE, runs.text));
    if (!options->overwrite)
        TRY(is_file(plan.text) ? check_plan(sweep, plan.text)
                               : check_is_free(options->out, plan.text));
    if (options->dry_run)
        return PITH_OK;
    TRY(folder_create(runs.text));
    sweep->locks = open(locks.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (sweep->locks < 0)
        return fail_errno(locks.text, "write");
    if (replaces)
        TRY(clear(sweep, runs.text));
    if (replaces || (!options->overwrite && !is_file(plan.text)))
        TRY(json_write(plan.text, plan_json(sweep)));
    return cluster_meet(sweep->cluster);
}

pith_status trial_path(const Sweep *sweep, const Trial *trial, const char *ending, Path *path) {
    return path_format(path, "%s/" RUNS_FOLDER "/round%d-setting%d-seed%llu%s", sweep->options->out,
                       trial->record.round, trial->setting + 1,
                       (unsigned long long)trial->record.seed, ending);
}

pith_status trial_write(const Sweep *sweep, const Trial *trial, const pith_sweep_run *record) {
    Path path;
    TRY(trial_path(sweep, trial, ".json", &path));
    json_t *history = json_array();
    for (int i = 0; i < record->history_count; i++)
        history = json_push(history, fields_to_json(EPOCH_FIELDS, &record->history[i]));
    return json_write(path.text,
                      json_pack("{so so so}", "setting", json_from_text(record->setting), "result",
                                fields_to_json(record_fields, record), "history", history));
}

static pith_status take_record(Arena *arena, const char *path, const json_t *stored,
                               pith_sweep_run *record) {
    const json_t *list = json_object_get(stored, "history");
    pith_epoch *history;
    record->history_count = (int)json_array_size(list);
    record->test_accuracy = record->connection_ratio = record->seconds =
        0; /* as the file leaves out */
    TRY_NEW(arena, history, record->history_count);
    TRY(fields_from_json(arena, record_fields, json_object_get(stored, "result"), path, record));
    for (int i = 0; i < record->history_count; i++) {
        TRY(fields_from_json(arena, EPOCH_FIELDS, json_array_get(list, (size_t)i), path,
                             &history[i]));
        record->best = history[i].best ? &history[i] : record->best;
    }
    record->history = history;
    if (!record->best == !record->error)
        return FAIL(PITH_BAD_INPUT, "%s: not the record of a run; remove it, to run that one again",
                    path);
    return PITH_OK;
}

pith_status trial_read(Sweep *sweep, Trial *trial) {
    Path path;
    json_t *stored;
    TRY(trial_path(sweep, trial, ".json", &path));
    if (trial->done || !is_file(path.text) ||
        (sweep->options->dry_run && sweep->options->overwrite))
        return PITH_OK;
    TRY(json_read(path.text, &stored));
    pith_status status = take_record(&sweep->arena, path.text, stored, &trial->record);
    json_decref(stored);
    trial->done = status == PITH_OK;
    return status;
}
