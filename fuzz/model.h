#ifndef PITH_FUZZ_MODEL_H
#define PITH_FUZZ_MODEL_H

#include "base/error.h"

/* Loads the model in this folder at `side` pixels, or at its own size for 0. If it is small, runs
 * it on the reference back end, and reads the state of its run if there is one. */
pith_status fuzz_load_model(int side);

#endif
