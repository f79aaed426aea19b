/* Showing where a step's time goes. */
#ifndef PITH_CLI_PROFILE_H
#define PITH_CLI_PROFILE_H

#include "json.h"
#include "pith/pith.h"

void print_profile(const pith_profile *profile);

/* Adds its fields to `line`, as with_field does. */
json_t *with_profile(json_t *line, const pith_profile *profile);

#endif
