#include "data/feed.h"

#include <stdatomic.h>
#include <string.h>

#include "backend/resizing.h"
#include "base/numbers.h"

/* In final sizes: what a batch's images may take on average, and any one of them. The host resizes
 * those that do not fit, which is slower but gives the same bytes. */
enum { MEAN_SOURCE = 5, LARGEST_SOURCE = 32 };
static const size_t most_spare = (size_t)512 << 20;

/* One that the team is filling. Each image is sure of room for its final size. */
typedef struct {
    const Feed *feed;
    uint8_t *bytes;
    atomic_size_t used, spare;
} Parcel;

static size_t aligned(size_t bytes) {
    return ROUND_UP(bytes, CACHE_LINE);
}

static size_t final_bytes(const Feed *feed) {
    return aligned(image_bytes(feed->height, feed->width));
}

static size_t taps_bytes(const ResizePass *pass) {
    return aligned((size_t)(TAP_WEIGHTS + pass->most_taps) * (size_t)pass->outputs *
                   sizeof(int32_t));
}

static void pack_taps(const ResizePass *pass, int32_t *rows) {
    for (int output = 0; output < pass->outputs; output++) {
        const Taps *taps = &pass->taps[output];
        rows[TAP_FIRST * pass->outputs + output] = taps->first - pass->first;
        rows[TAP_COUNT * pass->outputs + output] = taps->count;
        for (int i = 0; i < taps->count; i++)
            rows[(TAP_WEIGHTS + i) * pass->outputs + output] = taps->weights[i];
    }
}

/* For the pixels that the plan reads or, if they are more, for those after its first pass. */
static size_t pixel_room(const ResizePlan *plan) {
    const ResizePass *down = &plan->down, *across = &plan->across;
    size_t between = plan->down_first ? image_bytes(down->outputs, across->inputs)
                                      : image_bytes(down->inputs, across->outputs);
    return aligned(MAX(between, image_bytes(down->inputs, across->inputs)));
}

static bool make_room(Parcel *parcel, size_t bytes) {
    size_t sure = final_bytes(parcel->feed), wanted = bytes - MIN(bytes, sure);
    if (bytes > LARGEST_SOURCE * sure)
        return false;
    size_t spare = parcel->spare;
    while (spare >= wanted)
        if (atomic_compare_exchange_weak(&parcel->spare, &spare, spare - wanted))
            return true;
    return false;
}

static bool pack_source(Parcel *parcel, const Image *image, const ResizePlan *plan,
                        PackedImage *packed) {
    const ResizePass *down = &plan->down, *across = &plan->across;
    size_t taps = taps_bytes(down) + taps_bytes(across), bytes = taps + pixel_room(plan);
    if (!make_room(parcel, bytes))
        return false;
    size_t start = atomic_fetch_add(&parcel->used, bytes);
    *packed = (PackedImage){start + taps,   down->inputs,
                            across->inputs, .down_first = plan->down_first,
                            .down = start,  .across = start + taps_bytes(down)};
    pack_taps(down, (int32_t *)(parcel->bytes + packed->down));
    pack_taps(across, (int32_t *)(parcel->bytes + packed->across));
    const uint8_t *corner =
        image->pixels + image_bytes(down->first, image->width) + image_bytes(1, across->first);
    for (int y = 0; y < down->inputs; y++)
        memcpy(parcel->bytes + packed->pixels + image_bytes(y, across->inputs),
               corner + image_bytes(y, image->width), image_bytes(1, across->inputs));
    return true;
}

static pith_status pack_image(void *user, int index, const Image *image, Resize resize) {
    Parcel *parcel = user;
    PackedImage *packed = (PackedImage *)parcel->bytes + index;
    Arena arena = {0};
    ResizePlan plan;
    pith_status status =
        resize_plan(&arena, image, resize.filter, resize.rows, resize.columns, &plan);
    if (status == PITH_OK && !pack_source(parcel, image, &plan, packed)) {
        *packed = (PackedImage){atomic_fetch_add(&parcel->used, final_bytes(parcel->feed)),
                                .is_resized = true};
        status = resize_apply(image, resize, parcel->bytes + packed->pixels);
    }
    arena_free(&arena);
    return status;
}

static size_t spare_for(const Feed *feed, Samples samples, int batch) {
    size_t total = 0, for_taps = final_bytes(feed) / 4;
    for (int i = 0; i < samples.count; i++)
        total += MIN(image_bytes(samples.items[i].height, samples.items[i].width),
                     MEAN_SOURCE * final_bytes(feed));
    return MIN((total / (size_t)MAX(samples.count, 1) + for_taps) * (size_t)batch, most_spare);
}

static size_t list_bytes(int count) {
    return aligned((size_t)count * sizeof(PackedImage));
}

pith_status feed_create(Backend *backend, const Fit *fit, Samples samples, int batch, bool ahead,
                        Feed *feed) {
    *feed = (Feed){backend, fit->height, fit->width, .slots = ahead ? 2 : 1};
    size_t bytes = (size_t)batch * final_bytes(feed);
    if (backend->resize) {
        TRY(buffer_create(backend, MEMORY_DEVICE, bytes, &feed->pixels));
        feed->spare = spare_for(feed, samples, batch);
        bytes += list_bytes(batch) + feed->spare;
        TRY(buffer_create(backend, MEMORY_DEVICE, bytes, &feed->between));
    }
    for (int slot = 0; slot < feed->slots; slot++) {
        TRY(buffer_create(backend, MEMORY_STAGING, bytes, &feed->staging[slot]));
        if (backend->resize)
            TRY(buffer_create(backend, MEMORY_DEVICE, bytes, &feed->parcels[slot]));
    }
    return PITH_OK;
}

void feed_free(Feed *feed) {
    for (int slot = 0; slot < feed->slots; slot++) {
        buffer_free(&feed->staging[slot]);
        buffer_free(&feed->parcels[slot]);
    }
    buffer_free(&feed->between);
    buffer_free(&feed->pixels);
    *feed = (Feed){0};
}

pith_status feed_load(Feed *feed, const LoadOptions *options, const Sample *samples,
                      const int *order, int count) {
    Backend *backend = feed->backend;
    feed->slot = (feed->slot + 1) % feed->slots;
    feed->count = count;
    uint8_t *staging = feed->staging[feed->slot].memory;
    if (!backend->resize)
        return load_samples(options, samples, order, count, staging);
    Parcel parcel = {feed, staging, list_bytes(count), feed->spare};
    TRY(visit_samples(options, samples, order, count, pack_image, &parcel));
    backend->upload_ahead(backend, feed->parcels[feed->slot].memory, staging, parcel.used);
    return PITH_OK;
}

const uint8_t *feed_take(Feed *feed) {
    if (!feed->backend->resize)
        return feed->staging[feed->slot].memory;
    Resizing resizing = {feed->parcels[feed->slot].memory,
                         feed->between.memory,
                         feed->pixels.memory,
                         feed->count,
                         feed->height,
                         feed->width,
                         RESIZE_FRACTION_BITS};
    feed->backend->resize(feed->backend, &resizing);
    return feed->pixels.memory;
}
