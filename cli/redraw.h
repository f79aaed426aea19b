/* The options of Hcore-Init's redraw, which training and `pith hcore` share. */
#ifndef PITH_CLI_REDRAW_H
#define PITH_CLI_REDRAW_H

#include "command.h"
#include "pith/pith.h"

extern pith_redraw_options redraw;
extern const OptionGroup REDRAW_OPTIONS;

#endif
