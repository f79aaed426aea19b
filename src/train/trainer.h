/* The training loop. It keeps the best epoch's model, and the state to resume from, in the run's
 * folder. */
#ifndef PITH_TRAIN_TRAINER_H
#define PITH_TRAIN_TRAINER_H

#include "base/folder_lock.h"
#include "data/dataset.h"
#include "data/feed.h"
#include "train/inference.h"
#include "train/schedule.h"
#include "train/settings.h"
#include "train/state.h"

/* A batch, but for its pixels. There are two: one is loaded while a GPU works on the other. */
typedef struct {
    int32_t *labels;
    float *loss_weights, *losses;
    uint32_t *dropout_keys;
} BatchMemory;

/* `Trainer trainer = {0};` is safe to free. It must not be moved. */
typedef struct {
    const pith_train_options *options; /* complete: see train/recipe.h */
    uint64_t seed;
    const pith_monitor *monitor;
    const Dataset *dataset;
    const char *folder;
    const FolderLock *lock;
    Network network;
    RunState state;
    bool is_trial;     /* only its history is wanted: no model is saved, and the state seldom */
    bool tests_epochs; /* the history has their test accuracy, which chooses nothing */

    int epochs, steps; /* of an epoch */
    Schedule schedule;
    float *class_weights;
    int *order; /* of this epoch's images */
    Feed feed;
    BatchMemory batches[2];

    float *logits; /* of the validation images, calibrated */

    double began;          /* this call's start, on the clock */
    double before;         /* the seconds that earlier calls took */
    double saved_at;       /* on the clock */
    double saving_seconds; /* that the last save of the state took */
    bool is_saved;         /* nothing has happened since */
    Arena arena;
} Trainer;

typedef struct {
    const Settings *settings;
    const pith_monitor *monitor;
    const Dataset *dataset;
    Backend *backend;
    Model *model; /* with its new head */
    double began;
    pith_cluster *cluster;
    const char *folder;
    const FolderLock *lock; /* on that folder, or one above it */
} TrainerParts;

/* The parts must outlive it. Free it after a failure too. */
pith_status trainer_create(const TrainerParts *parts, Trainer *trainer);
void trainer_free(Trainer *trainer);

/* Takes the state that the run's folder holds. */
pith_status trainer_resume(Trainer *trainer);

/* Trains until the last epoch, the end of patience or the time limit. */
pith_status trainer_run(Trainer *trainer);

/* The best epoch so far, or NULL before the first has ended. */
const pith_epoch *trainer_best(const Trainer *trainer);

double trainer_seconds(const Trainer *trainer);

/* For showing progress within the present epoch. */
Stage trainer_stage(const Trainer *trainer, const char *name);

#endif
