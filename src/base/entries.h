/* Going through a folder's entries, and removing them. */
#ifndef PITH_BASE_ENTRIES_H
#define PITH_BASE_ENTRIES_H

#include "base/file.h"

/* Visits each entry whose name matches, as in base/pattern.h, until a visit fails. A folder that is
 * missing has none. */
typedef pith_status (*Visit)(const void *context, const char *path, const char *name);
pith_status folder_visit(const char *path, const char *patterns, Visit visit, const void *context);

/* What is missing already is no failure. */
pith_status file_remove(const char *path);
pith_status files_remove(const char *folder, const char *patterns);

/* A run that came from elsewhere may hold a link in a folder's place. Only the link goes, not the
 * files that it leads to. */
void remove_if_link(const char *path);

#endif
