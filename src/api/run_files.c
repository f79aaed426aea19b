#include "api/run_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder_lock.h"
#include "base/numbers.h"
#include "data/dataset.h"
#include "data/fold_index.h"
#include "data/split_file.h"
#include "model/source.h"
#include "train/restart.h"
#include "train/settings.h"
#include "train/state.h"

#define FOLD_INDEX_PATH (FOLDS_FOLDER "/" FOLD_INDEX_FILE)

/* The state goes first, so that a folder that is half cleared cannot be resumed from it. */
static const char *const run_files[] = {
    STATE_FILE, WEIGHTS_FILE,  CONFIG_FILE,      REPORT_FILE, METRICS_FILE,
    SPLIT_FILE, SETTINGS_FILE, PREDICTIONS_FILE, CORES_FILE,  FOLD_INDEX_PATH,
};

bool folder_holds(const char *folder, const char *name) {
    Path path;
    return path_format(&path, "%s/%s", folder, name) == PITH_OK && access(path.text, F_OK) == 0;
}

const char *run_files_find(const char *folder) {
    for (size_t i = 0; i < COUNT_OF(run_files); i++)
        if (folder_holds(folder, run_files[i]))
            return run_files[i];
    return NULL;
}

bool run_files_include(const char *path) {
    Path folder;
    char *slash = realpath(path, folder.text) ? strrchr(folder.text, '/') : NULL;
    if (!slash)
        return false;
    *slash = '\0';
    for (size_t i = 0; i < COUNT_OF(run_files); i++)
        if (strcmp(slash + 1, run_files[i]) == 0)
            return folder_holds(folder.text, SPLIT_FILE);
    return false;
}

static void remove_matching(const char *folder, const char *start, const char *pattern) {
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strncmp(entry->d_name, start, strlen(start)) == 0 &&
            fnmatch(pattern, entry->d_name + strlen(start), FNM_EXTMATCH) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
}

void run_files_remove_partial(const char *folder) {
    for (size_t i = 0; i < COUNT_OF(run_files); i++)
        remove_matching(folder, run_files[i], PARTIAL_FILE_PATTERN);
}

/* A run that came from elsewhere may hold a link in a folder's place. Only the link goes, not the
 * files that it leads to. */
static void remove_if_link(const char *path) {
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
        unlink(path);
}

pith_status run_files_remove_figures(const char *folder) {
    Path path;
    TRY(path_format(&path, "%s/" FIGURES_FOLDER, folder));
    remove_if_link(path.text);
    remove_matching(path.text, "", "*.@(svg|png)?(" PARTIAL_FILE_PATTERN ")");
    rmdir(path.text); /* if that has emptied it, here and below */
    return PITH_OK;
}

static pith_status remove_fold(const char *folder, int number) {
    Path path;
    FolderLock lock = {0};
    TRY(fold_folder(folder, number, &path));
    remove_if_link(path.text);
    if (!is_folder(path.text))
        return PITH_OK;
    TRY(folder_lock(path.text, &lock));
    pith_status status = run_files_remove(path.text);
    folder_unlock(&lock);
    rmdir(path.text);
    return status;
}

pith_status run_files_remove(const char *folder) {
    Path path;
    TRY(path_format(&path, "%s/" FOLDS_FOLDER, folder));
    remove_if_link(path.text);
    for (int number = 1; number <= MAX_FOLDS && folder_holds(folder, FOLD_INDEX_PATH); number++)
        TRY(remove_fold(folder, number));
    for (size_t i = 0; i < COUNT_OF(run_files); i++) {
        TRY(path_format(&path, "%s/%s", folder, run_files[i]));
        if (unlink(path.text) != 0 && errno != ENOENT && errno != ENOTDIR)
            return fail_errno(path.text, "remove");
    }
    run_files_remove_partial(folder);
    TRY(path_format(&path, "%s/" FOLDS_FOLDER, folder));
    rmdir(path.text);
    return run_files_remove_figures(folder);
}
