/* Without a GPU, this checks the error and reports a skip. */
#include <string.h>

#include "backend/cuda/open.h"
#include "support/check.h"
#include "support/feeding.h"
#include "support/harness.h"

enum { SKIPPED = 77 };

static void check_precision(pith_precision precision, ElementType activations) {
    Backend *backend;
    assert_ok(cuda_open(precision, &backend));
    assert_int_equal(backend->activations, activations);
    assert_int_equal(harness_check(backend), 0);
    backend_close(backend);
}

static void fp32_matches_the_reference(void **state) {
    check_precision(PITH_PRECISION_FP32, TYPE_F32);
}

static void bf16_matches_the_reference(void **state) {
    check_precision(PITH_PRECISION_BF16, TYPE_BF16);
}

static void too_much_memory_is_an_error_that_passes(void **state) {
    Backend *backend;
    void *memory;
    float value = 1;
    assert_ok(cuda_open(PITH_PRECISION_AUTO, &backend));
    assert_fails(backend->allocate(backend, MEMORY_DEVICE, (size_t)1 << 44, &memory),
                 PITH_NO_MEMORY, "GPU");
    assert_ok(backend->allocate(backend, MEMORY_DEVICE, sizeof value, &memory));
    assert_ok(backend->download(backend, &value, memory, sizeof value));
    assert_near(value, 0, 0);
    backend->release(backend, MEMORY_DEVICE, memory, sizeof value);
    backend_close(backend);
}

static void resizing_gives_the_bytes_of_the_host(void **state) {
    Backend *backend;
    assert_ok(cuda_open(PITH_PRECISION_AUTO, &backend));
    assert_non_null(backend->resize);
    feeding_check(backend);
    backend_close(backend);
}

static int tear_down(void **state) {
    harness_finish();
    return 0;
}

int main(void) {
    Backend *backend;
    const pith_status status = cuda_open(PITH_PRECISION_AUTO, &backend);
    if (status != PITH_OK) {
        print_message("%s\n", pith_error_message());
        return status == PITH_UNSUPPORTED && strstr(pith_error_message(), "--device cpu") ? SKIPPED
                                                                                          : 1;
    }
    backend_close(backend);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fp32_matches_the_reference),
        cmocka_unit_test(bf16_matches_the_reference),
        cmocka_unit_test(resizing_gives_the_bytes_of_the_host),
        cmocka_unit_test(too_much_memory_is_an_error_that_passes),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
