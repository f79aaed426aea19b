/* Which nodes a user means by --core. */
#ifndef PITH_IO_NODE_LIST_H
#define PITH_IO_NODE_LIST_H

#include "io/names.h"

/* Marks the nodes in a list such as "a,b" or "1-4,9". An error begins with `where`. */
pith_status node_list_mark(const char *where, const char *list, const Names *names, bool *marked);

/* The same for a list or a file. A file has names, or a flag (1, true or core; 0, false or
 * periphery) for each node: after its name, or alone and in the nodes' order. */
pith_status node_list_read(Arena *arena, const char *list, const Names *names, bool **marked);

#endif
