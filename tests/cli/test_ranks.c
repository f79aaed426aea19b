/* `pith train` under mpirun. A build without the MPI module reports a skip. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mpi/module.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/command.h"
#include "support/tiny.h"

enum { SKIPPED = 77 };

#define MPIRUN                                                                                     \
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "                     \
    "--mca btl self,vader --mca mpi_yield_when_idle 1 --mca oob_tcp_if_include lo --timeout 300 "
#define TRAIN "\"$PITH_COMMAND\" train --json --threads 1 --precision fp32 "

/* 31 images in steps of 4 and 5, which neither two nor three ranks divide. */
#define TINY                                                                                       \
    "tiny-data --from tiny-checkpoint --val 0.34 --batch 5 --lr 1e-3 --graph 16,4 --assign "       \
    "shared "

static json_t *run_json(const char *format, ...) PRINTF_LIKE(1);
static json_t *run_json(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return shell_json(line, 0);
}

static void assert_same_models(const char *one, const char *other) {
    Model a, b;
    assert_ok(model_load(scratch_path("%s", one), 0, 0, NULL, &a));
    assert_ok(model_load(scratch_path("%s", other), 0, 0, NULL, &b));
    assert_int_equal(a.weights.floats, b.weights.floats);
    double squares = 0;
    for (size_t i = 0; i < a.weights.floats; i++)
        squares += pow(a.weights.values[i] - b.weights.values[i], 2);
    /* A step moves a weight by 1e-3. AdamW makes that much of a gradient that is only rounding,
     * such as that of the keys' bias, so the mean counts and not the worst. */
    assert_near(sqrt(squares / (double)a.weights.floats), 0, 2e-5);
    model_free(&a);
    model_free(&b);
}

/* Frees `lines`. */
static void assert_same_epochs(json_t *lines, const json_t *expected) {
    assert_int_equal(json_array_size(lines), json_array_size(expected));
    const char *const names[] = {"loss", "val_loss", "val_accuracy", "test_accuracy"};
    for (size_t line = 0; line < json_array_size(lines); line++)
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (json_is_number(json_object_get(json_array_get(expected, line), names[i])))
                assert_near(line_number(lines, line, names[i]),
                            line_number(expected, line, names[i]), 1e-4);
    json_decref(lines);
}

static void two_and_three_ranks_give_the_model_of_one(void **state) {
    json_t *alone = run_json(TRAIN TINY "--epochs 2 --out one");
    assert_true(line_number(alone, 0, "loss") > 0);
    for (int ranks = 2; ranks <= 3; ranks++) {
        assert_same_epochs(
            run_json(MPIRUN "-n %d " TRAIN TINY "--epochs 2 --out many --overwrite", ranks), alone);
        assert_same_models("one", "many");
    }
    json_decref(alone);
}

/* Its gradient is several buckets, and one of the ranks never has an image. */
static void a_rank_without_images_takes_part(void **state) {
#define WIDE                                                                                       \
    "tiny-data --arch vit-t16 --size 32 --graph dense --limit 6 --val 0 --batch 2 --epochs 1 "     \
    "--lr 1e-4 "
    json_t *alone = run_json(TRAIN WIDE "--out wide-one");
    assert_same_epochs(run_json(MPIRUN "-n 3 " TRAIN WIDE "--out wide-three"), alone);
    assert_same_models("wide-one", "wide-three");
    json_decref(alone);
}

static void a_killed_rank_ends_the_job_and_other_ranks_resume_it(void **state) {
#define LONG TINY "--epochs 12 --val 0 "
    const Outcome *killed =
        shell(MPIRUN "-n 3 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"' - " TRAIN LONG
                     "--out killed >lines & "
                     "until [ -s lines ]; do kill -0 $! || exit 0; sleep 0.01; done; "
                     "kill -KILL $(cat pid1); wait $!");
    assert_int_not_equal(killed->status, 0);
    json_t *rest = run_json(MPIRUN "-n 2 " TRAIN "tiny-data --out killed --resume");
    assert_true(line_number(rest, 0, "epoch") > 1);
    json_decref(rest);
    json_decref(run_json(TRAIN LONG "--out unbroken"));
    assert_same_models("unbroken", "killed");
}

static void expect_one_complaint(const char *line, const char *text) {
    const Outcome *outcome = shell(line);
    assert_in_range(outcome->status, 1, 2);
    const char *complaint = strstr(outcome->err, "pith: ");
    assert_non_null(complaint);
    assert_non_null(strstr(complaint, text));
    assert_null(strstr(complaint + 1, "pith: "));
}

static void a_failure_on_one_rank_is_told_once(void **state) {
#define FIRST                                                                                      \
    MPIRUN "--mca odls_base_sigkill_timeout 0 -n 1 " TRAIN TINY "--out failed : -n 1 " TRAIN
    expect_one_complaint(FIRST "nowhere --out failed", "rank 1: nowhere");
    expect_one_complaint(FIRST TINY "--out failed --lr 0.5", "rank 1: its options");
    assert_int_not_equal(shell("test -e failed")->status, 0);
}

static void a_time_limit_stops_all_ranks_at_one_step(void **state) {
    json_t *lines =
        run_json(MPIRUN "-n 2 " TRAIN TINY "--epochs 9999 --time-limit 1s --out limited");
    const json_t *last = json_array_get(lines, json_array_size(lines) - 1);
    assert_true(json_is_false(json_object_get(last, "finished")));
    json_decref(lines);
}

static void the_benchmark_times_the_whole_batch(void **state) {
    json_t *lines = run_json(
        MPIRUN "-n 2 \"$PITH_COMMAND\" bench train --from tiny-checkpoint --batch 5 --json");
    assert_int_equal(json_array_size(lines), 1);
    assert_near(line_number(lines, 0, "batch"), 5, 0);
    assert_true(line_number(lines, 0, "images_per_s") > 0);
    json_decref(lines);
}

static void two_hosts_give_the_model_of_one(void **state) {
    setenv("TESTS", TESTS_FOLDER, 1);
    const Outcome *outcome = shell("\"$TESTS\"/cli/two-hosts " TRAIN TINY "--epochs 2 --out hosts");
    if (outcome->status == SKIPPED)
        skip();
    if (outcome->status != 0)
        fail_msg("%s", outcome->err);
    json_decref(run_json(TRAIN TINY "--epochs 2 --out host"));
    assert_same_models("host", "hosts");
    assert_true(strtol(shell("cat traffic")->out, NULL, 10) > 1000000);
}

static int set_up(void **state) {
    tiny_checkpoint();
    tiny_data();
    return setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* Open MPI leaks */
}

int main(void) {
    if (shell("test -e \"$(dirname \"$PITH_COMMAND\")\"/pith-*/" MPI_MODULE_FILE)->status != 0)
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_and_three_ranks_give_the_model_of_one),
        cmocka_unit_test(a_rank_without_images_takes_part),
        cmocka_unit_test(a_killed_rank_ends_the_job_and_other_ranks_resume_it),
        cmocka_unit_test(a_failure_on_one_rank_is_told_once),
        cmocka_unit_test(a_time_limit_stops_all_ranks_at_one_step),
        cmocka_unit_test(the_benchmark_times_the_whole_batch),
        cmocka_unit_test(two_hosts_give_the_model_of_one),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
