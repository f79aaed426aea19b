/* Folding, through the commands. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "support/check.h"
#include "support/command.h"
#include "support/tiny.h"

static int train_once(void **state) {
    tiny_data();
    setenv("TINY", tiny_checkpoint(), 1);
    json_decref(shell_json("pith train tiny-data --from $TINY --epochs 1 --json --out run", 0));
    return 0;
}

static void a_run_is_folded_until_a_graph_is_named(void **state) {
    assert_true(last_number("pith bench infer --from run --steps 1 --json", "connection_ratio") <
                1);
    assert_near(last_number("pith bench infer --from run --graph dense --steps 1 --json",
                            "connection_ratio"),
                1, 0);
}

static void each_point_of_the_curve_is_what_eval_gives_alone(void **state) {
    json_t *points = shell_json("pith eval run tiny-data --speedups 1,2 --plot a.svg --json", 0);
    assert_int_equal(json_array_size(points), 2);
    const double losses[] = {last_number("pith eval run tiny-data --speedup 1 --json", "loss"),
                             last_number("pith eval run tiny-data --speedup 2 --json", "loss")};
    assert_true(losses[0] != losses[1]);
    for (int i = 0; i < 2; i++) {
        const json_t *point = json_array_get(points, (size_t)i);
        assert_near(json_number_at(point, "speedup", NAN), i + 1, 0);
        assert_near(json_number_at(point, "loss", NAN), losses[i], 0);
        assert_true(json_number_at(point, "images_per_s", NAN) > 0);
    }
    json_decref(points);
    assert_non_null(strstr(shell("cat a.svg")->out, ">2×<"));
}

static void a_speedup_that_cannot_be_had_is_named(void **state) {
    expect_complaint("pith predict run tiny-data --speedup 40", 2, "give 1 to");
    expect_complaint("pith eval run tiny-data --speedups 1,,2", 2, "commas");
    expect_complaint("pith eval run tiny-data --speedups 0,2", 2, "below 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_folded_until_a_graph_is_named),
        cmocka_unit_test(each_point_of_the_curve_is_what_eval_gives_alone),
        cmocka_unit_test(a_speedup_that_cannot_be_had_is_named),
    };
    return cmocka_run_group_tests(tests, train_once, NULL);
}
