/* Whole sweeps of a tiny model, and the statistics that judge them. */
#include <math.h>
#include <string.h>

#include "api/sweep.h"
#include "base/numbers.h"
#include "base/random.h"
#include "support/check.h"
#include "support/tiny.h"
#include "train/student.h"

typedef struct {
    int calls_left; /* of the progress callback within epochs, before it cancels; negative: never */
    int fresh, earlier, last_round, tested;
    double losses; /* a sum that any change in a run would show in */
} Watch;

static bool count_down(void *user, const pith_progress *progress) {
    return progress->epochs == 0 || ((Watch *)user)->calls_left-- != 0;
}

static void note_run(void *user, const pith_sweep_run *run) {
    Watch *watch = user;
    *(run->earlier ? &watch->earlier : &watch->fresh) += 1;
    watch->last_round = run->round;
    watch->losses += run->best ? run->history[run->history_count - 1].val_loss : 0;
    if (run->best && run->best->test_accuracy.given) {
        assert_near(run->best->test_accuracy.value, run->test_accuracy, 0);
        watch->tested++;
    } else {
        assert_true(isnan(run->test_accuracy));
    }
}

static pith_variant variants[4];

static pith_sweep_options tiny_sweep(const char *name, int count) {
    const char *const names[] = {"slow", "fast", "faster", "wild"};
    const double rates[] = {1e-5, 1e-3, 3e-3, 1e6};
    for (int i = 0; i < 4; i++)
        variants[i] = (pith_variant){names[i],
                                     {tiny_data(), .model.from = tiny_checkpoint(), .limit = 18,
                                      .epochs = 2, .learning_rate = rates[i]}};
    return (pith_sweep_options){variants, count, .seeds = 2, .out = scratch_path("%s", name),
                                .on_run = note_run};
}

static pith_status sweep(const pith_sweep_options *options, Watch *watch,
                         pith_sweep_result *result) {
    return pith_sweep(options, &(pith_runtime){.seed = 7, .monitor = {count_down, NULL, watch}},
                      result);
}

/* Runs it to its end, and gives how many are left. */
static int runs_left_after(const pith_sweep_options *options, Watch *watch) {
    pith_sweep_result result;
    *watch = (Watch){.calls_left = -1};
    assert_ok(sweep(options, watch, &result));
    int left = result.plan.runs_left;
    assert_int_equal(result.winner >= 0, left == 0);
    pith_sweep_result_free(&result);
    return left;
}

static void a_grid_has_the_dense_model_and_tests_its_winner(void **state) {
    pith_sweep_options options = tiny_sweep("grid", 1);
    options.grid = 20;
    Watch watch = {.calls_left = -1};
    pith_sweep_result result;
    assert_ok(sweep(&options, &watch, &result));
    assert_true(watch.fresh == 8 && result.plan.settings == 4 && result.best.test.images == 18);
    assert_string_equal(result.settings[0].name, "slow graph=dense");
    assert_string_equal(result.settings[3].name, "slow graph=60,40");
    assert_true(result.settings[0].connection_ratio == 1 &&
                result.settings[2].connection_ratio < 0.6);
    assert_near(result.settings[result.winner].accuracy,
                result.settings[result.ranking[0]].accuracy, 1e-9);
    assert_true(is_file(scratch_path("grid/report-figures/connection-ratio.svg")));
    assert_true(is_file(scratch_path("grid/best/model.safetensors")));
    assert_false(is_folder(scratch_path("grid/runs/round1-setting1-seed7")));
    pith_sweep_result_free(&result);
}

static void shards_and_interruptions_change_no_run(void **state) {
    Watch whole, part = {.calls_left = 9};
    pith_sweep_options options = tiny_sweep("whole", 2);
    assert_int_equal(runs_left_after(&options, &whole), 0);

    pith_sweep_result result;
    options = tiny_sweep("parts", 2);
    options.shards = 2;
    assert_fails(sweep(&options, &part, &result), PITH_CANCELLED, "stopped");
    assert_int_equal(runs_left_after(&options, &part), 2);
    options.shard = 1;
    assert_int_equal(runs_left_after(&options, &part), 0);
    assert_true(part.fresh == 2 && part.earlier == 0);
    options.shard = options.shards = 0;
    runs_left_after(&options, &part);
    assert_true(part.fresh == 0 && part.earlier == 4);
    assert_near(part.losses, whole.losses, 1e-12);

    options.seeds = 1;
    assert_fails(sweep(&options, &part, &result), PITH_BAD_INPUT, "--overwrite");
    options.overwrite = true;
    runs_left_after(&options, &part);
    assert_true(part.fresh == 2 && !is_file(scratch_path("parts/runs/round1-setting1-seed8.json")));
}

static void test_curves_are_drawn_and_change_no_run(void **state) {
    Watch plain, watch = {.calls_left = -1};
    pith_sweep_options options = tiny_sweep("plain", 2);
    runs_left_after(&options, &plain);
    assert_false(is_file(scratch_path("plain/report-figures/test-curves.svg")));

    pith_sweep_result result;
    options = tiny_sweep("curves", 2);
    options.test_curves = options.test_all = true;
    assert_ok(sweep(&options, &watch, &result));
    assert_near(watch.losses, plain.losses, 0);
    assert_int_equal(watch.tested, watch.fresh);
    assert_true(is_file(scratch_path("curves/report-figures/test-curves.svg")));
    pith_sweep_result_free(&result);
}

static void halving_keeps_the_baseline_and_the_best_third(void **state) {
    pith_sweep_options options = tiny_sweep("halving", 4);
    options.halving = options.dry_run = true;
    Watch watch;
    assert_int_equal(runs_left_after(&options, &watch), 4 + 2 * 2);
    assert_false(is_folder(options.out));

    pith_sweep_result result;
    options.dry_run = false;
    assert_ok(sweep(&options, &watch, &result));
    assert_int_equal(watch.last_round, 2);
    assert_true(result.settings[0].runs == 2 &&
                result.settings[1].runs + result.settings[2].runs == 2);
    assert_int_equal(result.settings[3].runs, 0);
    pith_sweep_result_free(&result);
}

static void halving_leaves_out_a_round_that_would_blur_redraws(void **state) {
    const struct {
        int epochs, apart, runs;
    } cases[] = {{3, 0, 4 * 2}, {12, 1, 4 * 2}, {12, 3, 4 + 2 * 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pith_sweep_options options = tiny_sweep("blurred", 4);
        options.halving = options.dry_run = true;
        for (int v = 0; v < 4; v++) {
            variants[v].options.epochs = cases[i].epochs;
            variants[v].options.init = (pith_init_options){
                PITH_INIT_HCORE, .pretrain = {true, v * cases[i].apart}, .discard_weights = true};
        }
        assert_int_equal(runs_left_after(&options, &(Watch){0}), cases[i].runs);
    }
}

static void settings_that_cannot_be_compared_are_refused_at_once(void **state) {
    Watch watch = {.calls_left = -1};
    pith_sweep_result result;
    pith_sweep_options options = tiny_sweep("refused", 2);
    variants[1].options.limit = 30;
    assert_fails(sweep(&options, &watch, &result), PITH_BAD_OPTION,
                 "fast: all settings share one split");
    options = tiny_sweep("refused", 1);
    options.grid = 40;
    assert_fails(sweep(&options, &watch, &result), PITH_BAD_OPTION, "64 patches");
    options.grid = 0;
    variants[0].options.val.fraction.given = true;
    assert_fails(sweep(&options, &watch, &result), PITH_BAD_OPTION, "--val");
    assert_false(is_folder(options.out));
}

/* Of a grid's size, with noise of one point; the last setting truly gains `gain`. */
static int count_sweet_spots(uint64_t seed, double gain) {
    enum { SETTINGS = 172, SEEDS = 5 };
    Arena arena = {0};
    pith_sweep_setting *settings = arena_allocate(&arena, SETTINGS, sizeof *settings);
    Trial *trials = arena_allocate(&arena, SETTINGS * SEEDS, sizeof *trials);
    pith_epoch *epochs = arena_allocate(&arena, SETTINGS * SEEDS, sizeof *epochs);
    Random random = random_stream(seed, "test", 0, 0);
    for (int i = 0; i < SETTINGS * SEEDS; i++) {
        epochs[i].val_accuracy =
            0.8 + 0.01 * random_normal(&random) + (i % SETTINGS == SETTINGS - 1 ? gain : 0);
        trials[i] = (Trial){i % SETTINGS, .record.best = &epochs[i]};
    }
    Sweep fake = {.seeds = SEEDS,
                  .dataset.parts[PART_VAL].count = 1000,
                  .settings = settings,
                  .count = SETTINGS,
                  .rounds = {{SETTINGS, SETTINGS * SEEDS, .trials = trials}},
                  .round_count = 1};
    fake.kept = &arena;
    int *ranking, spots = 0;
    assert_ok(sweep_summarise(&fake, &ranking));
    for (int i = 0; i < SETTINGS; i++)
        spots += settings[i].sweet_spot;
    arena_free(&fake.arena);
    arena_free(&arena);
    return spots;
}

static void noise_makes_no_sweet_spots_and_a_real_gain_does(void **state) {
    int false_alarms = 0, found = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        false_alarms += count_sweet_spots(seed, 0) > 0;
        found += count_sweet_spots(seed, 0.06) > 0;
    }
    assert_true(false_alarms <= 10 && found >= 195);
    assert_near(student_quantile(0.025, 1), 12.7062, 1e-4);
    assert_near(student_quantile(0.025, 4), 2.7764, 1e-4);
    assert_near(student_quantile(0.001, 9), 4.2968, 1e-4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_has_the_dense_model_and_tests_its_winner),
        cmocka_unit_test(shards_and_interruptions_change_no_run),
        cmocka_unit_test(test_curves_are_drawn_and_change_no_run),
        cmocka_unit_test(halving_keeps_the_baseline_and_the_best_third),
        cmocka_unit_test(halving_leaves_out_a_round_that_would_blur_redraws),
        cmocka_unit_test(settings_that_cannot_be_compared_are_refused_at_once),
        cmocka_unit_test(noise_makes_no_sweet_spots_and_a_real_gain_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
