/* What `pith sweep` prints, for people or as JSON. */
#ifndef PITH_CLI_SWEEP_OUTPUT_H
#define PITH_CLI_SWEEP_OUTPUT_H

#include "pith/pith.h"

/* The sweep's callbacks. */
void print_plan(void *user, const pith_sweep_plan *plan);
void print_run(void *user, const pith_sweep_run *run);

void print_sweep(const pith_sweep_options *options, const pith_sweep_result *result);

#endif
