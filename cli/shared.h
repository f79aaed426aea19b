/* The options that several commands take, and where their values go. */
#ifndef PITH_CLI_SHARED_H
#define PITH_CLI_SHARED_H

#include "command.h"
#include "pith/pith.h"

typedef struct {
    pith_model_options model;
    pith_data_options reading;
    pith_runtime runtime;
    int batch;
    bool json;
} SharedOptions;

extern SharedOptions shared;
extern pith_train_options training; /* what DATA_OPTIONS and RECIPE_OPTIONS set */

extern const OptionGroup DATA_OPTIONS, READING_OPTIONS, SOURCE_OPTIONS, RECIPE_OPTIONS,
    WIRING_OPTIONS, GENERAL_OPTIONS, BASIC_OPTIONS;

/* All that the options read so far say of a run on `data`. */
pith_train_options training_options(const char *data);

/* Opens the model that the first operand names, and calls `use` with the other operands. Returns
 * the exit status. */
int with_model(Words operands, int (*use)(pith_model *model, Words rest));

#endif
