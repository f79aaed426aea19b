#include "api/run_folder.h"

#include <unistd.h>

#include "base/cluster.h"
#include "data/split_file.h"
#include "model/source.h"
#include "train/settings.h"
#include "train/state.h"

/* A replacement's name says how far it has come, so whoever claims the folder next can go on from
 * there. The folder holds a model that opens throughout: the weights are replaced by one rename,
 * and carry their own configuration. */
#define REPLACEMENT_FOLDER "replacement.partial" /* it is training */
#define READY_FOLDER "replacement.ready"         /* the earlier run's other files are going */
#define MOVING_FOLDER "replacement.moving"       /* its own are moving up */

static pith_status merge(const char *from, const char *to);

static pith_status move_into(const void *folder, const char *path, const char *name) {
    Path target;
    TRY(path_format(&target, "%s/%s", (const char *)folder, name));
    if (is_folder(path) && is_folder(target.text))
        return merge(path, target.text);
    return rename(path, target.text) == 0 ? PITH_OK : fail_errno(target.text, "replace");
}

/* Moves all that one folder holds into another, the model first, and removes it. */
static pith_status merge(const char *from, const char *to) {
    TRY(folder_visit(from, WEIGHTS_FILE, move_into, to));
    TRY(folder_visit(from, CONFIG_FILE "|" SPLIT_FILE, move_into, to));
    TRY(folder_visit(from, "*", move_into, to));
    rmdir(from);
    return folder_sync(to);
}

static pith_status rename_within(const char *out, const char *name, const char *new_name) {
    Path from, to;
    TRY(path_format(&from, "%s/%s", out, name));
    TRY(path_format(&to, "%s/%s", out, new_name));
    return rename(from.text, to.text) == 0 ? folder_sync(out) : fail_errno(from.text, "move");
}

static pith_status complete_move(const char *out) {
    if (folder_holds(out, READY_FOLDER)) {
        TRY(run_files_remove_all_but_model(out));
        TRY(rename_within(out, READY_FOLDER, MOVING_FOLDER));
    }
    Path moving;
    TRY(path_format(&moving, "%s/" MOVING_FOLDER, out));
    remove_if_link(moving.text);
    return is_folder(moving.text) ? merge(moving.text, out) : PITH_OK;
}

bool run_folder_has_replacement(const char *out) {
    return folder_holds(out, REPLACEMENT_FOLDER "/" SETTINGS_FILE);
}

pith_status run_folder_drop_replacement(const char *out) {
    Path replacement;
    TRY(path_format(&replacement, "%s/" REPLACEMENT_FOLDER, out));
    remove_if_link(replacement.text);
    TRY(run_files_remove(replacement.text));
    rmdir(replacement.text);
    return PITH_OK;
}

static pith_status check_is_free(const RunFolder *folder) {
    const char *out = folder->out, *file = run_files_find(out);
    if (folder_holds(out, SETTINGS_FILE) || run_folder_has_replacement(out))
        return FAIL(PITH_BAD_INPUT,
                    "%s: it holds a run already; give --resume to go on with it, "
                    "--overwrite to replace it, or another --out",
                    out);
    if (file)
        return FAIL(PITH_BAD_INPUT,
                    "%s/%s: the run would replace it; give --overwrite, or another --out", out,
                    file);
    return PITH_OK;
}

static pith_status claim(const pith_train_options *options, RunFolder *folder) {
    const char *out = folder->out, *replacement = folder->replacement.text;
    if (options->resume && options->overwrite)
        return FAIL(PITH_BAD_OPTION, "give either --resume or --overwrite");
    if (is_same_file(out, options->model.from) || is_same_file(replacement, options->model.from))
        return FAIL(PITH_BAD_OPTION,
                    "%s: the run would replace the model that it starts from; "
                    "choose another --out",
                    out);
    bool existed = is_folder(out);
    TRY(folder_create(out));
    TRY(folder_lock(out, &folder->lock));
    folder->created = !existed;
    TRY(complete_move(out));
    TRY(run_files_remove_partial(out));
    TRY(run_files_remove_partial(replacement));

    folder->replaces = options->overwrite ? run_files_find(out) != NULL
                                          : options->resume && run_folder_has_replacement(out);
    const char *path = folder->replaces ? replacement : out;
    folder->has_settings = options->resume && folder_holds(path, SETTINGS_FILE);
    folder->has_state = folder->has_settings && folder_holds(path, STATE_FILE);
    return options->overwrite || folder->has_settings ? PITH_OK : check_is_free(folder);
}

pith_status run_folder_claim(const pith_train_options *options, pith_cluster *cluster,
                             RunFolder *folder) {
    folder->out = options->out;
    TRY(path_format(&folder->replacement, "%s/" REPLACEMENT_FOLDER, folder->out));
    if (cluster_rank(cluster) == 0)
        TRY(claim(options, folder));
    bool found[] = {folder->has_settings, folder->has_state, folder->replaces};
    TRY(cluster_broadcast(cluster, found, sizeof found));
    folder->has_settings = found[0];
    folder->has_state = found[1];
    folder->replaces = found[2];
    folder->path = folder->replaces ? folder->replacement.text : folder->out;
    return PITH_OK;
}

pith_status run_folder_begin(const RunFolder *folder) {
    TRY(folder_lock_check(&folder->lock));
    TRY(run_folder_drop_replacement(folder->out));
    return folder_create(folder->path);
}

pith_status run_folder_publish(const RunFolder *folder) {
    if (!folder->replaces)
        return PITH_OK;
    TRY(folder_lock_check(&folder->lock));
    TRY(rename_within(folder->out, REPLACEMENT_FOLDER, READY_FOLDER));
    return complete_move(folder->out);
}

void run_folder_release(RunFolder *folder) {
    folder_unlock(&folder->lock);
    if (folder->created)
        rmdir(folder->out); /* which fails, as it should, once there is anything in it */
    *folder = (RunFolder){0};
}
