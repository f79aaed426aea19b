/* A folder for each class, with or without train/, val/ and test/ above them. */
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "base/pattern.h"
#include "data/labels.h"
#include "io/unicode.h"

Part part_named(const char *name) {
    static const char *const NAMES[PART_COUNT] = {"train|training", "val|valid|validation",
                                                  "test|testing"};
    Part part = PART_TRAIN;
    while (part < PART_COUNT && !pattern_matches_any_case(NAMES[part], name))
        part++;
    return part;
}

static pith_status has_subfolders(const char *path, bool *found) {
    Arena scratch = {0};
    Folder folder = {0};
    pith_status status = folder_read(&scratch, path, &folder);
    *found = false;
    for (int i = 0; status == PITH_OK && i < folder.count; i++)
        *found |= entry_is_folder(&folder.entries[i]);
    arena_free(&scratch);
    return status;
}

static bool is_part(const Source *source, const Entry *entry) {
    Part part = part_named(entry->name);
    return part != PART_COUNT && source->parts[part] &&
           strcmp(source->parts[part], entry->path) == 0;
}

/* Folders that would pass for classes, and train a model that tells train/ from test/. */
static pith_status refuse_false_classes(const Listing *listing) {
    int parts = 0;
    bool images = false, truth = false;
    for (int label = 0; label < listing->classes; label++) {
        const char *name = listing->class_names[label];
        parts += part_named(name) != PART_COUNT;
        images |= strcasecmp(name, "images") == 0;
        truth |= strcasecmp(name, "masks") == 0 || strcasecmp(name, "labels") == 0;
    }
    if (parts >= 2 && parts == listing->classes)
        return FAIL(PITH_BAD_INPUT,
                    "%s: %s/ and %s/ hold no class folders; put each class's images in a folder "
                    "of its own inside them",
                    listing->path, listing->class_names[0], listing->class_names[1]);
    if (images && truth)
        return FAIL(PITH_BAD_INPUT,
                    "%s: images/ and the masks or labels beside it are not classes; give the "
                    "folder that holds one folder for each class",
                    listing->path);
    return PITH_OK;
}

static void report_loose_images(const Walk *walk, const Folder *folder) {
    int count = 0;
    const char *first = NULL;
    for (const Entry *entry = folder->entries; entry < folder->entries + folder->count; entry++)
        if (S_ISREG(entry->target.st_mode) && is_image_file(entry->path) && count++ == 0)
            first = entry->path;
    if (count)
        monitor_notice(walk->monitor, "ignored the images outside any class folder: %d, such as %s",
                       count, first);
}

/* `starts` gives each class's first path in `walk`. */
static pith_status label_paths(const Walk *walk, const int *starts, Listing *listing) {
    Samples *samples = &listing->samples;
    TRY_NEW(walk->arena, samples->items, walk->count - starts[0]);
    for (int label = 0; label < listing->classes; label++)
        for (int i = starts[label]; i < starts[label + 1]; i++)
            samples->items[samples->count++] = (Sample){.path = walk->paths[i], .label = label};
    return PITH_OK;
}

static pith_status list_classes(Walk *walk, const Source *source, Part part, Listing *listing) {
    *listing = (Listing){.path = source->parts[part]};
    Folder folder;
    int *starts;
    TRY(folder_read(walk->arena, listing->path, &folder));
    TRY(walk_start(walk, listing->path));
    TRY(walk_claim(walk, &folder));
    TRY_NEW(walk->arena, listing->class_names, folder.count);
    TRY_NEW(walk->arena, starts, folder.count + 1);
    starts[0] = walk->count;
    for (const Entry *entry = folder.entries; entry < folder.entries + folder.count; entry++) {
        if (!entry_is_folder(entry) || is_part(source, entry))
            continue;
        if (part_named(entry->name) == PART_VAL || part_named(entry->name) == PART_TEST)
            monitor_notice(walk->monitor, "%s: taken as a class, not as a part of the data set",
                           entry->path);
        TRY(walk_collect(walk, entry->path));
        TRY_SET(listing->class_names[listing->classes++],
                unicode_composed(walk->arena, entry->name));
        starts[listing->classes] = walk->count;
    }
    TRY(refuse_false_classes(listing));
    if (walk->count > starts[0])
        report_loose_images(walk, &folder);
    TRY(label_paths(walk, starts, listing));
    return labels_merge(walk->arena, listing);
}

/* A folder is a part only if it holds folders: "train" may as well be a class, beside "bus". */
pith_status source_of_class_folders(Walk *walk, Source *source) {
    Folder folder;
    TRY(folder_read(walk->arena, source->path, &folder));
    bool has_others = false;
    for (int i = 0; i < folder.count; i++) {
        const Entry *entry = &folder.entries[i];
        if (!entry_is_folder(entry))
            continue;
        Part part = part_named(entry->name);
        bool holds_classes = false;
        if (part != PART_COUNT)
            TRY(has_subfolders(entry->path, &holds_classes));
        if (holds_classes)
            source->parts[part] = entry->path;
        has_others |= !holds_classes;
    }
    source->list = list_classes;
    if (!source->parts[PART_TRAIN]) {
        if (has_others || !(source->parts[PART_VAL] || source->parts[PART_TEST]))
            source->parts[PART_TRAIN] = source->path;
        return PITH_OK;
    }
    for (const Entry *entry = folder.entries; entry < folder.entries + folder.count; entry++)
        if (entry_is_folder(entry) && !is_part(source, entry))
            monitor_notice(walk->monitor, "%s: not a train, val or test folder of classes; ignored",
                           entry->path);
    return PITH_OK;
}
