/* What the back ends that compute in host memory have in common. */
#ifndef PITH_BACKEND_HOST_H
#define PITH_BACKEND_HOST_H

#include "backend/backend.h"

/* The reference back end's table, for another to override what it does better. Its `close` frees
 * the table's own address. */
Backend host_backend(ElementType activations);

#endif
