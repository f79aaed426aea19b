/* Turning the labels that a data set has into the classes that are wanted. */
#ifndef PITH_DATA_LABELS_H
#define PITH_DATA_LABELS_H

#include "data/source.h"

/* Makes one class of those with the same name, drops those named NULL with their samples, and puts
 * the rest in natural order. */
pith_status labels_merge(Arena *arena, Listing *listing);

/* Merges names that differ only in case, width or a final full stop, as in a typed table, with a
 * notice. Single letters stay apart. The commonest spelling wins. */
pith_status labels_merge_spellings(Arena *arena, const pith_monitor *monitor, Listing *listing);

/* Renames the classes by a map such as "1=normal;2,3=benign;0=", which drops class 0. A class with
 * images that the map does not mention is an error. */
pith_status labels_map(Arena *arena, const char *map, Listing *listing);

/* Whether a cell says that there is no value, as "" and "N/A" do. */
bool is_missing_value(const char *cell);

/* Gives each sample the group that the regular expression finds in its file's name. */
pith_status groups_from_pattern(Arena *arena, const char *pattern, Samples *samples);

#endif
