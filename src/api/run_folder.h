/* The folder that a run writes: whose it is, and what is already there. */
#ifndef PITH_API_RUN_FOLDER_H
#define PITH_API_RUN_FOLDER_H

#include "base/error.h"
#include "pith/train.h"

#define REPORT_FILE "report.html"
#define METRICS_FILE "metrics.csv"
#define PREDICTIONS_FILE "predictions.csv"
#define FIGURES_FOLDER "report-figures"

typedef struct {
    const char *path; /* NULL until it is locked */
    int lock;
    bool created;      /* by this call */
    bool has_settings; /* of the run that is to be resumed */
    bool has_state;
} RunFolder;

/* Makes the folder and locks it against other runs. It is an error if it holds files that the run
 * would replace, unless the options say to resume or overwrite. Ranks but the first only learn
 * what is there. */
pith_status run_folder_claim(const pith_train_options *options, pith_cluster *cluster,
                             RunFolder *folder);

/* Removes an earlier run's files, and nothing else. */
pith_status run_folder_clear(const RunFolder *folder);
pith_status run_folder_clear_figures(const RunFolder *folder);

/* Unlocks it, and removes it if it was made for a run that never began. */
void run_folder_release(RunFolder *folder);

#endif
