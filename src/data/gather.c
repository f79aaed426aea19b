#include "data/gather.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/monitor.h"
#include "data/labels.h"
#include "io/unicode.h"

static pith_status open_folder(Walk *walk, Source *source) {
    TRY(source_of_idx_files(walk, source));
    if (!source->list)
        TRY(source_of_cifar_files(walk, source));
    return source->list ? PITH_OK : source_of_class_folders(walk, source);
}

pith_status source_open(Walk *walk, const char *path, const pith_data_options *options,
                        Source *source) {
    *source = (Source){.path = path, .options = options};
    if (options->group_pattern && options->group_column)
        return FAIL(PITH_BAD_OPTION, "give either --group-column or --group-pattern");
    if (options->group_pattern)
        TRY_SET(source->grouped_by, arena_format(walk->arena, "the pattern '%s' in file names",
                                                 options->group_pattern));
    if (is_folder(path))
        return open_folder(walk, source);
    if (!is_file(path) || is_image_file(path))
        return FAIL(PITH_BAD_INPUT,
                    "%s: %s; give a folder of class folders, or a table of files and labels", path,
                    is_file(path) ? "one image is no data set" : "no such folder or file");
    return source_of_label_table(walk, source);
}

/* As a model's configuration will store it, so that a name which is not UTF-8 matches later. */
static pith_status make_text(Arena *arena, const char **name) {
    json_t *text = json_from_text(*name);
    if (!text)
        return FAIL_NO_MEMORY();
    *name = arena_format(arena, "%s", json_string_value(text));
    json_decref(text);
    return *name ? PITH_OK : PITH_NO_MEMORY;
}

/* Lists a part, and counts each class's images. */
static pith_status list(Walk *walk, const Source *source, Part part, Listing *listing,
                        int **sizes) {
    TRY(source->list(walk, source, part, listing));
    if (source->options->label_map)
        TRY(labels_map(walk->arena, source->options->label_map, listing));
    if (source->options->group_pattern)
        TRY(groups_from_pattern(walk->arena, source->options->group_pattern, &listing->samples));
    TRY_NEW(walk->arena, *sizes, listing->classes);
    for (int label = 0; label < listing->classes; label++)
        TRY(make_text(walk->arena, &listing->class_names[label]));
    for (int i = 0; i < listing->samples.count; i++)
        (*sizes)[listing->samples.items[i].label]++;
    return PITH_OK;
}

static pith_status fail_without_images(const Source *source, const char *path) {
    if (source->options->label_map)
        return FAIL(PITH_BAD_INPUT, "%s: no images are left; give --label-map a class to keep",
                    path);
    return FAIL(
        PITH_BAD_INPUT,
        "%s: no class folders with images; put each class's images in a folder named for it", path);
}

static void relabel(Samples *samples, const int *labels) {
    for (int i = 0; i < samples->count; i++)
        samples->items[i].label = labels[samples->items[i].label];
}

static pith_status refuse_one_group(const Source *source, const Samples *samples) {
    const char *first = samples->items[0].group;
    for (int i = 0; i < samples->count; i++)
        if (!first || strcasecmp(first, samples->items[i].group) != 0)
            return PITH_OK;
    return FAIL(PITH_BAD_INPUT,
                "%s: %s gives '%s' for every image, so patients cannot be kept apart; find them "
                "in the file names with --group-pattern REGEX%s",
                source->path, source->grouped_by, first,
                source->options->group_pattern
                    ? ""
                    : ", name another --group-column, or give --group-column none");
}

pith_status gather_training(Walk *walk, const Source *source, Dataset *dataset) {
    if (!source->parts[PART_TRAIN])
        return FAIL(PITH_BAD_INPUT, "%s: only validation or test images; add a training part",
                    source->path);
    Listing listing;
    int *sizes, *labels;
    TRY(list(walk, source, PART_TRAIN, &listing, &sizes));
    if (listing.samples.count == 0)
        return fail_without_images(source, listing.path);
    TRY(refuse_one_group(source, &listing.samples));
    dataset->grouped_by = source->grouped_by;
    TRY_NEW(walk->arena, labels, listing.classes);
    for (int label = 0, small = 0; label < listing.classes; label++) {
        const char *name = listing.class_names[label];
        if (sizes[label] == listing.samples.count)
            return FAIL(PITH_BAD_INPUT,
                        "%s: only one class, '%s', has images; training needs at least two",
                        listing.path, name);
        if (sizes[label] <= 1 && small++ < MOST_NAMED)
            monitor_notice(walk->monitor, "%s: class '%s' has %s", listing.path, name,
                           sizes[label] ? "only one image, which goes to training"
                                        : "no images, and is left out");
        labels[label] = dataset->classes;
        if (sizes[label])
            listing.class_names[dataset->classes++] = name;
    }
    relabel(&listing.samples, labels);
    dataset->class_names = listing.class_names;
    dataset->parts[PART_TRAIN] = listing.samples;
    return PITH_OK;
}

/* Names are found by their addresses in the data set's own array, which give their labels. */
typedef const char *const *NameSlot;

static int compare_names(const void *left, const void *right) {
    return strcmp(**(const NameSlot *)left, **(const NameSlot *)right);
}

static pith_status refuse_class(Arena *arena, const Dataset *dataset, const char *owner,
                                const char *path, const char *name) {
    const char *folded, *other;
    TRY_SET(folded, unicode_folded(arena, name));
    for (int label = 0; label < dataset->classes; label++) {
        TRY_SET(other, unicode_folded(arena, dataset->class_names[label]));
        if (strcmp(folded, other) == 0)
            return FAIL(PITH_BAD_INPUT,
                        "%s: class '%s' is not a class of %s, which has '%s'; rename it, as "
                        "--label-map can",
                        path, name, owner, dataset->class_names[label]);
    }
    return FAIL(PITH_BAD_INPUT,
                "%s: class '%s' is not a class of %s; rename it, as --label-map can, or remove it",
                path, name, owner);
}

static pith_status match_classes(Arena *arena, const Dataset *dataset, const char *owner,
                                 Listing *listing, const int *sizes) {
    NameSlot *known;
    int *labels;
    TRY_NEW(arena, known, dataset->classes);
    TRY_NEW(arena, labels, listing->classes);
    for (int label = 0; label < dataset->classes; label++)
        known[label] = &dataset->class_names[label];
    qsort(known, (size_t)dataset->classes, sizeof *known, compare_names);
    for (int label = 0; label < listing->classes; label++) {
        NameSlot name = &listing->class_names[label];
        NameSlot *found =
            bsearch(&name, known, (size_t)dataset->classes, sizeof *known, compare_names);
        if (found)
            labels[label] = (int)(*found - dataset->class_names);
        else if (sizes[label])
            return refuse_class(arena, dataset, owner, listing->path, *name);
    }
    relabel(&listing->samples, labels);
    return PITH_OK;
}

pith_status gather_held_out(Walk *walk, const Source *source, Part part, const char *owner,
                            Dataset *dataset) {
    if (!dataset->grouped_by && !dataset->parts[PART_TRAIN].count)
        dataset->grouped_by = source->grouped_by;
    for (Part from = 0; from < PART_COUNT; from++) {
        if (!source->parts[from] || (source->parts[part] && from != part))
            continue;
        Listing listing;
        int *sizes;
        TRY(list(walk, source, from, &listing, &sizes));
        TRY(match_classes(walk->arena, dataset, owner, &listing, sizes));
        TRY(samples_append(walk->arena, &dataset->parts[part], listing.samples));
    }
    if (dataset->parts[part].count == 0)
        return fail_without_images(source,
                                   source->parts[part] ? source->parts[part] : source->path);
    return PITH_OK;
}
