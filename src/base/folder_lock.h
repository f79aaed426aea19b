/* One writer to a folder, also across the machines of a network file system. */
#ifndef PITH_BASE_FOLDER_LOCK_H
#define PITH_BASE_FOLDER_LOCK_H

#include "base/file.h"

#define LOCK_FILE ".pith-lock"

/* `FolderLock lock = {0};` is not held, and safe to release. */
typedef struct {
    const char *folder; /* NULL unless it is held */
    Path file;
    int descriptor;
} FolderLock;

/* Fails at once if another holds it. The lock ends with the process, however that ends. */
pith_status folder_lock(const char *folder, FolderLock *lock);

/* Fails if the folder was removed or moved, since its name may be another writer's by now. */
pith_status folder_lock_check(const FolderLock *lock);

void folder_unlock(FolderLock *lock);

#endif
