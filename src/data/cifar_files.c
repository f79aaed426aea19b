/* The binary version of CIFAR-10 and CIFAR-100. A file is a run of records: one label, or a coarse
 * and a fine one, then the red, green and blue planes. */
#include "base/file.h"
#include "base/numbers.h"
#include "data/source.h"

enum { SIDE = 32, PLANE = SIDE * SIDE, IMAGE = 3 * PLANE, MOST_FILES = 5 };

typedef struct {
    const char *name;
    const char *subfolder; /* that its archive unpacks to */
    const char *files[PART_COUNT][MOST_FILES];
    const char *names_file;
    int label_bytes, classes;
} Edition;

static const Edition CIFAR_10 = {
    "CIFAR-10",
    "cifar-10-batches-bin",
    {[PART_TRAIN] = {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                     "data_batch_5.bin"},
     [PART_TEST] = {"test_batch.bin"}},
    "batches.meta.txt",
    .label_bytes = 1,
    .classes = 10,
};

static const Edition CIFAR_100 = {
    "CIFAR-100",
    "cifar-100-binary",
    {[PART_TRAIN] = {"train.bin"}, [PART_TEST] = {"test.bin"}},
    "fine_label_names.txt",
    .label_bytes = 2,
    .classes = 100,
};

static pith_status read_records(Arena *arena, const Edition *edition, const char *path,
                                MappedFile file, Samples *samples) {
    const size_t record = (size_t)edition->label_bytes + IMAGE, count = file.size / record;
    if (count == 0 || file.size % record)
        return FAIL(PITH_BAD_INPUT,
                    "%s: cut short, or not a file of %s, whose records have %zu bytes; "
                    "download its binary version again",
                    path, edition->name, record);
    if (count > MAX_IMAGES / MOST_FILES)
        return FAIL(PITH_BAD_INPUT, "%s: more than %d images; use fewer", path,
                    MAX_IMAGES / MOST_FILES);
    uint8_t *rgb;
    TRY_NEW(arena, rgb, count * IMAGE);
    TRY_NEW(arena, samples->items, count);
    for (int i = 0; i < (int)count; i++, rgb += IMAGE) {
        const uint8_t *planes = file.bytes + (size_t)i * record + edition->label_bytes;
        const int label = planes[-1];
        if (label >= edition->classes)
            return FAIL(PITH_BAD_INPUT, "%s[%d]: %s has no label %d; download the file again", path,
                        i, edition->name, label);
        for (int channel = 0; channel < 3; channel++)
            for (int at = 0; at < PLANE; at++)
                rgb[3 * at + channel] = planes[channel * PLANE + at];
        samples->items[samples->count++] = (Sample){.path = path,
                                                    .label = label,
                                                    .height = SIDE,
                                                    .width = SIDE,
                                                    .pixels = rgb,
                                                    .channels = 3,
                                                    .index = i};
    }
    return PITH_OK;
}

static pith_status append_file(Arena *arena, const Edition *edition, const char *path,
                               Samples *samples) {
    MappedFile file;
    Samples more = {0};
    TRY(file_map(path, &file));
    const pith_status status = read_records(arena, edition, path, file, &more);
    file_unmap(&file);
    TRY(status);
    return samples_append(arena, samples, more);
}

static pith_status list_edition(Arena *arena, const Edition *edition, const char *folder, Part part,
                                Listing *listing) {
    *listing = (Listing){.path = folder};
    for (int i = 0; i < MOST_FILES && edition->files[part][i]; i++) {
        const char *path;
        TRY_SET(path, arena_format(arena, "%s/%s", folder, edition->files[part][i]));
        TRY(append_file(arena, edition, path, &listing->samples));
    }
    return listing_name_classes(arena, folder, edition->names_file, edition->classes, listing);
}

static pith_status list_cifar_10(Walk *walk, const Source *source, Part part, Listing *listing) {
    return list_edition(walk->arena, &CIFAR_10, source->parts[part], part, listing);
}

static pith_status list_cifar_100(Walk *walk, const Source *source, Part part, Listing *listing) {
    return list_edition(walk->arena, &CIFAR_100, source->parts[part], part, listing);
}

/* A part is there if any of its files is, so that a missing one is named and not passed over. */
static pith_status find_parts(const Edition *edition, const char *folder, Source *source) {
    for (Part part = 0; part < PART_COUNT; part++)
        for (int i = 0; i < MOST_FILES && edition->files[part][i]; i++) {
            Path path;
            TRY(path_format(&path, "%s/%s", folder, edition->files[part][i]));
            if (!is_file(path.text))
                continue;
            source->parts[part] = folder;
            source->list = edition == &CIFAR_10 ? list_cifar_10 : list_cifar_100;
        }
    return PITH_OK;
}

pith_status source_of_cifar_files(Walk *walk, Source *source) {
    const Edition *const editions[] = {&CIFAR_10, &CIFAR_100};
    for (size_t i = 0; i < COUNT_OF(editions) && !source->list; i++) {
        const char *inner;
        TRY_SET(inner, arena_format(walk->arena, "%s/%s", source->path, editions[i]->subfolder));
        TRY(find_parts(editions[i], is_folder(inner) ? inner : source->path, source));
    }
    return PITH_OK;
}
