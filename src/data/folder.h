/* Reading folders as users keep them: with junk, masks, nesting and links. */
#ifndef PITH_DATA_FOLDER_H
#define PITH_DATA_FOLDER_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "pith/options.h"

typedef struct {
    const char *path;
    const char *name; /* the end of `path` */
    bool is_link;
    struct stat target; /* with links followed; zeros if that fails */
} Entry;

typedef struct {
    Entry *entries;
    int count;
} Folder;

/* The entries in natural order, without hidden ones, junk and Pith's own output. */
pith_status folder_read(Arena *arena, const char *path, Folder *folder);

static inline bool entry_is_folder(const Entry *entry) {
    return S_ISDIR(entry->target.st_mode);
}

/* Collects the images below folders, entering no folder twice. Set the first two fields. */
typedef struct {
    Arena *arena;
    const pith_monitor *monitor;
    bool forgiving; /* files that a table names may be missing */
    bool keeps_masks;
    const char **paths; /* so far */
    int count, capacity;
    int masks; /* that were left out */
    const char *first_mask;
    void *entered; /* a search tree of folders */
} Walk;

/* The most images in one list. */
enum { MAX_IMAGES = 20 * 1000 * 1000 };

pith_status walk_add(Walk *walk, const char *path);

/* Starts afresh at `path`: bars it and the folders above it, so that no link leads out and back. */
pith_status walk_start(Walk *walk, const char *path);

/* Bars the subfolders of `folder` to later links, and clears the `target` of those barred before.
 * A real folder wins over a link to it. */
pith_status walk_claim(Walk *walk, Folder *folder);

/* Adds the images in and below a folder that has been started at or claimed. */
pith_status walk_collect(Walk *walk, const char *path);

/* Frees what the arena does not hold. The paths and the count of masks stay valid. */
void walk_end(Walk *walk);

/* One notice for all masks, if there were any. */
void walk_report_masks(const Walk *walk, const pith_monitor *monitor);

/* The length of x in a file's name such as x_mask.png or x_mask_2.png; 0 for any other name. */
size_t mask_stem_length(const char *name);

#endif
