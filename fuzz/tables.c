/* Tables of labels, with a --label-map; of circles; and of time series. */
#include <string.h>

#include "data/labels.h"
#include "data/series.h"
#include "data/truth.h"
#include "fuzz.h"
#include "listing.h"

static Sample images[] = {
    {.path = "images/a/1.png"}, {.path = "images/a/2_caf\xC3\xA9.JPG"}, {.path = "images/b/1.png"}};
enum { IMAGES = sizeof images / sizeof *images, SIDE = 24 };

static pith_status map_labels(Arena *arena, const char *path) {
    MappedFile file;
    TRY(file_map(path, &file));
    char *map = arena_allocate(arena, file.size + 1, 1);
    if (map && file.size)
        memcpy(map, file.bytes, file.size);
    file_unmap(&file);
    Sample samples[] = {{.label = 0}, {.label = 1}, {.label = 2}};
    Listing listing = {path, (const char *[]){"1", "2", "4a"}, 3, {samples, 3}};
    return map ? labels_map(arena, map, &listing) : PITH_NO_MEMORY;
}

static pith_status read_labels(const char *path) {
    if (!is_folder("images")) {
        TRY(folder_create("images/a"));
        TRY(folder_create("images/b"));
        for (int i = 0; i < IMAGES; i++)
            TRY(file_write(images[i].path, "", 0));
    }
    return fuzz_list(source_of_label_table, path, &(pith_data_options){.images = "images"});
}

static pith_status read_circles(Arena *arena, const char *path) {
    Truth truth;
    Region region;
    pith_status status = truth_open(path, (Samples){images, IMAGES}, NULL, &truth);
    for (int i = 0; status == PITH_OK && i < IMAGES; i++)
        status = truth_region(arena, &truth, images[i].path, &(Image){SIDE, SIDE, NULL}, &region);
    truth_close(&truth);
    return status;
}

static pith_status read_series(Arena *arena, const char *path) {
    const char *paths[] = {path, "more-series"};
    const pith_correlate_options options = {
        .paths = paths, .count = is_file(paths[1]) ? 2 : 1, .transposed = is_file("transposed")};
    Cohort cohort;
    return cohort_read(arena, arena, &options, NULL, &cohort);
}

static pith_status read_files(void) {
    Arena arena = {0};
    const pith_status status = is_file("circles")     ? read_circles(&arena, "circles")
                               : is_file("series")    ? read_series(&arena, "series")
                               : is_file("label-map") ? map_labels(&arena, "label-map")
                                                      : read_labels("labels");
    arena_free(&arena);
    return status;
}

const FuzzTarget FUZZ_TABLES = {
    "tables",
    {"labels", "label-map", "circles", "series", "more-series", "transposed"},
    read_files};
