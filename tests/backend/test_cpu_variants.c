/* Each variant that this CPU can run, with teams that do and do not divide the work evenly. */
#include "backend/cpu/cpu.h"
#include "base/threads.h"
#include "support/check.h"
#include "support/harness.h"

static bool is_slow(const Backend *backend) {
    return strcmp(backend->name, "portable") == 0 || strcmp(backend->name, "emulated") == 0;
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
        if (slow_ones_too || !is_slow(backend)) {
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
