/* A command under mpirun or srun. */
#ifndef PITH_CLI_RANKS_H
#define PITH_CLI_RANKS_H

#include "command.h"

/* Runs the command on all ranks together. Only rank 0 prints. */
int run_on_ranks(const Command *command, Words operands, Words line);

#endif
