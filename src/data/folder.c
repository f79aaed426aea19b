#include "data/folder.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "data/own_output.h"
#include "io/image.h"

static int is_not_junk(const struct dirent *entry) {
    static const char *const JUNK[] = {"__MACOSX",     "__pycache__", "@eaDir",
                                       "$RECYCLE.BIN", "lost+found",  "System Volume Information",
                                       "DICOMDIR"};
    for (size_t i = 0; i < COUNT_OF(JUNK); i++)
        if (strcmp(entry->d_name, JUNK[i]) == 0)
            return false;
    return entry->d_name[0] != '.';
}

static pith_status add_entry(Arena *arena, const char *folder, const char *name, Folder *listed) {
    Entry *entry = &listed->entries[listed->count];
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    TRY_SET(entry->path, arena_format(arena, "%s%s%s", folder, slash, name));
    entry->name = strrchr(entry->path, '/') + 1;
    if (lstat(entry->path, &entry->target) != 0)
        return fail_errno(entry->path, "read");
    entry->is_link = S_ISLNK(entry->target.st_mode);
    if (entry->is_link && stat(entry->path, &entry->target) != 0)
        entry->target = (struct stat){0};
    listed->count += !is_own_output(folder, name, entry_is_folder(entry));
    return PITH_OK;
}

pith_status folder_read(Arena *arena, const char *path, Folder *folder) {
    struct dirent **names;
    int count = scandir(path, &names, is_not_junk, versionsort);
    if (count < 0)
        return fail_errno(path, "read the folder");
    *folder = (Folder){arena_allocate(arena, (size_t)count, sizeof(Entry)), 0};
    pith_status status = folder->entries ? PITH_OK : PITH_NO_MEMORY;
    for (int i = 0; i < count; i++) {
        if (status == PITH_OK)
            status = add_entry(arena, path, names[i]->d_name, folder);
        free(names[i]);
    }
    free(names);
    return status;
}

pith_status walk_add(Walk *walk, const char *path) {
    if (walk->count == MAX_IMAGES)
        return FAIL(PITH_BAD_INPUT, "%s: more than %d images; use fewer", path, MAX_IMAGES);
    if (walk->count == walk->capacity) {
        const char **paths;
        int capacity = MAX(2 * walk->capacity, 64);
        TRY_NEW(walk->arena, paths, capacity);
        for (int i = 0; i < walk->count; i++)
            paths[i] = walk->paths[i];
        walk->paths = paths;
        walk->capacity = capacity;
    }
    TRY_SET(walk->paths[walk->count], arena_format(walk->arena, "%s", path));
    walk->count++;
    return PITH_OK;
}

typedef struct {
    uint64_t device, inode;
} Identity;

static int compare_identities(const void *left, const void *right) {
    return memcmp(left, right, sizeof(Identity));
}

static pith_status bar(Walk *walk, const struct stat *folder, bool *is_new) {
    Identity *identity;
    TRY_NEW(walk->arena, identity, 1);
    *identity = (Identity){folder->st_dev, folder->st_ino};
    Identity **found = tsearch(identity, &walk->entered, compare_identities);
    if (!found)
        return FAIL_NO_MEMORY();
    *is_new = *found == identity;
    return PITH_OK;
}

pith_status walk_start(Walk *walk, const char *path) {
    walk_end(walk);
    struct stat folder;
    for (bool is_new = true; is_new && stat(path, &folder) == 0;) { /* the root is its own parent */
        TRY(bar(walk, &folder, &is_new));
        TRY_SET(path, arena_format(walk->arena, "%s/..", path));
    }
    return PITH_OK;
}

pith_status walk_claim(Walk *walk, Folder *folder) {
    for (int links = 0; links <= 1; links++)
        for (Entry *entry = folder->entries; entry < folder->entries + folder->count; entry++) {
            if (entry->is_link != links)
                continue;
            if (entry->is_link && !entry->target.st_mode && !is_image_file(entry->path))
                monitor_notice(walk->monitor, "%s: a link that leads nowhere; ignored",
                               entry->path);
            bool is_new = true;
            if (entry_is_folder(entry))
                TRY(bar(walk, &entry->target, &is_new));
            if (!is_new)
                entry->target = (struct stat){0};
        }
    return PITH_OK;
}

/* A file's name without its extension. */
typedef struct {
    const char *text;
    size_t length;
} Stem;

static Stem stem_of(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return (Stem){name, dot ? (size_t)(dot - name) : strlen(name)};
}

static int compare_stems(const void *left, const void *right) {
    const Stem *a = left, *b = right;
    int order = memcmp(a->text, b->text, MIN(a->length, b->length));
    return order ? order : (int)a->length - (int)b->length;
}

size_t mask_stem_length(const char *name) {
    static const char SUFFIX[] = "_mask";
    const Stem stem = stem_of(name);
    size_t end = stem.length;
    while (end > 0 && stem.text[end - 1] >= '0' && stem.text[end - 1] <= '9')
        end--;
    if (end > 0 && end < stem.length && stem.text[end - 1] == '_')
        end--;
    if (end < strlen(SUFFIX))
        return 0;
    end -= strlen(SUFFIX);
    return strncasecmp(stem.text + end, SUFFIX, strlen(SUFFIX)) == 0 ? end : 0;
}

/* The mask of an image that `stems` holds. */
static bool is_mask(const char *path, const Stem *stems, size_t count) {
    const Stem image = {stem_of(path).text, mask_stem_length(path)};
    return image.length && bsearch(&image, stems, count, sizeof *stems, compare_stems);
}

/* Among the paths from `first` on, which are of one folder. */
static pith_status drop_masks(Walk *walk, Arena *scratch, int first) {
    const size_t count = (size_t)(walk->count - first);
    Stem *stems;
    TRY_NEW(scratch, stems, count);
    for (size_t i = 0; i < count; i++)
        stems[i] = stem_of(walk->paths[first + i]);
    qsort(stems, count, sizeof *stems, compare_stems);
    walk->count = first;
    for (size_t i = 0; i < count; i++) {
        const char *path = walk->paths[first + i];
        if (!is_mask(path, stems, count))
            walk->paths[walk->count++] = path;
        else if (walk->masks++ == 0)
            walk->first_mask = path;
    }
    return PITH_OK;
}

static pith_status collect(Walk *walk, Arena *scratch, const char *path) {
    Folder folder = {0};
    TRY(folder_read(scratch, path, &folder));
    const Entry *end = folder.entries + folder.count;
    const int first = walk->count;
    for (const Entry *entry = folder.entries; entry < end; entry++)
        if (!entry_is_folder(entry) && is_image_file(entry->path))
            TRY(walk_add(walk, entry->path));
    if (!walk->keeps_masks)
        TRY(drop_masks(walk, scratch, first));
    TRY(walk_claim(walk, &folder));
    for (const Entry *entry = folder.entries; entry < end; entry++)
        if (entry_is_folder(entry))
            TRY(walk_collect(walk, entry->path));
    return PITH_OK;
}

pith_status walk_collect(Walk *walk, const char *path) {
    Arena scratch = {0};
    pith_status status = collect(walk, &scratch, path);
    arena_free(&scratch);
    return status;
}

static void leave_to_arena(void *identity) {}

void walk_end(Walk *walk) {
    tdestroy(walk->entered, leave_to_arena);
    walk->entered = NULL;
}

void walk_report_masks(const Walk *walk, const pith_monitor *monitor) {
    if (walk->masks)
        monitor_notice(monitor, "left out %d %s, such as %s", walk->masks,
                       walk->masks == 1 ? "mask that lies beside its image"
                                        : "masks that lie beside their images",
                       walk->first_mask);
}
