/* Checks a back end against the reference. */
#ifndef PITH_TESTS_HARNESS_H
#define PITH_TESTS_HARNESS_H

#include "backend/backend.h"

/* Every case of op_cases.h, pass by pass and through `run`, and that a second run gives the same
 * bytes; then AdamW and its packing. Prints each mismatch, and returns how many there were. */
int harness_check(Backend *backend);

/* Frees the reference's results, which are kept from one back end to the next. */
void harness_finish(void);

#endif
