#include "data/own_output.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder_lock.h"
#include "base/numbers.h"
#include "base/pattern.h"
#include "data/split_file.h"
#include "io/image.h"

#define MARK_FILE ".pith-pictures"

/* A folder is the last of these that it holds. */
typedef enum { HOLDS_NEITHER, HOLDS_OUTPUT, HOLDS_DATA } Content;

static bool has_file(const char *folder, const char *name) {
    Path path;
    return path_format(&path, "%s/%s", folder, name) == PITH_OK && is_file(path.text);
}

static bool has_results(const char *folder) {
    return has_file(folder, SPLIT_FILE) || has_file(folder, REPORT_FILE) ||
           has_file(folder, LOCK_FILE);
}

static bool is_named_as_picture(const char *name) {
    return pattern_matches("*" PICTURE_ENDING "|*" PICTURE_ENDING PARTIAL_FILE_PATTERN, name);
}

static bool is_drawing(const char *folder, const char *name) {
    if (strcmp(name, FIGURES_FOLDER) == 0)
        return has_results(folder);
    return strstr(name, PICTURE_ENDING) && is_named_as_picture(name) && has_file(folder, MARK_FILE);
}

static Content content_of_folder(const char *folder);

static Content content_of_entry(const char *folder, const char *name) {
    if (name[0] == '.')
        return HOLDS_NEITHER;
    if (is_drawing(folder, name))
        return HOLDS_OUTPUT;
    Path path;
    struct stat entry;
    if (path_format(&path, "%s/%s", folder, name) != PITH_OK || lstat(path.text, &entry) != 0)
        return HOLDS_DATA; /* for the walk to report */
    if (S_ISDIR(entry.st_mode))
        return content_of_folder(path.text);
    return S_ISLNK(entry.st_mode) || is_image_file(path.text) ? HOLDS_DATA : HOLDS_NEITHER;
}

/* Stops at the user's first image, so a class costs next to nothing. */
static Content content_of_folder(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return HOLDS_DATA;
    Content content = HOLDS_NEITHER;
    for (const struct dirent *entry; content != HOLDS_DATA && (entry = readdir(listing));) {
        const Content found = content_of_entry(folder, entry->d_name);
        content = MAX(content, found);
    }
    closedir(listing);
    return content == HOLDS_NEITHER && has_results(folder) ? HOLDS_OUTPUT : content;
}

bool is_own_output(const char *folder, const char *name, bool names_folder) {
    Path path;
    return is_drawing(folder, name) ||
           (names_folder && path_format(&path, "%s/%s", folder, name) == PITH_OK &&
            content_of_folder(path.text) == HOLDS_OUTPUT);
}

static pith_status check_has_no_pictures(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_errno(folder, "open");
    pith_status status = PITH_OK;
    for (const struct dirent *entry; status == PITH_OK && (entry = readdir(listing));)
        if (is_named_as_picture(entry->d_name))
            status = FAIL(PITH_BAD_INPUT,
                          "%s/%s: it would pass for one of Pith's pictures; choose another --out",
                          folder, entry->d_name);
    closedir(listing);
    return status;
}

pith_status own_output_mark(const char *folder) {
    static const char TEXT[] = "Pith drew the *" PICTURE_ENDING " here, and takes none as data.\n";
    if (has_file(folder, MARK_FILE))
        return PITH_OK;
    Path mark;
    TRY(check_has_no_pictures(folder));
    TRY(path_format(&mark, "%s/" MARK_FILE, folder));
    return file_write(mark.text, TEXT, strlen(TEXT));
}
