/* The modules and the worker program, which lie in a private folder beside the shared library. */
#ifndef PITH_BASE_PRIVATE_FILES_H
#define PITH_BASE_PRIVATE_FILES_H

#include "base/file.h"

/* PITH_UNSUPPORTED if this installation lacks the file. */
pith_status private_file_find(const char *name, Path *path);

/* Loads a module for good, with dlopen's `scope`, and finds the table that it exports. The table
 * must begin with a pointer to the module's version. */
pith_status private_module_load(const char *name, int scope, const char *symbol,
                                const void **table);

#endif
