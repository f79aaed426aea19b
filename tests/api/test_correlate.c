/* Functional networks from tables and scans, against Pearson's and Fisher's formulas. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "api/graph_handle.h"
#include "base/random.h"
#include "pith/correlate.h"
#include "support/check.h"
#include "support/pictures.h"

enum { SIDE = 10, VOXELS = SIDE * SIDE * SIDE, TIMES = 60, SUBJECTS = 3, CORE = 200, BRAIN = 900 };

static float series[SUBJECTS][TIMES][VOXELS];
static const char *scans[SUBJECTS];

/* NIfTI-1, by the offsets of its specification. */
static const char *write_scan(const char *name, const float *values, int16_t side,
                              int16_t volumes) {
    uint8_t header[352] = {0};
    memcpy(header, &(int32_t){348}, 4);
    memcpy(header + 40, (int16_t[]){4, side, SIDE, SIDE, volumes, 1, 1, 1}, 16);
    memcpy(header + 70, (int16_t[]){16, 32}, 4);
    memcpy(header + 108, &(float){352}, 4);
    memcpy(header + 344, "n+1", 4);
    const char *path = scratch_path("%s", name);
    gzFile file = gzopen(path, strstr(name, ".gz") ? "wb1" : "wbT");
    gzwrite(file, header, sizeof header);
    gzfwrite(values, sizeof *values, (size_t)volumes * VOXELS, file);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

/* The core follows one signal closely, the periphery loosely, and the background is constant. */
static int plant_a_core(void **state) {
    const char *const names[] = {"a.nii", "b.nii.gz", "c.nii"};
    for (int subject = 0; subject < SUBJECTS; subject++) {
        Random random = random_stream((uint64_t)subject, "test", 0, 0);
        for (int time = 0; time < TIMES; time++) {
            double signal = random_normal(&random);
            for (int voxel = 0; voxel < BRAIN; voxel++)
                series[subject][time][voxel] =
                    (float)(1000 + (voxel < CORE ? 2 : 0.5) * signal + random_normal(&random));
        }
        scans[subject] = write_scan(names[subject], series[subject][0], SIDE, TIMES);
    }
    return 0;
}

static const char *write_labels(int per_label, int most) {
    float labels[VOXELS] = {0};
    for (int voxel = 0; voxel < BRAIN; voxel++)
        labels[voxel] = fminf(floorf(1 + (float)voxel / (float)per_label), (float)most);
    return write_scan("labels.nii", labels, SIDE, 1);
}

/* Of the means of `width` voxels from a and from b. */
static double pearson(int subject, int a, int b, int width) {
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (int time = 0; time < TIMES; time++) {
        double u = 0, v = 0;
        for (int i = 0; i < width; i++) {
            u += series[subject][time][a + i] - 1000;
            v += series[subject][time][b + i] - 1000;
        }
        x += u, y += v, xx += u * u, yy += v * v, xy += u * v;
    }
    return (TIMES * xy - x * y) / sqrt((TIMES * xx - x * x) * (TIMES * yy - y * y));
}

static void expect_weights(const pith_correlate_options *options, int nodes, int width) {
    pith_graph *graph;
    pith_correlation correlation;
    assert_ok(pith_graph_correlate(options, &(pith_runtime){0}, &graph, &correlation));
    const Graph *weights = &graph->named.graph;
    assert_int_equal(weights->nodes, nodes);
    for (int node = 0; node < nodes; node += 1 + nodes / 20) {
        assert_int_equal(graph_degree(weights, node), nodes - 1);
        for (int64_t at = weights->offsets[node]; at < weights->offsets[node + 1]; at++) {
            double z = 0;
            for (int subject = 0; subject < options->count; subject++)
                z += atanh(pearson(subject, node * width, weights->neighbours[at] * width, width));
            assert_near(weights->weights[at], tanh(z / options->count), 1e-4);
        }
    }
    pith_graph_free(graph);
}

static void weights_are_pearsons_r_averaged_in_fishers_z(void **state) {
    expect_weights(&(pith_correlate_options){scans, .count = 1}, BRAIN, 1);
    expect_weights(&(pith_correlate_options){scans, .count = SUBJECTS}, BRAIN, 1);
    expect_weights(&(pith_correlate_options){scans, 2, .labels = write_labels(50, 99)}, 18, 50);
}

static void a_table_gives_what_the_scan_does(void **state) {
    const char *path = scratch_path("series.tsv");
    for (int transposed = 0; transposed < 2; transposed++) {
        FILE *file = fopen(path, "w");
        fputs(transposed ? "" : "time\ta\tb\tc\td\te", file);
        for (int i = 0; i < 5 * TIMES; i++) {
            if (i % (transposed ? TIMES : 5) == 0)
                fprintf(file, transposed ? "\nr%d" : "\n%d", i);
            fprintf(file, "\t%.9g",
                    transposed ? series[0][i % TIMES][i / TIMES] : series[0][i / 5][i % 5]);
        }
        fclose(file);
        expect_weights(&(pith_correlate_options){&path, 1, .transposed = transposed}, 5, 1);
    }
}

static void a_planted_core_is_measured_and_found(void **state) {
    pith_correlate_options options = {scans, SUBJECTS, .cut.density = {true, 0.07}};
    for (int labelled = 0; labelled < 2; labelled++) {
        pith_graph *graph;
        pith_correlation correlation;
        options.labels = labelled ? write_labels(CORE, 2) : NULL;
        assert_ok(pith_graph_correlate(&options, &(pith_runtime){0}, &graph, &correlation));
        pith_graph_info info = pith_graph_describe(graph);
        assert_near((double)info.edges, 0.07 * BRAIN * (BRAIN - 1) / 2, 2);
        assert_string_equal(info.names[321], "1_2_3");
        assert_true(!memchr(info.in_core, false, CORE) &&
                    info.core <= (labelled ? CORE : CORE + 20));
        pith_graph_measures mean = correlation.subjects.mean;
        assert_true(mean.i_cc > 0.99 && mean.i_cp > 0.03 && mean.i_pp < 0.01);
        assert_true(correlation.subjects.graphs == SUBJECTS &&
                    correlation.subjects.deviation.i_cp > 0);
        pith_graph_free(graph);
    }
}

static void expect_failure(const char *path, const char *labels, const char *text) {
    pith_graph *graph;
    pith_correlation correlation;
    pith_correlate_options options = {&path, 1, .labels = labels};
    assert_fails(pith_graph_correlate(&options, &(pith_runtime){0}, &graph, &correlation),
                 PITH_BAD_INPUT, text);
    assert_null(graph);
}

static void the_wrong_kind_of_file_is_named_as_such(void **state) {
    const char matrix[] = "1,.5,.2\n.5,1,.3\n.2,.3,1\n", *path = scratch_path("matrix.csv");
    bytes_save(path, matrix, strlen(matrix));
    expect_failure(path, NULL, "a correlation matrix");
    expect_failure(write_labels(CORE, 2), NULL, "1 volume");
    expect_failure(scans[0], scans[1], "a label image has one");
    expect_failure(scans[0], write_scan("small.nii", series[0][0], SIDE - 1, 1), "9x10x10");
    expect_failure(scans[0], write_scan("smooth.nii", series[0][0], SIDE, 1), "no label");
    expect_failure(write_scan("cut.nii.gz", series[0][0], SIDE + 1, TIMES), NULL, "cut off");
    expect_failure(write_scan("bad.nii", series[0][0], -1, TIMES), NULL, "bad size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_pearsons_r_averaged_in_fishers_z),
        cmocka_unit_test(a_table_gives_what_the_scan_does),
        cmocka_unit_test(a_planted_core_is_measured_and_found),
        cmocka_unit_test(the_wrong_kind_of_file_is_named_as_such),
    };
    return cmocka_run_group_tests(tests, plant_a_core, NULL);
}
