#include "base/monitor.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

pith_status monitor_progress(const pith_monitor *monitor, pith_progress progress) {
    if (monitor && monitor->progress && !monitor->progress(monitor->user, &progress))
        return FAIL(PITH_CANCELLED, "stopped while %s", progress.stage);
    return PITH_OK;
}

void monitor_notice(const pith_monitor *monitor, const char *format, ...) {
    if (!monitor || !monitor->notice)
        return;
    char line[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    monitor->notice(monitor->user, line);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
