#include "data/cache.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"

static const size_t MOST_DISK_BYTES = 20ULL * 1000 * 1000 * 1000;

struct ImageCache {
    pthread_mutex_t lock; /* of all below */
    Arena arena;
    size_t spare_memory;
    bool tried_disk;
    int disk; /* a descriptor, or -1 */
    size_t disk_used, spare_disk;
};

typedef struct StoredCopy {
    struct StoredCopy *next;
    uint64_t key;
    Copy copy;    /* without pixels if they are on the disk */
    off_t offset; /* there */
    int channels; /* 1 for a grey image, which most scans are */
} StoredCopy;

pith_status image_cache_create(size_t memory_bytes, ImageCache **cache) {
    Arena arena = {0};
    TRY_NEW(&arena, *cache, 1);
    **cache =
        (ImageCache){PTHREAD_MUTEX_INITIALIZER, arena, .spare_memory = memory_bytes, .disk = -1};
    return PITH_OK;
}

void image_cache_free(ImageCache *cache) {
    if (!cache)
        return;
    if (cache->disk >= 0)
        close(cache->disk);
    Arena arena = cache->arena;
    arena_free(&arena);
}

pith_status image_cache_add(ImageCache *cache, CachedFile **file) {
    TRY_NEW(&cache->arena, *file, 1);
    (*file)->cache = cache;
    return PITH_OK;
}

/* No other user can open such a file, and not even a kill leaves it behind. */
static int open_nameless(const char *folder) {
#ifdef O_TMPFILE
    return open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
#else
    Path path;
    if (path_format(&path, "%s/pith.XXXXXX", folder) != PITH_OK)
        return -1;
    const int descriptor = mkostemp(path.text, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path.text);
    return descriptor;
#endif
}

/* Not /tmp, which is often memory. */
static void open_disk(ImageCache *cache) {
    const char *folder = getenv("TMPDIR");
    struct statvfs space;
    cache->tried_disk = true;
    cache->disk = open_nameless(folder && *folder ? folder : "/var/tmp");
    if (cache->disk >= 0 && fstatvfs(cache->disk, &space) == 0)
        cache->spare_disk = MIN(space.f_bavail * space.f_frsize / 4, MOST_DISK_BYTES);
}

/* NULL if there is no room. */
static StoredCopy *reserve(ImageCache *cache, size_t bytes, bool may_use_disk) {
    const bool in_memory = bytes <= cache->spare_memory;
    if (!in_memory && may_use_disk && !cache->tried_disk)
        open_disk(cache);
    if (!in_memory && (!may_use_disk || bytes > cache->spare_disk))
        return NULL;
    StoredCopy *stored = arena_allocate(&cache->arena, sizeof *stored + (in_memory ? bytes : 0), 1);
    if (stored && in_memory) {
        stored->copy.image.pixels = (uint8_t *)(stored + 1);
        cache->spare_memory -= bytes;
    } else if (stored) {
        stored->offset = (off_t)cache->disk_used;
        cache->disk_used += bytes;
        cache->spare_disk -= bytes;
    }
    return stored;
}

static bool is_grey(const uint8_t *rgb, size_t pixels) {
    for (size_t i = 0; i < pixels; i++, rgb += 3)
        if (rgb[0] != rgb[1] || rgb[0] != rgb[2])
            return false;
    return true;
}

static size_t stored_bytes(const Image *image, int channels) {
    return (size_t)image->height * (size_t)image->width * (size_t)channels;
}

static void pack(const Image *image, int channels, uint8_t *bytes) {
    const size_t size = stored_bytes(image, channels);
    if (channels == 3)
        memcpy(bytes, image->pixels, size);
    else
        for (size_t i = 0; i < size; i++)
            bytes[i] = image->pixels[3 * i];
}

static bool write_to_disk(int disk, const StoredCopy *stored, const Image *image) {
    const size_t size = stored_bytes(image, stored->channels);
    uint8_t *bytes = malloc(size);
    if (bytes)
        pack(image, stored->channels, bytes);
    const bool written = bytes && pwrite(disk, bytes, size, stored->offset) == (ssize_t)size;
    free(bytes);
    return written;
}

void cached_file_keep(CachedFile *file, uint64_t key, const Copy *copy, bool may_use_disk) {
    ImageCache *cache = file->cache;
    const Image *image = &copy->image;
    const int channels = is_grey(image->pixels, stored_bytes(image, 1)) ? 1 : 3;
    pthread_mutex_lock(&cache->lock);
    StoredCopy *stored = reserve(cache, stored_bytes(image, channels), may_use_disk);
    pthread_mutex_unlock(&cache->lock);
    if (!stored)
        return;
    uint8_t *memory = stored->copy.image.pixels;
    stored->key = key;
    stored->channels = channels;
    stored->copy = (Copy){{image->height, image->width, memory}, copy->height, copy->width, false};
    if (memory)
        pack(image, channels, memory);
    else if (!write_to_disk(cache->disk, stored, image))
        return;
    pthread_mutex_lock(&cache->lock);
    stored->next = file->copies;
    file->copies = stored;
    pthread_mutex_unlock(&cache->lock);
}

bool cached_file_fetch(const CachedFile *file, uint64_t key, Copy *copy) {
    const StoredCopy *stored = file->copies;
    while (stored && stored->key != key)
        stored = stored->next;
    if (!stored)
        return false;
    *copy = stored->copy;
    const uint8_t *bytes = copy->image.pixels;
    if (bytes && stored->channels == 3)
        return true;
    if (image_create(copy->image.height, copy->image.width, &copy->image) != PITH_OK)
        return false;
    copy->is_owned = true;
    const size_t size = stored_bytes(&copy->image, stored->channels);
    uint8_t *pixels = copy->image.pixels;
    if (!bytes && pread(file->cache->disk, pixels, size, stored->offset) != (ssize_t)size) {
        copy_release(copy);
        return false;
    }
    if (stored->channels == 1)
        grey_to_rgb(bytes ? bytes : pixels, size, pixels);
    return true;
}

void copy_release(Copy *copy) {
    if (copy->is_owned)
        image_free(&copy->image);
    *copy = (Copy){0};
}
