/* Progress on standard error: a bar on a terminal, and otherwise a plain line now and then. */
#ifndef PITH_CLI_PROGRESS_H
#define PITH_CLI_PROGRESS_H

#include <stdio.h>

#include "pith/pith.h"

/* Call as often as there is news; it decides when to draw. */
void progress_show(const pith_progress *progress);

/* Clears the bar, so that a line can be printed. */
void progress_hide(void);

bool is_terminal(FILE *stream);

/* A clock that only goes forward. A signal handler may read it. */
long long clock_milliseconds(void);

#endif
