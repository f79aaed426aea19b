/* Finding image files. */
#ifndef PITH_DATA_FILES_H
#define PITH_DATA_FILES_H

#include "base/arena.h"
#include "pith/options.h"

typedef struct {
    const char **paths;
    size_t count;
} FileList;

/* Replaces each folder among `paths` by the images below it, in natural order, and keeps every
 * other path as it is, even a missing one. A folder without images is an error. */
pith_status files_expand(Arena *arena, const char *const *paths, size_t count,
                         const pith_monitor *monitor, FileList *files);

#endif
