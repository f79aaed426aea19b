/* MNIST's layout: IDX files of images and of labels, for the parts "train" and "t10k". */
#include "base/file.h"
#include "base/numbers.h"
#include "data/source.h"
#include "io/idx.h"

static const char *const PREFIXES[PART_COUNT] = {[PART_TRAIN] = "train", [PART_TEST] = "t10k"};

/* Leaves NULL if there is none. Some mirrors spell the names with a dot. */
static pith_status find_file(Arena *arena, const char *folder, Part part, int dimensions,
                             const char **path) {
    for (int spelling = 0; spelling < 4; spelling++) {
        TRY_SET(*path,
                arena_format(arena, "%s/%s-%s%cidx%d-ubyte%s", folder, PREFIXES[part],
                             dimensions == IDX_LABELS ? "labels" : "images",
                             spelling % 2 ? '.' : '-', dimensions, spelling / 2 ? ".gz" : ""));
        if (is_file(*path))
            return PITH_OK;
    }
    *path = NULL;
    return PITH_OK;
}

static pith_status list_arrays(Walk *walk, const Source *source, Part part, Listing *listing) {
    Arena *arena = walk->arena;
    const char *path = source->parts[part], *labels_path;
    TRY(find_file(arena, source->path, part, IDX_LABELS, &labels_path));
    if (!labels_path)
        return FAIL(PITH_BAD_INPUT, "%s: it has no labels; put %s-labels-idx1-ubyte beside it",
                    path, PREFIXES[part]);
    IdxArray images, labels;
    TRY(idx_read(arena, labels_path, IDX_LABELS, &labels));
    TRY(idx_read(arena, path, IDX_IMAGES, &images));
    if (images.count != labels.count)
        return FAIL(PITH_BAD_INPUT, "%s: %d images, but %s has %d labels; use files of one set",
                    path, images.count, labels_path, labels.count);
    if (images.count > MAX_IMAGES)
        return FAIL(PITH_BAD_INPUT, "%s: more than %d images; use fewer", path, MAX_IMAGES);

    *listing = (Listing){.path = path, .samples.count = images.count};
    TRY_NEW(arena, listing->samples.items, images.count);
    int classes = 0;
    for (int i = 0; i < images.count; i++) {
        const uint8_t *grey = images.bytes + (size_t)i * images.height * images.width;
        listing->samples.items[i] = (Sample){.path = path,
                                             .label = labels.bytes[i],
                                             .height = images.height,
                                             .width = images.width,
                                             .pixels = grey,
                                             .channels = 1,
                                             .index = i};
        classes = MAX(classes, labels.bytes[i] + 1);
    }
    return listing_name_classes(arena, source->path, "classes.txt", classes, listing);
}

pith_status source_of_idx_files(Walk *walk, Source *source) {
    for (Part part = 0; part < PART_COUNT; part++) {
        if (PREFIXES[part])
            TRY(find_file(walk->arena, source->path, part, IDX_IMAGES, &source->parts[part]));
        if (source->parts[part])
            source->list = list_arrays;
    }
    return PITH_OK;
}
