/* What has been decoded, so that no file need be decoded again: in another epoch, fold or run. */
#ifndef PITH_DATA_CACHE_H
#define PITH_DATA_CACHE_H

#include "io/image.h"

typedef struct ImageCache ImageCache;

typedef struct {
    uint64_t patient; /* as in Frame */
    ImageCache *cache;
    _Atomic(struct StoredCopy *) copies;
} CachedFile;

/* Pixels that stand for a file's: all of them, or a part at a smaller scale. */
typedef struct {
    Image image;
    int height, width; /* that it had in the file */
    bool is_owned;     /* by the holder, and not by the cache or the data set */
} Copy;

/* Keeps up to `memory_bytes` in memory. What does not fit may go to a nameless file in TMPDIR or
 * /var/tmp, which takes at most a quarter of the free space there. */
pith_status image_cache_create(size_t memory_bytes, ImageCache **cache);
void image_cache_free(ImageCache *cache);

/* An empty entry. Not for several threads at once, as the rest is. */
pith_status image_cache_add(ImageCache *cache, CachedFile **file);

/* Does nothing where there is no room. `key` tells a file's copies apart. */
void cached_file_keep(CachedFile *file, uint64_t key, const Copy *copy, bool may_use_disk);

/* False if there is no such copy, or it cannot be had. */
bool cached_file_fetch(const CachedFile *file, uint64_t key, Copy *copy);

void copy_release(Copy *copy);

#endif
