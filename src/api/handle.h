/* What a pith_model is. */
#ifndef PITH_API_HANDLE_H
#define PITH_API_HANDLE_H

#include "io/json.h"
#include "model/network.h"
#include "pith/model.h"

struct pith_model {
    pith_runtime runtime;
    const char *folder;        /* absolute; NULL for a hub name or an architecture */
    json_t *fold_index;        /* NULL unless it was cross-validated */
    pith_model_options source; /* to open its folds alike; without `from` */
    Backend *backend;
    Model model; /* its matrices may be in Weights.store */
    NetworkOptions options;
    Network network;
    Buffer pixels; /* of `batch` images */
    int batch;
    Arena arena;
};

/* Readies the model for a job on the calling thread. The backward pass that explaining needs is
 * built on first use, since it doubles the packed weights. */
pith_status handle_prepare(pith_model *model, bool explains);

/* After a change to the model, so that handle_prepare builds its network anew. */
void handle_forget_network(pith_model *model);

/* An error unless the model has a head. */
pith_status handle_require_head(const pith_model *model);

#endif
