/* The environment variables of the hub, with the meanings that Python's client gives them. */
#ifndef PITH_IO_HUB_SETTINGS_H
#define PITH_IO_HUB_SETTINGS_H

#include "base/file.h"

typedef struct {
    Path endpoint;    /* without a slash at its end */
    char token[4096]; /* empty without one */
    bool offline;
    long connect_seconds, stall_seconds;
} HubSettings;

pith_status hub_settings(HubSettings *settings);
pith_status hub_cache_folder(Path *folder);

#endif
