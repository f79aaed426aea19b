#include "api/run_folder.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cluster.h"
#include "train/settings.h"
#include "train/state.h"

/* A replacement gets the second name before it moves up, so a move that is cut short can be told
 * from a run that is, and completed. */
#define REPLACEMENT_FOLDER "replacement.partial"
#define MOVING_FOLDER "replacement.moving"

static pith_status merge(const char *from, const char *to);

static pith_status move_entry(const char *from, const char *to, const char *name) {
    Path source, target;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return PITH_OK;
    TRY(path_format(&source, "%s/%s", from, name));
    TRY(path_format(&target, "%s/%s", to, name));
    if (rename(source.text, target.text) == 0)
        return PITH_OK;
    return is_folder(source.text) && is_folder(target.text) ? merge(source.text, target.text)
                                                            : fail_errno(target.text, "replace");
}

/* Moves all that one folder holds into another, and removes it. */
static pith_status merge(const char *from, const char *to) {
    DIR *listing = opendir(from);
    if (!listing)
        return fail_errno(from, "open");
    pith_status status = PITH_OK;
    for (const struct dirent *entry; status == PITH_OK && (entry = readdir(listing));)
        status = move_entry(from, to, entry->d_name);
    closedir(listing);
    rmdir(from);
    return status;
}

static pith_status complete_move(const char *out) {
    Path moving;
    TRY(path_format(&moving, "%s/" MOVING_FOLDER, out));
    return is_folder(moving.text) ? merge(moving.text, out) : PITH_OK;
}

static pith_status check_is_free(const RunFolder *folder) {
    const char *out = folder->out, *file = run_files_find(out);
    if (folder_holds(out, SETTINGS_FILE) || folder_holds(folder->replacement.text, SETTINGS_FILE))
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
    run_files_remove_partial(out);
    run_files_remove_partial(replacement);

    folder->replaces = options->overwrite
                           ? run_files_find(out) != NULL
                           : options->resume && folder_holds(replacement, SETTINGS_FILE);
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
    TRY(run_files_remove(folder->replacement.text));
    rmdir(folder->replacement.text);
    return folder_create(folder->path);
}

pith_status run_folder_publish(const RunFolder *folder) {
    if (!folder->replaces)
        return PITH_OK;
    Path moving;
    TRY(path_format(&moving, "%s/" MOVING_FOLDER, folder->out));
    TRY(folder_lock_check(&folder->lock));
    TRY(run_files_remove(folder->out));
    if (rename(folder->path, moving.text) != 0)
        return fail_errno(folder->path, "move");
    return complete_move(folder->out);
}

void run_folder_release(RunFolder *folder) {
    folder_unlock(&folder->lock);
    if (folder->created)
        rmdir(folder->out); /* which fails, as it should, once there is anything in it */
    *folder = (RunFolder){0};
}
