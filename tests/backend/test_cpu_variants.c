/* Each variant that this CPU can run, with teams that do and do not divide the work evenly. */
#include <stdlib.h>

#include "backend/cpu/cpu.h"
#include "base/threads.h"
#include "support/check.h"
#include "support/harness.h"

/* Checks up to `most`, best first. PITH_KERNELS keeps to those of one name. */
static void check_variants(int threads, int most) {
    assert_ok(threads_use(threads));
    const char *only = getenv("PITH_KERNELS");
    int checked = 0, mismatches = 0;
    for (int variant = 0; variant < cpu_variant_count() && checked < most; variant++) {
        Backend *backend;
        const pith_status status = cpu_open_variant(variant, &backend);
        if (status == PITH_UNSUPPORTED)
            continue;
        assert_ok(status);
        if (!only || strcmp(backend->name, only) == 0) {
            print_message("%s\n", backend->name);
            mismatches += harness_check(backend);
            checked++;
        }
        backend_close(backend);
    }
    assert_int_not_equal(checked, 0);
    assert_int_equal(mismatches, 0);
}

static void the_best_matches_the_reference_on_one_thread(void **state) {
    check_variants(1, 1);
}

static void all_match_the_reference_on_two_threads(void **state) {
    check_variants(2, cpu_variant_count());
}

static void the_best_matches_the_reference_on_nine_threads(void **state) {
    check_variants(9, 1);
}

static int tear_down(void **state) {
    harness_finish();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_best_matches_the_reference_on_one_thread),
        cmocka_unit_test(all_match_the_reference_on_two_threads),
        cmocka_unit_test(the_best_matches_the_reference_on_nine_threads),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
