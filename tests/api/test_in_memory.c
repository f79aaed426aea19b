/* The calls that take from memory what others read from files. */
#include <string.h>

#include "base/random.h"
#include "io/safetensors.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/pictures.h"

static void edges_are_merged_as_a_files_are(void **state) {
    static NoticeLog log;
    const pith_runtime runtime = {.monitor = *notice_log_start(&log)};
    const int ends[] = {2, 0, 0, 2, 1, 1, 0, 1, 1, 2};
    double weights[] = {3, 5, NAN, 0, 1};
    const char *names[] = {"a", "b", "c"};
    pith_edges edges = {3, 5, ends, weights, true, names, .in_core = (bool[]){false, false, true}};
    pith_graph *graph;
    assert_ok(pith_graph_create(&edges, &runtime, &graph));
    assert_non_null(strstr(log.text, "made symmetric"));
    const pith_graph_info info = pith_graph_describe(graph);
    assert_true(info.edges == 2 && info.needs_cut && info.core == 1 && info.in_core[2]);
    int kept[4];
    double heaviest[2];
    pith_graph_edges(graph, kept, heaviest);
    assert_memory_equal(kept, ((int[]){0, 2, 1, 2}), sizeof kept);
    assert_true(heaviest[0] == 5 && heaviest[1] == 1);
    pith_graph_free(graph);

    names[2] = "a";
    assert_fails(pith_graph_create(&edges, &runtime, &graph), PITH_BAD_INPUT, "named 'a'");
    edges.names = NULL;
    weights[0] = INFINITY;
    assert_fails(pith_graph_create(&edges, &runtime, &graph), PITH_BAD_INPUT, "node 2 to 0");
}

static void series_are_correlated_without_those_that_are_constant(void **state) {
    const double values[][4] = {{1, 7, 2, 3}, {2, 7, 4, 1}, {3, 7, 6, 2}};
    const pith_series series[] = {{values[0], 3, 4}, {values[0], 4, 3}};
    pith_correlate_options options = {.count = 1, .series = series, .cut.threshold = {true, 0.9}};
    pith_graph *graph;
    pith_correlation found;
    options.core = "0";
    assert_ok(pith_graph_correlate(&options, &(pith_runtime){0}, &graph, &found));
    const pith_graph_info info = pith_graph_describe(graph);
    assert_true(info.nodes == 3 && info.edges == 1 && info.in_core[0]);
    assert_string_equal(info.names[1], "2");
    pith_graph_free(graph);
    options.count = 2;
    assert_fails(pith_graph_correlate(&options, &(pith_runtime){0}, &graph, &found), PITH_BAD_INPUT,
                 "subject 1");
}

static void a_layer_is_redrawn_as_in_a_file(void **state) {
    float weights[4 * 2 * 3 * 3], from_file[4 * 2 * 3 * 3];
    Random random = random_stream(1, "weights", 0, 0);
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++)
        weights[i] = (float)(random_bits(&random) % 100) - 50;
    const StoredTensor tensor = {"conv.weight", 4, {4, 2, 3, 3}, .data = weights};
    const pith_hcore_options files = {scratch_path("in"), .out = scratch_path("out")};
    const pith_runtime runtime = {.seed = 5};
    assert_ok(safetensors_write(files.in, &tensor, 1, NULL));
    assert_ok(pith_hcore(&files, &runtime));
    Safetensors file;
    assert_ok(safetensors_open(files.out, &file));
    assert_ok(safetensors_read(&file, file.tensors, from_file));
    safetensors_close(&file);

    pith_layer layer = {tensor.name, weights, 4, 2, 3, 3, 3, 3};
    const pith_redraw_options filters = {.scope = PITH_SCOPE_CONVOLUTIONS};
    assert_ok(pith_hcore_layer(&layer, &filters, &runtime, NULL)); /* no overlap, so it stays */
    layer.stride_down = 1;
    assert_ok(pith_hcore_layer(&layer, &filters, &runtime, NULL));
    assert_memory_equal(weights, from_file, sizeof weights);
    weights[7] = NAN;
    assert_fails(pith_hcore_layer(&layer, &filters, &runtime, NULL), PITH_BAD_INPUT, "NaN");
}

static void a_file_gives_its_pixels(void **state) {
    Image expected = picture_noise(3, 5, 7);
    picture_save(scratch_path("noise.png"), picture_noise(3, 5, 7));
    pith_image image;
    assert_ok(pith_image_read(scratch_path("noise.png"), &(pith_runtime){0}, &image));
    assert_memory_equal(image.pixels, expected.pixels, image_bytes(image.height, 7));
    pith_image_free(&image);
    image_free(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_are_merged_as_a_files_are),
        cmocka_unit_test(series_are_correlated_without_those_that_are_constant),
        cmocka_unit_test(a_layer_is_redrawn_as_in_a_file),
        cmocka_unit_test(a_file_gives_its_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
