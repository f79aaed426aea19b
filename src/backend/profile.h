/* Where a back end's time goes. Passes of one kind and shape share a row. */
#ifndef PITH_BACKEND_PROFILE_H
#define PITH_BACKEND_PROFILE_H

#include "backend/backend.h"
#include "pith/bench.h"

/* `Profile profile = {0};` is empty. A back end adds to the one that it points at. */
typedef struct Profile {
    pith_profile_row *rows; /* with sums over all calls */
    int count, capacity;
    pith_status status; /* the first failure */
    double started;
} Profile;

/* These go around a pass, and wait for the device. Without a profile they do nothing. */
void profile_start(Backend *backend);
void profile_stop(Backend *backend, const Op *op, pith_pass pass, int images);

/* The same around the optimiser's step. */
void profile_stop_update(Backend *backend);

/* Turns the sums into means over `steps`, and puts the slowest row first. */
void profile_finish(Profile *profile, int steps);

#endif
