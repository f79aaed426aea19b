#include "listing.h"

#include <string.h>

#include "fuzz.h"

static void check_sample(const Sample *sample, const Listing *listing) {
    REQUIRE(sample->label >= 0 && sample->label < listing->classes);
    REQUIRE(strlen(listing->class_names[sample->label]) > 0 && strlen(sample->path) > 0);
    if (sample->pixels)
        fuzz_touch(sample->pixels, (size_t)sample->height * sample->width * sample->channels);
}

static pith_status list_parts(Walk *walk, const Source *source) {
    for (Part part = 0; part < PART_COUNT; part++) {
        Listing listing = {0};
        if (source->parts[part])
            TRY(source->list(walk, source, part, &listing));
        for (int i = 0; i < listing.samples.count; i++)
            check_sample(&listing.samples.items[i], &listing);
    }
    return source->list ? PITH_OK : FAIL(PITH_BAD_INPUT, "%s: no data set", source->path);
}

pith_status fuzz_list(pith_status (*find)(Walk *walk, Source *source), const char *path,
                      const pith_data_options *options) {
    Arena arena = {0};
    Walk walk = {.arena = &arena};
    Source source = {.path = path, .options = options};
    pith_status status = find(&walk, &source);
    if (status == PITH_OK)
        status = list_parts(&walk, &source);
    walk_end(&walk);
    arena_free(&arena);
    return status;
}
