/* Checks a back end that resizes images against the host's resizing. */
#ifndef PITH_TESTS_FEEDING_H
#define PITH_TESTS_FEEDING_H

#include "backend/backend.h"

/* Batches of seeded sizes, in every filter, fit and augmentation, must come out in the same bytes.
 */
void feeding_check(Backend *backend);

#endif
