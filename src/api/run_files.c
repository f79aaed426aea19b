#include "api/run_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder_lock.h"
#include "base/numbers.h"
#include "base/pattern.h"
#include "data/dataset.h"
#include "data/fold_index.h"
#include "data/split_file.h"
#include "model/source.h"
#include "train/restart.h"
#include "train/settings.h"
#include "train/state.h"

#define FOLD_INDEX_PATH (FOLDS_FOLDER "/" FOLD_INDEX_FILE)
#define FIGURE_FILES(ending) "*.svg" ending "|*.png" ending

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

static pith_status remove_if_of_run(const void *context, const char *path, const char *name) {
    for (size_t i = 0; i < COUNT_OF(run_files); i++) {
        const size_t length = strlen(run_files[i]);
        if (strncmp(name, run_files[i], length) == 0 &&
            pattern_matches(PARTIAL_FILE_PATTERN, name + length))
            return file_remove(path);
    }
    return PITH_OK;
}

pith_status run_files_remove_partial(const char *folder) {
    Path folds;
    TRY(path_format(&folds, "%s/" FOLDS_FOLDER, folder));
    TRY(files_remove(folds.text, FOLD_INDEX_FILE PARTIAL_FILE_PATTERN));
    return folder_visit(folder, "*" PARTIAL_FILE_PATTERN, remove_if_of_run, NULL);
}

static pith_status remove_figures(const char *folder, const char *patterns) {
    Path path;
    TRY(path_format(&path, "%s/" FIGURES_FOLDER, folder));
    remove_if_link(path.text);
    TRY(files_remove(path.text, patterns));
    rmdir(path.text); /* if that has emptied it, here and below */
    return PITH_OK;
}

pith_status run_files_remove_figures(const char *folder) {
    return remove_figures(folder, FIGURE_FILES("") "|" FIGURE_FILES(PARTIAL_FILE_PATTERN));
}

pith_status run_files_remove_partial_figures(const char *folder) {
    return remove_figures(folder, FIGURE_FILES(PARTIAL_FILE_PATTERN));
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

static pith_status remove_run(const char *folder, bool spares_model) {
    Path path;
    TRY(path_format(&path, "%s/" FOLDS_FOLDER, folder));
    remove_if_link(path.text);
    for (int number = 1; number <= MAX_FOLDS && folder_holds(folder, FOLD_INDEX_PATH); number++)
        TRY(remove_fold(folder, number));
    for (size_t i = 0; i < COUNT_OF(run_files); i++) {
        TRY(path_format(&path, "%s/%s", folder, run_files[i]));
        if (!spares_model ||
            !pattern_matches(WEIGHTS_FILE "|" CONFIG_FILE "|" SPLIT_FILE, run_files[i]))
            TRY(file_remove(path.text));
    }
    TRY(run_files_remove_partial(folder));
    TRY(path_format(&path, "%s/" FOLDS_FOLDER, folder));
    rmdir(path.text);
    return run_files_remove_figures(folder);
}

pith_status run_files_remove(const char *folder) {
    return remove_run(folder, false);
}

pith_status run_files_remove_all_but_model(const char *folder) {
    return remove_run(folder, true);
}
