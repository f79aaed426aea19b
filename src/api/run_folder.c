#include "api/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cluster.h"
#include "base/file.h"
#include "base/numbers.h"
#include "data/fold_index.h"
#include "train/settings.h"
#include "train/state.h"

/* The state goes first, so that a folder that is half cleared cannot be resumed from it. */
static const char *const run_files[] = {
    STATE_FILE,    "model.safetensors", "config.json",
    REPORT_FILE,   METRICS_FILE,        "split.json",
    SETTINGS_FILE, PREDICTIONS_FILE,    FOLDS_FOLDER "/" FOLD_INDEX_FILE,
};

static bool holds(const RunFolder *folder, const char *name) {
    return faccessat(folder->lock, name, F_OK, 0) == 0;
}

static bool is_same_folder(const RunFolder *folder, const char *path) {
    struct stat own, other;
    return path && fstat(folder->lock, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

/* A killed run leaves the file that it was writing. */
static void remove_partial_files(const RunFolder *folder) {
    DIR *listing = opendir(folder->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        for (size_t i = 0; i < COUNT_OF(run_files); i++) {
            size_t length = strlen(run_files[i]);
            if (strncmp(entry->d_name, run_files[i], length) == 0 &&
                fnmatch(PARTIAL_FILE_PATTERN, entry->d_name + length, 0) == 0)
                unlinkat(folder->lock, entry->d_name, 0);
        }
    if (listing)
        closedir(listing);
}

static pith_status lock(const char *path, RunFolder *folder) {
    bool existed = is_folder(path);
    TRY(folder_create(path));
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(path, "open");
    *folder = (RunFolder){path, descriptor, .created = !existed};
    /* Some network file systems have no locks; that is no reason not to train. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        folder->created = false;
        return FAIL(PITH_IO_ERROR, "%s: another run is writing to it; choose another --out", path);
    }
    return access(path, W_OK) == 0 ? PITH_OK : fail_errno(path, "write");
}

static pith_status claim(const pith_train_options *options, RunFolder *folder) {
    if (options->resume && options->overwrite)
        return FAIL(PITH_BAD_OPTION, "give either --resume or --overwrite");
    TRY(lock(options->out, folder));
    if (is_same_folder(folder, options->model.from))
        return FAIL(PITH_BAD_OPTION,
                    "%s: the run would replace the model that it starts from; "
                    "choose another --out",
                    folder->path);
    remove_partial_files(folder);
    folder->has_settings = options->resume && holds(folder, SETTINGS_FILE);
    folder->has_state = folder->has_settings && holds(folder, STATE_FILE);
    if (options->overwrite || folder->has_settings)
        return PITH_OK;
    if (holds(folder, SETTINGS_FILE))
        return FAIL(PITH_BAD_INPUT,
                    "%s: it holds a run already; give --resume to go on with it, "
                    "--overwrite to replace it, or another --out",
                    folder->path);
    for (size_t i = 0; i < COUNT_OF(run_files); i++)
        if (holds(folder, run_files[i]))
            return FAIL(PITH_BAD_INPUT,
                        "%s/%s: the run would replace it; give --overwrite, or "
                        "another --out",
                        folder->path, run_files[i]);
    return PITH_OK;
}

pith_status run_folder_claim(const pith_train_options *options, pith_cluster *cluster,
                             RunFolder *folder) {
    if (cluster_rank(cluster) == 0)
        TRY(claim(options, folder));
    bool found[] = {folder->has_settings, folder->has_state};
    TRY(cluster_broadcast(cluster, found, sizeof found));
    folder->has_settings = found[0];
    folder->has_state = found[1];
    return PITH_OK;
}

pith_status run_folder_clear_figures(const RunFolder *folder) {
    Path path;
    TRY(path_format(&path, "%s/" FIGURES_FOLDER, folder->path));
    DIR *listing = opendir(path.text);
    if (!listing)
        return PITH_OK;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch("*.@(svg|png)?(" PARTIAL_FILE_PATTERN ")", entry->d_name, FNM_EXTMATCH) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(path.text);
    return PITH_OK;
}

static pith_status clear_folds(const RunFolder *folder) {
    for (int number = 1; number <= MAX_FOLDS; number++) {
        Path path;
        TRY(fold_folder(folder->path, number, &path));
        if (!is_folder(path.text))
            continue;
        RunFolder fold = {0};
        pith_status status = lock(path.text, &fold);
        if (status == PITH_OK) {
            remove_partial_files(&fold);
            status = run_folder_clear(&fold);
        }
        fold.created = true; /* so that it goes once it is empty */
        run_folder_release(&fold);
        TRY(status);
    }
    return PITH_OK;
}

pith_status run_folder_clear(const RunFolder *folder) {
    if (holds(folder, FOLDS_FOLDER "/" FOLD_INDEX_FILE))
        TRY(clear_folds(folder));
    for (size_t i = 0; i < COUNT_OF(run_files); i++)
        if (unlinkat(folder->lock, run_files[i], 0) != 0 && errno != ENOENT && errno != ENOTDIR)
            return fail_errno(folder->path, "remove the earlier run");
    unlinkat(folder->lock, FOLDS_FOLDER, AT_REMOVEDIR); /* if that has emptied it */
    return run_folder_clear_figures(folder);
}

void run_folder_release(RunFolder *folder) {
    if (!folder->path)
        return;
    if (folder->created)
        rmdir(folder->path); /* which fails, as it should, once there is anything in it */
    close(folder->lock);
    *folder = (RunFolder){0};
}
