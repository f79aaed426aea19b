/* The jobs that faults are tried on: whole calls of the public API, on the least model and data.
 * They run in the folder that jobs_make_inputs has filled, and write only below OUT. */
#ifndef PITH_TESTS_JOBS_H
#define PITH_TESTS_JOBS_H

#include <stddef.h>

#include "pith/pith.h"

#define OUT "out"

/* What a job told its caller. */
typedef struct {
    uint64_t digest;             /* of its results, but for times */
    int first_epoch, last_epoch; /* that ended, in the run's own model, plus 1; 0 for none */
    int fold;                    /* that is training */
    pith_status file_failure;    /* of a file that was reported as unreadable */
} Told;

typedef struct {
    const char *name;
    pith_status (*run)(Told *told);
    void (*prepare)(void);             /* what OUT holds before it; may be NULL */
    pith_status (*resume)(Told *told); /* NULL for a job that is simply done again */
    const char *model;                 /* a folder that must open once it has held a model */
} Job;

void jobs_make_inputs(void);

/* Each ends with a job that has no name. */
extern const Job TRAINING_JOBS[], OTHER_JOBS[];

pith_runtime job_runtime(Told *told);
void told_add(Told *told, const void *bytes, size_t size);
void told_add_scores(Told *told, const pith_scores *scores);

/* Trains the cross-validated model in "study", and the one with a graph in "masked". */
void jobs_train_models(void);

#endif
