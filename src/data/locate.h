/* Finding the image file that a table's cell means. */
#ifndef PITH_DATA_LOCATE_H
#define PITH_DATA_LOCATE_H

#include "data/folder.h"

/* Set the first two fields. The folder is only listed once a cell is not a plain path in it. */
typedef struct {
    Walk *walk;
    const char *folder;
    struct PathEnd *ends; /* sorted */
    int count;
} Locator;

/* Makes a locator of these paths, in place of a folder's. */
pith_status locator_of_paths(Walk *walk, const char *const *paths, int count, Locator *locator);

/* The cell may be a path, with either slash and from another machine too, or a name: whole, without
 * its extension, or only its start up to a break such as '_'. The closest kind of match wins.
 * `*path` is NULL if nothing matches. Two equal matches are an error that names them, for the
 * caller to put in its context. */
pith_status locate(Locator *locator, const char *cell, const char **path);

#endif
