/* pith graph and pith sweep, as a user would run them. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/json.h"
#include "support/check.h"
#include "support/command.h"
#include "support/tiny.h"

#define TINY "\"$DATA\" --from \"$MODEL\" --limit 18 --epochs 1 --json "

static int name_the_inputs(void **state) {
    return setenv("DATA", tiny_data(), 1) || setenv("MODEL", tiny_checkpoint(), 1);
}

static const json_t *last_of(const json_t *lines) {
    return json_array_get(lines, json_array_size(lines) - 1);
}

static void an_ideal_core_fits_perfectly(void **state) {
    shell("printf 'a b\\na c\\na <d>\\nb c\\nb <d>\\nc <d>\\na e\\nb f\\nc g\\n<d> h\\na i\\nb "
          "j\\n' >ideal");
    json_t *lines = shell_json("pith graph detect ideal --trials 99 --continuous --json", 0);
    const json_t *summary = last_of(lines);
    assert_int_equal(json_array_size(lines), 11);
    assert_string_equal(json_string_value(json_array_get(json_object_get(summary, "core"), 3)),
                        "<d>");
    assert_near(json_number_at(summary, "fit", 0), 1, 1e-12);
    assert_true(json_number_at(summary, "p_value", 1) <
                json_number_at(summary, "p_value_degrees", 0));
    json_decref(lines);
    assert_near(last_number("pith graph cores ideal --json", "core"), 1, 0);
    assert_near(last_number("pith graph measure ideal --core a,e --json", "i_cp"), 0.25, 0);
    assert_non_null(
        strstr(shell("pith graph draw ideal --out g.svg && cat g.svg")->out, ">&lt;d&gt;<"));
}

static void a_generated_graph_wires_a_model_as_it_measures(void **state) {
    double within =
        last_number("pith graph generate cp --nodes 30 --core 10 --out cp.csv --json", "i_cc");
    assert_near(last_number("pith graph measure cp.csv --json", "i_cc"), within, 0);
    double ratio = last_number("pith graph measure cp.csv --patches 64 --json", "connection_ratio");
    assert_near(last_number("pith train " TINY "--graph cp.csv", "connection_ratio"), ratio, 1e-12);
    assert_near(last_number("pith graph generate ws --nodes 50 --degree 6 --json", "edges"), 150,
                0);
    assert_near(last_number("pith graph generate er --nodes 200 --density 0.3 --json", "i_cp"), 0.3,
                0.02);
    assert_near(last_number("pith graph survey --grid 60 --samples 2 --json | head -1", "i_cp"),
                0.53, 0.01);
}

static void a_sweep_prints_a_line_for_each_run(void **state) {
    json_t *lines = shell_json(
        "pith sweep " TINY "--setting graph=dense --vary lr=1e-4/1e-3 --vary graph=30,10/40,20", 0);
    assert_int_equal(json_array_size(lines), 6);
    assert_string_equal(json_text_at(json_array_get(lines, 3), "setting", ""),
                        "lr=1e-3 graph=30,10");
    assert_null(json_object_get(json_array_get(lines, 3), "test_accuracy"));
    assert_true(json_is_number(json_object_get(last_of(lines), "test_accuracy")));
    json_decref(lines);
}

static void a_sweep_names_a_folder_that_is_not_utf8(void **state) {
    assert_near(last_number("pith sweep " TINY "--seeds 1 --head-only --out caf\xE9", "runs"), 1,
                0);
}

static void two_processes_share_a_sweep_without_repeating_a_run(void **state) {
    const Outcome *outcome = shell(
        "for i in 1 2; do pith sweep " TINY "--seeds 8 --threads 1 --out both >$i.txt & done; "
        "wait; cat 1.txt 2.txt | grep -c 'earlier.: false'; ls both/best/config.json");
    assert_string_equal(outcome->out, "8\nboth/best/config.json\n");
}

static void wrong_usage_names_the_way_out(void **state) {
    const char *const cases[][2] = {
        {"pith graph", "pith graph --help"},
        {"pith graph detcet f", "did you mean 'pith graph detect'"},
        {"pith graph generate ba --nodes 9", "cp, er, ws or complete"},
        {"pith graph generate cp", "--nodes"},
        {"pith graph generate complete --nodes 99999", "limit"},
        {"pith graph measure f --density 10", "--density 10"},
        {"echo 1 2 >same; pith graph detect same --out ./same", "replace the input"},
        {"pith graph draw f --out g.png", ".svg"},
        {"pith train " TINY "--out r2 --density 0.1", "--graph FILE"},
        {"pith sweep d", "nothing to sweep"},
        {"pith sweep d --vary epohcs=1/2", "did you mean --epochs"},
        {"pith sweep d --vary lr=1/x", "lr=x"},
        {"pith sweep d --vary seed=1/2", "--seeds"},
        {"pith sweep d --seeds 2 --shard 2/2", "--shard 2/2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_complaint(cases[i][0], 2, cases[i][1]);
    assert_non_null(
        strstr(shell("pith help graph correlate")->out, "Examples:\n  pith graph correlate"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ideal_core_fits_perfectly),
        cmocka_unit_test(a_generated_graph_wires_a_model_as_it_measures),
        cmocka_unit_test(a_sweep_prints_a_line_for_each_run),
        cmocka_unit_test(a_sweep_names_a_folder_that_is_not_utf8),
        cmocka_unit_test(two_processes_share_a_sweep_without_repeating_a_run),
        cmocka_unit_test(wrong_usage_names_the_way_out),
    };
    return cmocka_run_group_tests(tests, name_the_inputs, NULL);
}
