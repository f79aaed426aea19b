/* Files of a model on the Hugging Face hub, through the cache that Python's client uses too. */
#ifndef PITH_IO_HUB_H
#define PITH_IO_HUB_H

#include "base/file.h"
#include "base/monitor.h"

enum { HUB_COMMIT_DIGITS = 40 };

typedef struct {
    char name[200], revision[100];
    char commit[HUB_COMMIT_DIGITS + 1]; /* that all its files come from; empty until known */
    Path cache;                         /* the folder of all models */
    Path folder;                        /* this model's, within it */
    const pith_monitor *monitor;
} HubModel;

/* Whether the text has the form OWNER/NAME or OWNER/NAME@REVISION. */
bool hub_is_name(const char *text);

/* Looks the model up in the cache. It uses no network, and leaves nothing to free. */
pith_status hub_open(const char *name, const pith_monitor *monitor, HubModel *model);

/* Gives the path of a file in the cache, and downloads it first if it is not there. If the hub says
 * that there is no such model or file, the call succeeds and the path is empty. An error names the
 * file, and leaves it to the caller to name the model. */
pith_status hub_fetch(HubModel *model, const char *file, Path *path);

#endif
