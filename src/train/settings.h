/* The settings of a run, as its folder stores them in options.json. */
#ifndef PITH_TRAIN_SETTINGS_H
#define PITH_TRAIN_SETTINGS_H

#include "base/arena.h"
#include "io/json.h"
#include "pith/train.h"

#define SETTINGS_FILE "options.json"

typedef struct {
    pith_train_options options;
    uint64_t seed;
} Settings;

/* Those that decide the result, under the names of the command's options. NULL without memory. */
json_t *settings_to_json(const Settings *settings);

pith_status settings_write(const char *folder, const Settings *settings);

/* Takes the stored settings. One that is given too must be the stored one, or the run would be
 * neither; paths and the patience may change. */
pith_status settings_resume(Arena *arena, const char *folder, Settings *settings);

#endif
