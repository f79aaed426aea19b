/* The folder that a run writes: whose it is, and what is already there.
 *
 * A run that replaces another works in a folder inside it, and moves up once it has ended with a
 * model. Until then the earlier run is untouched, and the new one can be resumed. */
#ifndef PITH_API_RUN_FOLDER_H
#define PITH_API_RUN_FOLDER_H

#include "api/run_files.h"
#include "base/folder_lock.h"
#include "pith/train.h"

/* It must not be moved. */
typedef struct {
    const char *out;
    const char *path; /* where the run reads and writes: `out`, or `replacement` */
    Path replacement;
    FolderLock lock;
    bool created; /* by this call */
    bool replaces;
    bool has_settings; /* of the run that is to be resumed */
    bool has_state;
} RunFolder;

/* Makes the folder and locks it against other runs. It is an error if it holds files that the run
 * would replace, unless the options say to resume or overwrite. Ranks but the first only learn
 * what is there. */
pith_status run_folder_claim(const pith_train_options *options, pith_cluster *cluster,
                             RunFolder *folder);

/* For a run that is not resumed: removes a replacement that was given up, and makes `path`. */
pith_status run_folder_begin(const RunFolder *folder);

/* Once the run has a model: if it is a replacement, puts it in the earlier run's place. */
pith_status run_folder_publish(const RunFolder *folder);

/* Whether a run has begun to replace the one in `out`; and removing that run. */
bool run_folder_has_replacement(const char *out);
pith_status run_folder_drop_replacement(const char *out);

/* Unlocks it, and removes it if it was made for a run that never began. */
void run_folder_release(RunFolder *folder);

#endif
