#include <string.h>

#include "io/json.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/command.h"

static void expect_cores(const char *line, const double expected[5]) {
    json_t *lines = shell_json(line, 0);
    assert_int_equal(json_array_size(lines), 5);
    for (size_t i = 0; i < 5; i++)
        assert_near(line_number(lines, i, "core"), expected[i], 0);
    json_decref(lines);
}

/* Vertices and hyperedges share names, and the fifth vertex has no hyperedge. */
static void a_file_gives_its_hypercores(void **state) {
    shell("printf '%s\\n' '1 1 4' '1 2 3' '1 4 1' '1 5 5' '2 1 2' '2 2 3' '2 3 1' '3 1 3' '3 2 2' "
          "'4 3 1' '4 4 0.5' '4 1 0' '1 1 4' 5 > h.txt");
    expect_cores("pith graph cores h.txt --bipartite --json", (double[]){5, 5, 5, 1.5, 0});
    expect_cores("pith graph cores h.txt --bipartite --least 3 --json", (double[]){5, 5, 5, 0, 0});
    expect_cores("pith graph cores h.txt --bipartite --unweighted --json",
                 (double[]){2, 2, 2, 2, 0});
    expect_complaint("echo vertex,hyperedge > e.csv; pith graph cores e.csv --bipartite", 1,
                     "no line has both");
    expect_complaint("printf '4 3 0 1\\n2 3 1 0\\n' > m.txt; pith graph cores m.txt --bipartite", 1,
                     "line 1 has 4 cells, like a matrix");
    const char *headed =
        "printf 'author,paper\\na,x\\nb,x\\n' > a.csv; pith graph cores a.csv --bipartite";
    assert_non_null(strstr(shell(headed)->err, "'author' is taken as a vertex"));
    expect_complaint("pith graph cores h.txt --least 3", 2, "add --bipartite");
    expect_complaint("printf 'a x 1\\nb x -1\\n' > n.txt; pith graph cores n.txt --bipartite", 1,
                     "line 2 has a negative weight");
    expect_complaint("printf 'a x 1\\na x 2\\n' > r.txt; pith graph cores r.txt --bipartite", 1,
                     "'a' has two different weights in 'x'");
}

static double mean_core(const char *line) {
    json_t *lines = shell_json(line, 0);
    double sum = 0, count = (double)json_array_size(lines);
    for (size_t i = 0; i < json_array_size(lines); i++)
        sum += line_number(lines, i, "core");
    json_decref(lines);
    return sum / count;
}

static void the_written_graphs_have_the_cores_that_were_used(void **state) {
    Model model;
    assert_ok(model_create("lenet-mnist:2,3,6", 0, 0, 1, &model));
    assert_ok(model_save(&model, scratch_path("net")));
    model_free(&model);
    json_t *lines = shell_json("pith hcore net/model.safetensors --out new --graphs g --json", 0);
    assert_string_equal(json_text_at(json_array_get(lines, 1), "action", ""), "zeroed");
    assert_near(line_number(lines, 6, "redrawn"), 3, 0);
    assert_near(mean_core("pith graph cores g/conv1.weight.positive.csv --bipartite --json"),
                line_number(lines, 0, "positive_core"), 1e-6);
    assert_near(mean_core("pith graph cores g/fc1.weight.negative.csv --bipartite --json"),
                line_number(lines, 4, "negative_core"), 1e-6);
    json_decref(lines);
    expect_complaint("pith hcore net/model.safetensors", 2, "--out");
    expect_complaint("pith hcore net/config.json --out new", 1, "not a safetensors file");
    expect_complaint("pith hcore net --out new", 1, "model.safetensors");
    expect_complaint("pith hcore new --out net/model.safetensors", 2, "would be lost");
    expect_complaint("pith hcore new --out net/config.json", 2, "no safetensors file to replace");
    json_decref(shell_json("pith hcore net/model.safetensors --out new --json", 0));
    expect_complaint("pith inspect net/model.safetensors", 1, "give the folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_gives_its_hypercores),
        cmocka_unit_test(the_written_graphs_have_the_cores_that_were_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
