/* A device whose memory others have taken since it was opened. */
#include "model/network.h"
#include "support/check.h"
#include "support/tiny.h"

enum { IMAGES = 4 };

static pith_status (*allocate_freely)(Backend *, MemoryKind, size_t, void **);
static size_t most_bytes;

static pith_status allocate(Backend *backend, MemoryKind kind, size_t bytes, void **memory) {
    return bytes > most_bytes ? FAIL(PITH_NO_MEMORY, "out of memory")
                              : allocate_freely(backend, kind, bytes, memory);
}

typedef struct {
    int group;
    size_t workspace;
    float logits[IMAGES * TINY_CLASSES];
} Run;

static pith_status predict_within(size_t bytes, Run *run) {
    Backend *backend;
    Model model;
    Network network;
    assert_ok(backend_open_reference(TYPE_F32, &backend));
    allocate_freely = backend->allocate;
    backend->allocate = allocate;
    most_bytes = bytes;
    tiny_model(1, &model);

    uint8_t pixels[IMAGES * TINY_BYTES];
    Random random = random_stream(1, "short memory", 0, 0);
    for (size_t i = 0; i < IMAGES; i++)
        tiny_image(&random, 0, pixels + i * TINY_BYTES);
    pith_status status =
        network_create(backend, &model, &(NetworkOptions){.batch = IMAGES}, &network);
    if (status == PITH_OK)
        status = network_predict(&network, pixels, IMAGES, (Predictions){.logits = run->logits});
    run->group = network.predict.program.images;
    run->workspace = network.workspace.bytes;
    network_free(&network);
    model_free(&model);
    backend_close(backend);
    return status;
}

static void groups_shrink_until_they_fit(void **state) {
    Run ample, halved, single;
    assert_ok(predict_within(SIZE_MAX, &ample));
    assert_int_equal(ample.group, IMAGES);
    assert_ok(predict_within(ample.workspace - 1, &halved));
    assert_int_equal(halved.group, IMAGES / 2);
    assert_ok(predict_within(halved.workspace - 1, &single));
    assert_int_equal(single.group, 1);
    assert_memory_equal(single.logits, ample.logits, sizeof ample.logits);
    assert_fails(predict_within(single.workspace - 1, &single), PITH_NO_MEMORY, "memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(groups_shrink_until_they_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
