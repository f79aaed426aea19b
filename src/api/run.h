/* The steps of training one model into one folder. A plain run, each fold of a cross-validation and
 * each point of a sweep take them in this order; several may share a device and a data set. */
#ifndef PITH_API_RUN_H
#define PITH_API_RUN_H

#include "api/run_folder.h"
#include "train/trainer.h"

/* `Run run = {0};` is safe to close. It must not be moved. */
typedef struct {
    Settings settings; /* complete once it is open */
    pith_runtime runtime;
    RunFolder folder;
    Model model;
    bool is_new; /* the model is the starting one, not one that this run saved */
    Trainer trainer;
    double began; /* on the clock */
    Arena arena;
} Run;

/* Claims the folder, settles the settings and loads the model. Close it after a failure too. */
pith_status run_open(const pith_train_options *options, const pith_runtime *runtime, Run *run);

/* The same without the folder, to learn what a run would do. It cannot be prepared. */
pith_status run_preview(const pith_train_options *options, const pith_runtime *runtime, Run *run);

/* Whether Pith trained the model in this folder, or began to. `from` may be NULL. */
bool is_own_model(const char *from);

/* Opens the data set that the settings name. */
pith_status run_open_data(const Run *run, const Backend *backend, Dataset *dataset);

/* Makes the trainer, for trainer_run. Nothing in the folder changes before this has found all in
 * order. The back end and the data set must outlive the run. */
pith_status run_prepare(Run *run, Backend *backend, const Dataset *dataset);

void run_close(Run *run);

#endif
