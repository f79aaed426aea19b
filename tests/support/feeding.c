#include "support/feeding.h"

#include <stdlib.h>

#include "base/random.h"
#include "data/feed.h"
#include "support/check.h"
#include "support/pictures.h"

enum { SAMPLES = 12, BATCH = 5, ROUNDS = 12 };

/* Mostly near the final size; some tiny, some long, and some too large for a parcel. */
static int random_side(Random *random) {
    static const int most[] = {3, 40, 90, 90, 500};
    return 1 + (int)random_below(random, (uint64_t)most[random_below(random, 5)]);
}

static void check_batches(Backend *backend, const LoadOptions *options, Sample *samples) {
    const size_t bytes = image_bytes(options->fit.height, options->fit.width);
    uint8_t *expected = malloc(SAMPLES * bytes), *actual = malloc(SAMPLES * bytes);
    assert_ok(load_samples(options, samples, NULL, SAMPLES, expected));
    Feed feed;
    assert_ok(feed_create(backend, &options->fit, (Samples){samples, SAMPLES}, BATCH, true, &feed));
    assert_ok(feed_load(&feed, options, samples, NULL, BATCH));
    for (int done = 0; done < SAMPLES;) {
        const int count = feed.count, next = done + count, left = SAMPLES - next;
        const uint8_t *pixels = feed_take(&feed);
        assert_ok(feed_load(&feed, options, samples + next, NULL, left < BATCH ? left : BATCH));
        assert_ok(backend->download(backend, actual + done * bytes, pixels, count * bytes));
        done = next;
    }
    feed_free(&feed);
    assert_memory_equal(actual, expected, SAMPLES * bytes);
    free(expected);
    free(actual);
}

void feeding_check(Backend *backend) {
    for (int round = 0; round < ROUNDS; round++) {
        Random random = random_stream(1, "feeding", (uint64_t)round, 0);
        Image images[SAMPLES];
        Sample samples[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            const int height = random_side(&random), width = random_side(&random);
            images[i] = picture_noise(random_bits(&random), height, width);
            samples[i] = (Sample){"noise",
                                  .height = height,
                                  .width = width,
                                  .hash = (uint64_t)i,
                                  .pixels = images[i].pixels,
                                  .channels = 3};
        }
        const Fit fit = {24 + round, 48 - round,
                         .filter = round % 2 ? FILTER_BICUBIC : FILTER_BILINEAR,
                         .mode = round % 4 < 2 ? FIT_SQUASH : FIT_CROP_TIMM, .crop_share = 0.9};
        check_batches(backend, &(LoadOptions){fit, PITH_AUGMENT_NONE + round % 3, 7, round},
                      samples);
        for (int i = 0; i < SAMPLES; i++)
            image_free(&images[i]);
    }
}
