/* Telling the caller how a job goes. `monitor` may be NULL. Never call these from a worker. */
#ifndef PITH_BASE_MONITOR_H
#define PITH_BASE_MONITOR_H

#include "base/error.h"
#include "pith/options.h"

/* PITH_CANCELLED if the caller asks to stop. */
pith_status monitor_progress(const pith_monitor *monitor, pith_progress progress);

void monitor_notice(const pith_monitor *monitor, const char *format, ...) PRINTF_LIKE(2);

/* A clock that only goes forward. */
double seconds_now(void);

#endif
