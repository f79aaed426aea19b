#include "base/entries.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pattern.h"

pith_status folder_visit(const char *path, const char *patterns, Visit visit, const void *context) {
    DIR *listing = opendir(path);
    if (!listing)
        return errno == ENOENT || errno == ENOTDIR ? PITH_OK : fail_errno(path, "open");
    pith_status status = PITH_OK;
    for (const struct dirent *entry; status == PITH_OK && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || !pattern_matches(patterns, name))
            continue;
        Path whole;
        status = path_format(&whole, "%s/%s", path, name);
        if (status == PITH_OK)
            status = visit(context, whole.text, name);
    }
    closedir(listing);
    return status;
}

pith_status file_remove(const char *path) {
    return unlink(path) == 0 || errno == ENOENT || errno == ENOTDIR ? PITH_OK
                                                                    : fail_errno(path, "remove");
}

static pith_status remove_visited(const void *context, const char *path, const char *name) {
    return file_remove(path);
}

pith_status files_remove(const char *folder, const char *patterns) {
    return folder_visit(folder, patterns, remove_visited, NULL);
}

void remove_if_link(const char *path) {
    struct stat info;
    if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
        unlink(path);
}
