/* The options of --init, and those of Hcore-Init's redraw, which `pith hcore` takes too. */
#ifndef PITH_CLI_REDRAW_H
#define PITH_CLI_REDRAW_H

#include "command.h"
#include "pith/pith.h"

extern pith_init_options init;
extern const OptionGroup INIT_OPTIONS, REDRAW_OPTIONS;

#endif
