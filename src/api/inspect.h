/* What inspecting an image and a data set share. */
#ifndef PITH_API_INSPECT_H
#define PITH_API_INSPECT_H

#include "base/error.h"
#include "pith/inspect.h"

/* Fails unless `out` is NULL or the name of a PNG file. */
pith_status inspect_check_out(const char *out);

/* Fails if writing `out` would replace the file `input`. */
pith_status inspect_spare_input(const char *out, const char *input);

#endif
