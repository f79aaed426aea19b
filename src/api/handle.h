/* What a pith_model is. Once it is open nothing in it changes but its seats, so threads share it.
 */
#ifndef PITH_API_HANDLE_H
#define PITH_API_HANDLE_H

#include "api/seats.h"
#include "io/json.h"
#include "pith/model.h"

struct pith_model {
    pith_runtime runtime;
    const char *folder;        /* absolute; NULL for a hub name or an architecture */
    json_t *fold_index;        /* NULL unless it was cross-validated */
    pith_model_options source; /* to open its folds alike; without `from` */
    Backend *backend;
    Model model; /* its matrices may be in Weights.store */
    Seats *seats;
    int batch; /* of a seat */
    double connection_ratio;
    int64_t multiply_adds; /* of one image */
    Arena arena;
};

/* Readies the calling thread for a job, and fails early if the model cannot do it. */
pith_status handle_prepare(pith_model *model, bool explains);

/* An error unless the model has a head. */
pith_status handle_require_head(const pith_model *model);

#endif
