/* The lock is on a file, since NFS locks only what is open for writing. */
#include "base/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_in_place(const FolderLock *lock) {
    struct stat held, named;
    return fstat(lock->descriptor, &held) == 0 && stat(lock->file.text, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

pith_status folder_lock(const char *folder, FolderLock *lock) {
    TRY(path_format(&lock->file, "%s/" LOCK_FILE, folder));
    lock->descriptor = open(lock->file.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock->descriptor < 0)
        return fail_errno(folder, "write");
    /* Some file systems have no locks; that is no reason not to write. */
    bool is_taken = flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_taken || !is_in_place(lock)) {
        close(lock->descriptor);
        return FAIL(PITH_IO_ERROR, "%s: another run is writing to it; choose another --out",
                    folder);
    }
    lock->folder = folder;
    return PITH_OK;
}

pith_status folder_lock_check(const FolderLock *lock) {
    if (lock->folder && !is_in_place(lock))
        return FAIL(PITH_IO_ERROR,
                    "%s: it was moved or removed while this run wrote to it; if it was moved, "
                    "give --resume and the new name as --out",
                    lock->folder);
    return PITH_OK;
}

void folder_unlock(FolderLock *lock) {
    if (!lock->folder)
        return;
    if (is_in_place(lock))
        unlink(lock->file.text);
    close(lock->descriptor);
    lock->folder = NULL;
}
