/* MNIST's layout: IDX files of images and of labels, for the parts "train" and "t10k". */
#include <string.h>

#include "base/file.h"
#include "base/numbers.h"
#include "data/source.h"
#include "io/idx.h"

enum { MAX_CLASSES = 256 }; /* a label is one byte */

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

static char *trim(char *line) {
    line += strspn(line, " \t");
    for (size_t end = strlen(line); end > 0 && strchr(" \t", line[end - 1]); end--)
        line[end - 1] = '\0';
    return line;
}

static pith_status parse_names(const char *path, char *text, Listing *listing) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (char *line; (line = strsep(&text, "\r\n"));) {
        const char *name = trim(line);
        if (!*name)
            continue;
        for (int label = 0; label < listing->classes; label++)
            if (strcmp(name, listing->class_names[label]) == 0)
                return FAIL(PITH_BAD_INPUT, "%s: '%s' is there twice; name each class once", path,
                            name);
        if (listing->classes == MAX_CLASSES)
            return FAIL(PITH_BAD_INPUT, "%s: more than %d names; give one line for each label",
                        path, MAX_CLASSES);
        listing->class_names[listing->classes++] = name;
    }
    return PITH_OK;
}

static pith_status read_names(Arena *arena, const char *path, Listing *listing) {
    MappedFile file;
    TRY(file_map(path, &file));
    bool is_text = !file.size || !memchr(file.bytes, 0, file.size);
    char *text = arena_allocate(arena, file.size + 1, 1);
    if (text && file.size)
        memcpy(text, file.bytes, file.size);
    file_unmap(&file);
    if (!is_text)
        return FAIL(PITH_BAD_INPUT, "%s: not plain text; save it as UTF-8", path);
    return text ? parse_names(path, text, listing) : PITH_NO_MEMORY;
}

static pith_status name_classes(Arena *arena, const char *folder, int needed, Listing *listing) {
    Path path;
    TRY(path_format(&path, "%s/classes.txt", folder));
    TRY_NEW(arena, listing->class_names, MAX_CLASSES);
    if (!is_file(path.text)) {
        for (; listing->classes < needed; listing->classes++)
            TRY_SET(listing->class_names[listing->classes],
                    arena_format(arena, "%d", listing->classes));
        return PITH_OK;
    }
    TRY(read_names(arena, path.text, listing));
    if (listing->classes < needed)
        return FAIL(PITH_BAD_INPUT, "%s: no name for label %d; give one line for each, from 0",
                    path.text, listing->classes);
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
                                             .grey = grey,
                                             .index = i};
        classes = MAX(classes, labels.bytes[i] + 1);
    }
    return name_classes(arena, source->path, classes, listing);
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
