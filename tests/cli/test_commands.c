/* From a folder of generated images to answers, through each command as a user would run it. */
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "support/check.h"
#include "support/command.h"
#include "support/pictures.h"

#define TINY "--arch vit-t16 --size 32 --batch 4"
#define RED "r\u00E9d <b>"

static json_t *training;

/* Noise, brighter in one channel. */
static void write_image(const char *path, int channel, uint64_t number) {
    Image image;
    assert_ok(image_create(24, 40, &image));
    Random random = random_stream(1, "pixels", (uint64_t)channel, number);
    for (int i = 0; i < 24 * 40 * 3; i++)
        image.pixels[i] = (uint8_t)(random_below(&random, 60) + (i % 3 == channel ? 190 : 0));
    picture_save(path, image);
}

static int train_once(void **state) {
    for (int i = 0; i < 8; i++) {
        const char *split = i < 6 ? "train" : "test";
        write_image(scratch_path("data/%s/" RED "/%d.png", split, i), 0, (uint64_t)i);
        write_image(scratch_path("data/%s/blue/%d.png", split, i), 2, (uint64_t)i);
    }
    write_image(scratch_path("new/a\033\xE9.png"), 0, 100);
    training = shell_json("pith train --json data --epochs=2 --val 0.34 --lr 1e-4 " TINY, 0);
    return 0;
}

static int forget_training(void **state) {
    json_decref(training);
    return 0;
}

static double number_at(const json_t *line, const char *name) {
    assert_true(json_is_number(json_object_get(line, name)));
    return json_number_value(json_object_get(line, name));
}

static const char *text_at(const json_t *line, const char *name) {
    assert_true(json_is_string(json_object_get(line, name)));
    return json_string_value(json_object_get(line, name));
}

static void expect_json(const json_t *line, const char *name, const char *text) {
    json_t *expected = json_loads(text, JSON_DECODE_ANY, NULL);
    assert_true(json_equal(json_object_get(line, name), expected));
    json_decref(expected);
}

static void train_prints_its_epochs_then_a_summary(void **state) {
    size_t lines = json_array_size(training);
    const json_t *epoch = json_array_get(training, lines - 2);
    const json_t *summary = json_array_get(training, lines - 1);
    assert_int_equal(lines, 3);
    expect_json(epoch, "epoch", "2");
    assert_true(number_at(epoch, "loss") > 0 && number_at(epoch, "images_per_s") > 0);
    assert_true(number_at(epoch, "val_accuracy") <= number_at(summary, "val_accuracy"));
    assert_string_equal(text_at(summary, "model"), "run");
    assert_near(number_at(summary, "test_accuracy"), 1, 0);
    assert_true(number_at(summary, "connection_ratio") <= 1 && number_at(summary, "seconds") > 0);
    assert_true(is_file(scratch_path("run/report.html")));
    assert_true(is_file(scratch_path("run/metrics.csv")));
}

static void train_says_what_to_run_next_and_missing_figures_are_null(void **state) {
    const Outcome *outcome = shell("pith train data/train --from run --head-only --out \"it's\"");
    assert_non_null(strstr(outcome->out, "majority baseline"));
    assert_non_null(strstr(outcome->out, "pith predict 'it'\\''s' IMAGE"));

    json_t *lines =
        shell_json("pith train data/train --from run --head-only --val 0 --out bare --json", 0);
    expect_json(json_array_get(lines, 0), "val_accuracy", "null");
    expect_json(json_array_get(lines, json_array_size(lines) - 1), "test_accuracy", "null");
    json_decref(lines);
}

static void a_signal_stops_a_run_and_tells_how_to_resume(void **state) {
    const Outcome *outcome =
        shell("\"$PITH_COMMAND\" train data --out long --overwrite --epochs 9999 " TINY " >table & "
              "while kill -0 $! && ! test -s table; do sleep 0.05; done; kill $!; wait $!");
    assert_int_equal(outcome->status, 1);
    assert_non_null(strstr(outcome->err, "pith train --resume data --out long --epochs 9999"));
}

static void predict_reports_a_broken_file_and_does_the_rest(void **state) {
    json_t *lines =
        shell_json(": >empty.png; pith predict run empty.png new --top 9 --logits --json", 1);
    assert_int_equal(json_array_size(lines), 1);
    const json_t *line = json_array_get(lines, 0);
    assert_string_equal(text_at(line, "file"), "new/a\033\u00E9.png");
    assert_string_equal(text_at(line, "label"), RED);
    expect_json(line, "index", "1");
    assert_true(number_at(line, "probability") > 0.5);
    assert_int_equal(json_array_size(json_object_get(line, "logits")), 2);
    assert_int_equal(json_array_size(json_object_get(line, "top")), 2);
    json_decref(lines);

    assert_non_null(strstr(shell("pith predict run new")->out, "new/a\\x1b\\xe9.png: " RED " ("));
    expect_complaint("pith predict run new --json >/dev/full", 1, "standard output");
}

static void eval_scores_the_test_folder(void **state) {
    json_t *lines = shell_json("pith eval run data --json", 0);
    const json_t *line = json_array_get(lines, 0);
    expect_json(line, "images", "4");
    expect_json(line, "confusion", "[[2, 0], [0, 2]]");
    expect_json(json_array_get(json_object_get(line, "per_class"), 1), "sensitivity", "1.0");
    assert_near(number_at(line, "accuracy") * number_at(line, "balanced_accuracy"), 1, 0);
    assert_near(number_at(line, "auroc"), 1, 0);
    const json_t *interval = json_object_get(line, "accuracy_ci");
    assert_near(json_number_value(json_array_get(interval, 0)), 0.5101, 1e-4);
    json_decref(lines);

    const char *table = "    0  blue          100.0%       100.0%   2   0\n"
                        "    1  " RED "       100.0%       100.0%   0   2\n";
    assert_non_null(strstr(shell("pith eval run data")->out, table));
}

static void explain_ranks_patches_and_draws_them(void **state) {
    json_t *lines = shell_json("pith explain run data/test/blue/7.png --size 32x48 --json", 0);
    const json_t *line = json_array_get(lines, 0);
    assert_string_equal(text_at(line, "label"), "blue");
    expect_json(line, "grid", "[2, 3]");
    assert_int_equal(json_array_size(json_object_get(line, "importance")), 6);
    assert_in_range(json_array_size(json_object_get(line, "core")), 1, 5);
    assert_memory_equal(text_at(line, "overlay"), "explained/", 10);
    assert_true(is_file(scratch_path("%s", text_at(line, "overlay"))));
    json_decref(lines);
}

static void bench_reports_what_it_ran(void **state) {
    json_t *lines = shell_json("pith bench train --steps 1 --threads 1 --json " TINY, 0);
    const json_t *line = json_array_get(lines, 0);
    assert_true(number_at(line, "images_per_s") > 0 && number_at(line, "peak_memory_mb") > 0);
    expect_json(line, "batch", "4");
    expect_json(line, "threads", "1");
    json_decref(lines);
}

static void a_profile_accounts_for_the_whole_step(void **state) {
    json_t *lines = shell_json("pith bench train --steps 2 --threads 1 --profile --json " TINY, 0);
    const json_t *line = json_array_get(lines, 0), *rows = json_object_get(line, "profile");
    double seconds = 0, forward = 0, backward = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_forward = strcmp(json_string_value(json_object_get(row, "pass")), "forward") == 0;
        *(is_forward ? &forward : &backward) += number_at(row, "multiply_adds");
        seconds += number_at(row, "seconds");
    }
    assert_true(forward == 4 * number_at(line, "multiply_adds"));
    assert_true(backward > 1.5 * forward && backward < 2 * forward); /* none for the pixels */
    assert_true(seconds > 0 && seconds <= number_at(line, "step_seconds"));
    json_decref(lines);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(train_prints_its_epochs_then_a_summary),
        cmocka_unit_test(train_says_what_to_run_next_and_missing_figures_are_null),
        cmocka_unit_test(a_signal_stops_a_run_and_tells_how_to_resume),
        cmocka_unit_test(predict_reports_a_broken_file_and_does_the_rest),
        cmocka_unit_test(eval_scores_the_test_folder),
        cmocka_unit_test(explain_ranks_patches_and_draws_them),
        cmocka_unit_test(bench_reports_what_it_ran),
        cmocka_unit_test(a_profile_accounts_for_the_whole_step),
    };
    return cmocka_run_group_tests(tests, train_once, forget_training);
}
