/* Cross-validation: an ordinary run for each fold, in a folder within the run's. They come before
 * the run's own model, so a folder that has a model has all of its folds. */
#ifndef PITH_API_CROSS_VALIDATION_H
#define PITH_API_CROSS_VALIDATION_H

#include "api/run.h"

/* In place of run_prepare: trains or resumes each fold, and then prepares the run itself.
 * `finished` is false if the time limit came first. */
pith_status cross_validate(Run *run, Backend *backend, const Dataset *dataset, bool *finished);

#endif
