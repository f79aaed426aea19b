/* The layouts that a data set may have on disk. Nothing is decoded here. */
#ifndef PITH_DATA_SOURCE_H
#define PITH_DATA_SOURCE_H

#include "data/dataset.h"
#include "data/folder.h"

/* One part as it lies on disk. Its labels index its own class names; a class may be empty. */
typedef struct {
    const char *path;
    const char **class_names;
    int classes;
    Samples samples;
} Listing;

/* Names at least `needed` classes by the lines of folder/file or, without it, by their numbers. */
pith_status listing_name_classes(Arena *arena, const char *folder, const char *file, int needed,
                                 Listing *listing);

/* Cuts the spaces and tabs off both ends, in place. */
char *trim_blanks(char *text);

/* The part that a word such as "training" or "val" names; PART_COUNT for any other. */
Part part_named(const char *name);

typedef struct Source {
    const char *path;
    const pith_data_options *options;
    const char *grouped_by;        /* NULL without groups */
    const Listing *rows;           /* of a table */
    const char *parts[PART_COUNT]; /* where each is, or NULL. A set without parts is PART_TRAIN */
    pith_status (*list)(Walk *walk, const struct Source *source, Part part, Listing *listing);
} Source;

/* Reads the table at source->path, and fills the rest of the source. */
pith_status source_of_label_table(Walk *walk, Source *source);

/* Each fills `parts` and `list` if source->path has its layout. Any folder has the last. */
pith_status source_of_cifar_files(Walk *walk, Source *source);
pith_status source_of_idx_files(Walk *walk, Source *source);
pith_status source_of_class_folders(Walk *walk, Source *source);

#endif
