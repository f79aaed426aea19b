/* Each variant that this CPU can run, with teams that do and do not divide the work evenly. */
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "base/threads.h"
#include "support/check.h"
#include "support/harness.h"

static bool is_wanted(const char *name, bool slow_ones_too) {
    const char *only = getenv("PITH_KERNELS");
    if (only)
        return strcmp(name, only) == 0;
    return slow_ones_too || (strcmp(name, "portable") != 0 && strcmp(name, "emulated") != 0);
}

static void check_variants(int threads, bool slow_ones_too) {
    assert_ok(threads_use(threads));
    int opened = 0, mismatches = 0;
    for (int variant = 0; variant < cpu_variant_count(); variant++) {
        Backend *backend;
        const pith_status status = cpu_open_variant(variant, &backend);
        if (status == PITH_UNSUPPORTED)
            continue;
        assert_ok(status);
        if (is_wanted(backend->name, slow_ones_too)) {
            print_message("%s\n", backend->name);
            mismatches += harness_check(backend);
        }
        backend_close(backend);
        opened++;
    }
    assert_int_not_equal(opened, 0);
    assert_int_equal(mismatches, 0);
}

static void one_thread_matches_the_reference(void **state) {
    check_variants(1, false);
}

static void two_threads_match_the_reference(void **state) {
    check_variants(2, true);
}

static void nine_threads_match_the_reference(void **state) {
    check_variants(9, false);
}

static int tear_down(void **state) {
    harness_finish();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_matches_the_reference),
        cmocka_unit_test(two_threads_match_the_reference),
        cmocka_unit_test(nine_threads_match_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
