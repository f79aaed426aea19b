/* Which files of a folder are a run's. All others are the user's, and stay. */
#ifndef PITH_API_RUN_FILES_H
#define PITH_API_RUN_FILES_H

#include "base/entries.h"
#include "data/own_output.h"

#define METRICS_FILE "metrics.csv"
#define PREDICTIONS_FILE "predictions.csv"

bool folder_holds(const char *folder, const char *name);

/* The name of one that the folder holds, or NULL. */
const char *run_files_find(const char *folder);

/* Whether `path` leads to one that a run has written, in whichever folder. */
bool run_files_include(const char *path);

/* A killed run leaves the file that it was writing. */
pith_status run_files_remove_partial(const char *folder);
pith_status run_files_remove_partial_figures(const char *folder);

pith_status run_files_remove(const char *folder);
pith_status run_files_remove_figures(const char *folder);

/* Leaves the three files that prediction and evaluation read, which every run replaces. */
pith_status run_files_remove_all_but_model(const char *folder);

#endif
