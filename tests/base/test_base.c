#include <math.h>
#include <sched.h>
#include <string.h>

#include "base/arena.h"
#include "base/element.h"
#include "base/file.h"
#include "base/random.h"
#include "base/rank.h"
#include "base/threads.h"
#include "support/check.h"

static void write_text(const char *path, const char *text) {
    assert_ok(file_write(path, text, strlen(text)));
}

static void the_tightest_cgroup_quota_holds(void **state) {
    write_text(scratch_path("v2/cpu.max"), "max 100000\n");
    write_text(scratch_path("v2/pod/cpu.max"), "150000 100000\n");
    write_text(scratch_path("v2/pod/job/cpu.max"), "800000 100000\n");
    assert_int_equal(threads_cgroup_quota(scratch_path("v2"), "/pod/job"), 2);
    assert_int_equal(threads_cgroup_quota(scratch_path("v2"), "/elsewhere"), 0);

    write_text(scratch_path("v1/cpu.cfs_quota_us"), "-1\n");
    write_text(scratch_path("v1/cpu.cfs_period_us"), "100000\n");
    assert_int_equal(threads_cgroup_quota(scratch_path("v1"), "/"), 0);
    write_text(scratch_path("v1/cpu.cfs_quota_us"), "300000\n");
    assert_int_equal(threads_cgroup_quota(scratch_path("v1"), "/docker/outside"), 3);
}

static void the_default_team_is_no_larger_than_the_affinity(void **state) {
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_ok(threads_use(0));
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_int_equal(threads_count(), 1);
}

static void a_failed_write_leaves_the_old_file(void **state) {
    const char *path = scratch_path("kept.txt");
    write_text(path, "old");
    NewFile file;
    assert_ok(file_begin(path, &file));
    fputs("new", file.stream);
    assert_fails(file_finish(&file, FAIL(PITH_IO_ERROR, "the disk is full")), PITH_IO_ERROR,
                 "full");
    assert_false(is_file(file.temporary.text));
    MappedFile kept;
    assert_ok(file_map(path, &kept));
    assert_memory_equal(kept.bytes, "old", 3);
    file_unmap(&kept);
    assert_fails(folder_create(path), PITH_IO_ERROR, "not a folder");
}

static void a_size_that_overflows_is_refused(void **state) {
    Arena arena = {0};
    assert_null(arena_allocate(&arena, SIZE_MAX / 2, 4));
    assert_non_null(strstr(pith_error_message(), "out of memory"));
    assert_int_equal((uintptr_t)arena_allocate(&arena, 3, 1) % CACHE_LINE, 0);
    arena_free(&arena);
}

static void streams_differ_by_each_part_of_their_name(void **state) {
    Random streams[] = {random_stream(1, "a", 2, 3), random_stream(0, "a", 2, 3),
                        random_stream(1, "b", 2, 3), random_stream(1, "a", 3, 2)};
    Random again = random_stream(1, "a", 2, 3);
    uint64_t first = random_bits(&again);
    for (int i = 0; i < 4; i++)
        assert_int_equal(random_bits(&streams[i]) == first, i == 0);
}

static void permutations_and_normals_are_unbiased(void **state) {
    enum { DRAWS = 20000, COUNT = 4 };
    int places[COUNT][COUNT] = {0}, order[COUNT];
    double sum = 0, squares = 0;
    Random random = random_stream(5, "test", 0, 0);
    for (int draw = 0; draw < DRAWS; draw++) {
        random_permutation(&random, order, COUNT);
        for (int i = 0; i < COUNT; i++)
            places[i][order[i]]++;
        double normal = random_normal(&random);
        sum += normal;
        squares += normal * normal;
    }
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < COUNT; j++)
            assert_near((double)places[i][j] / DRAWS, 1.0 / COUNT, 0.015);
    assert_near(sum / DRAWS, 0, 0.03);
    assert_near(squares / DRAWS, 1, 0.04);
}

static void ties_keep_their_order_and_nan_is_last(void **state) {
    int order[5];
    rank_descending((float[]){1, NAN, 3, 1, -2}, 5, order);
    assert_memory_equal(order, ((int[]){2, 0, 3, 4, 1}), sizeof order);
}

static void bf16_rounds_ties_to_even(void **state) {
    assert_near(bf16_to_float(bf16_from_float(1 + 0x1p-8F)), 1, 0);
    assert_near(bf16_to_float(bf16_from_float(1 + 0x3p-8F)), 1 + 0x1p-6, 0);
    assert_true(isnan(bf16_to_float(bf16_from_float(NAN))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_cgroup_quota_holds),
        cmocka_unit_test(the_default_team_is_no_larger_than_the_affinity),
        cmocka_unit_test(a_failed_write_leaves_the_old_file),
        cmocka_unit_test(a_size_that_overflows_is_refused),
        cmocka_unit_test(streams_differ_by_each_part_of_their_name),
        cmocka_unit_test(permutations_and_normals_are_unbiased),
        cmocka_unit_test(ties_keep_their_order_and_nan_is_last),
        cmocka_unit_test(bf16_rounds_ties_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
